-- question: What could not be read, or is in doubt?
-- grain: one row per problem, errors first
-- param: severity error|warning|skipped  Only unreadable files, doubts, or files passed over.
-- flags: run
-- example: --severity error
-- example: --where "cause ilike '%seed%'"
-- table: severity, file, line, cause, remedy
-- optional: line, remedy
-- empty: No problems.
select *
from ingest_issues
where
    ($severity is null or severity = $severity)
    and ($run is null or run_id = $run)
order by list_position(['error', 'warning'], severity), file, line, cause
