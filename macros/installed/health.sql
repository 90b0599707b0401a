{# What the query `health` can check, so that finding nothing is told apart from having nothing to look at. #}
{% macro install_health() %}

create or replace macro _health_metrics() as table
select metric, is_reward, is_length
from metric_roles
where is_reward or is_length or metric in (
    'rewards', 'reward_std', 'entropy', 'grad_norm', 'truncated_fraction', 'zero_std_fraction', 'logprob_abs_diff',
    'logprob_k3', 'logprob/mean_abs_diff'
);

create or replace macro _health_summary(in_project, in_arm, in_run, in_runs := null) as table
with each_run as (
    select
        count(metric) > 0 as has_metrics,
        bool_or(metric in (select known.metric from _health_metrics() as known) and series.last_step is not null)
            as is_read
    from chosen_runs(in_project, in_arm, in_runs, in_run)
    left join run_metrics as series using (run_id)
    group by run_id
),

counted as (
    select
        count(*) as n_runs,
        count(*) filter (is_read) as n_read,
        count(*) filter (has_metrics and not is_read) as n_unread,
        count(*) filter (not has_metrics) as n_bare,
        ' of ' || n_runs || case when n_runs = 1 then ' run' else ' runs' end as of_all
    from each_run
)

select concat_ws(
    ' ',
    case
        when n_read > 0 then 'No rule found anything wrong.'
        when n_unread > 0 then 'There was almost nothing to check.'
        when n_bare > 0 then 'There was nothing to check.'
        else 'There was nothing to check: no run meets all of those flags.'
    end,
    nullif(n_unread, 0) || of_all || ' logged no curve that the rules read, such as reward, entropy or grad_norm. '
    || 'Such runs are only searched for NaN and infinity.',
    nullif(n_bare, 0) || of_all || ' had no metrics ingested.'
) as summary
from counted;

{% endmacro %}
