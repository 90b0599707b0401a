{{ config(materialized='ephemeral') }}

select * from {{ ref('int_naming_findings') }}
union all by name
select * from {{ ref('int_grouping_findings') }}
union all by name
select * from {{ ref('int_curve_findings') }}
union all by name
select * from {{ ref('int_settings_findings') }}
