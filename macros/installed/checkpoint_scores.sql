{% macro install_checkpoint_scores() %}

-- The finite values that were logged at exactly a checkpoint's step: a nearby step describes other weights.
create or replace macro _checkpoint_scores(metric_names) as table
select checkpoints.*, series.shown_metric as metric, metric_catalog.higher_is_better, metrics.value
from checkpoints
inner join _wanted_series(metric_names) as series on checkpoints.run_id = series.run_id
inner join metrics
    on series.run_id = metrics.run_id and series.metric = metrics.metric and checkpoints.step = metrics.step
left join metric_catalog on series.metric = metric_catalog.metric
where isfinite(metrics.value);

-- True, or a refusal where a glob gave a run several metrics and one was needed.
create or replace macro _is_one_metric(wanted) as (
    select case
        when count(*) = 0 then true
        else error(concat(wanted, ' matches several metrics (', min(names), '). Name one.'))
    end
    from (
        select array_to_string(list(shown_metric order by shown_metric)[:4], ', ') as names
        from _wanted_series([wanted])
        group by run_id
        having count(*) > 1
    )
);

{% endmacro %}
