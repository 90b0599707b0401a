{# What became of a run. `coverage` and every average decide it here. docs/statistics.md has worked examples. #}
{% macro install_fates() %}

create or replace macro _is_short(own_steps, most_steps) as coalesce(own_steps < most_steps / 2, false);

-- Runs under a time limit end within a tenth of each other, and are not behind.
create or replace macro _is_behind(own_steps, most_steps) as coalesce(own_steps < 0.9 * most_steps, false);

-- How a run ended, beside the `n_peers` runs that it is averaged with, itself included. Runs under a time limit are
-- all `partial`, so that status counts against a run only if another finished, or if there is no other to go by.
create or replace macro _run_fate(own_status, has_diverged, own_steps, most_steps, most_finished_steps, n_peers) as case
    when has_diverged then 'diverged'
    when own_status in ('failed', 'running') then own_status
    when _is_short(own_steps, most_steps) then case when own_status = 'finished' then 'finished_early' else 'short' end
    when own_status = 'finished' then 'counted'
    when own_status = 'partial' and own_steps < most_finished_steps then 'crashed'
    when _is_behind(own_steps, most_steps) or (own_status = 'partial' and n_peers = 1) then 'stopped_early'
    else 'counted'
end;

-- Whether the run may be missing from a mean because it went badly. Its arm's mean is then too kind.
create or replace macro _is_lost(a_fate) as
a_fate in ('diverged', 'failed', 'non_finite', 'short', 'crashed', 'stopped_early', 'stopped_logging');

-- A setting has no interval. A final value that has no direction, and is the same in every seed, is taken for one.
create or replace macro _is_setting(a_role, a_direction, a_step, a_std) as
coalesce(a_role in ('setting', 'sample_size') or (a_direction is null and a_step is null and a_std = 0), false);

{% endmacro %}
