{{ empty_without(ref('int_proposals')) }}

with proposals as (select * from {{ ref('int_proposals') }}),

tried as (select * from {{ ref('int_tried_patterns') }}),

families as (
    select
        proposals.code,
        list(proposals.run_id order by proposals.path, proposals.run_id) as run_ids,
        min(proposals.path) as file,
        list(distinct proposals.name order by proposals.name) as names,
        list(distinct proposals.project order by proposals.project) as projects,
        string_agg(distinct {{ shell_word('proposals.place') }}, ' ' order by {{ shell_word('proposals.place') }})
            as places,
        case
            when count(tried.form) = count(*) and count(distinct [tried.folder, tried.form]) = 1
                -- A pattern that would rename other runs of the folder is given for these runs' own places.
                then
                    case when bool_and(tried.spares_others) then min({{ shell_word('tried.folder') }}) else places end
                    || ' --pattern ' || min({{ shell_word('tried.form') }})
            when bool_and(proposals.has_own_place) and proposals.code = 'split_seeds'
                then places || ' --arm ' || min({{ shell_word('proposals.stem') }})
        end as arguments
    from proposals
    left join tried
        on
            proposals.folder = tried.folder and proposals.pattern = tried.pattern
            and (tried.spares_others or proposals.has_own_place)
    group by proposals.code, proposals.family
)

select
    code,
    run_ids,
    file,
    case
        when len(names) = 1 then format('the number in ''{}'' may be a seed, but is not taken for one', names[1])
        else format(
            '''{}'' and ''{}'' differ only in a number or an id, and count as arms of one run each', names[1], names[-1]
        )
    end as cause,
    case when len(names) = 1 then 'if it is, ' else 'if they are runs of one arm, ' end || coalesce(
        'run: warehouse ingest ' || arguments, 'give each run id its arm with a [[label]] in warehouse.toml'
    ) as remedy,
    'may be one seed of a larger arm' as note
from families
where code = 'split_seeds'
union all
select
    code,
    run_ids,
    file,
    format('the numbered runs of ''{}'' state no seed, and are averaged as repeats', names[1]) as cause,
    'if they are different experiments, ' || coalesce('run: warehouse ingest ' || arguments, 'give each its own --arm')
        as remedy,
    'numbered runs are taken for seeds' as note
from families
where code = 'guessed_seed'
union all
select
    code,
    run_ids,
    file,
    format(
        'the projects {}{} hold the same arms, so the levels may be the other way round',
        array_to_string(projects[:3], ', '), case when len(projects) > 3 then ' and others' else '' end
    ) as cause,
    'to compare them as the arms of one project, run: warehouse ingest ' || arguments as remedy,
    null as note
from families
where code = 'levels_swapped' and arguments is not null
