{# The two sides of a comparison by question, from the name of a table of `_question_readings`, and their text. #}
{% macro install_question_pairs() %}

-- The same readings, for a comparison: a run that is compared with its earlier self counts only if scored both times.
create or replace macro _compared_readings(runs_table, in_task, in_score, at_step, versus, earlier_step) as table
select * replace (
    is_read and (versus is not null or bool_and(is_read) over (partition by run_id, task, score)) as is_read
)
from _question_readings(runs_table, in_task, in_score, at_step, versus, earlier_step);

-- One row per arm, task and score, with what is known of its two sides before any question is read.
create or replace macro _question_sides(reading_table) as table
with each_side as (
    select
        project, arm, task, score, is_baseline,
        count(*) filter (is_read) as n_seeds,
        case when count(distinct step) = 1 and count(step) = n_seeds then min(step) end as step,
        max(n_questions) as n_questions,
        list_sort(list_distinct(flatten(list(arm_notes)))) || flatten(list(run_notes order by seed, label)) as notes
    from query_table(reading_table)
    group by project, arm, task, score, is_baseline
)

select
    project, arm, task, score, own.step, base.step as baseline_step,
    own.n_seeds, coalesce(base.n_seeds, 0) as baseline_n_seeds,
    greatest(own.n_questions, base.n_questions) as most_questions,
    own.notes || _notes_about(
        'baseline', coalesce(list_filter(base.notes, lambda _note: not list_contains(own.notes, _note)), [])
    ) as side_notes
from (from each_side where not is_baseline) as own
left join (from each_side where is_baseline) as base using (project, arm, task, score);

-- One row per question that every run of both sides has. The lists hold each run's mean, in one order of runs.
create or replace macro _shared_questions(reading_table) as table
with read_runs as (
    select * replace (abs(place) as place), count(*) over (partition by project, arm, task, score) as n_runs
    from query_table(reading_table)
    where is_read
),

gathered as (
    select
        project, arm, own.task, own.score, question_key,
        min(question_id) filter (not is_baseline) as question_id,
        list_sort(list((place, mean)) filter (not is_baseline)) as own_runs,
        list_sort(list((place, mean)) filter (is_baseline)) as base_runs
    from question_scores as scored
    inner join read_runs as own
        on
            scored.run_id = own.run_id and scored.task = own.task and scored.score = own.score
            and scored.split = own.split and scored.step is not distinct from own.step
    group by all
    having count(*) = min(n_runs) and own_runs is not null and base_runs is not null
)

select
    * exclude (own_runs, base_runs),
    list_transform(own_runs, lambda _run: _run[2]) as own_means,
    list_transform(base_runs, lambda _run: _run[2]) as base_means
from gathered;

-- Adds the text to a table of the keys of `samples`. The files are found first, so that no other is read.
create or replace macro _with_text(key_table) as table
with located as (
    select wanted.*, sets.load_id, sets.log_number, sets.set_number, wanted.sample_index - sets.first_index as own_index
    from query_table(key_table) as wanted
    inner join "{{ target.database }}".intermediate.int_sample_sets as sets
        on
            wanted.run_id = sets.run_id and wanted.step is not distinct from sets.step and wanted.task = sets.task
            and wanted.split = sets.split and wanted.sample_index >= sets.first_index
)

select located.* exclude (load_id, log_number, set_number, own_index), texts.prompt, texts.response, texts.target
from "{{ target.database }}".lake.sample_texts as texts
inner join located
    on
        texts.load_id = located.load_id and texts.question_id = located.question_id
        and texts.sample_index = located.own_index
        and texts.log_number = located.log_number and texts.set_number = located.set_number;

{% endmacro %}
