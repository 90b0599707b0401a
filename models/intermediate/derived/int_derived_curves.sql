{{ computed_curves(ref('int_derived_points'), 'derived') }}
order by metric, run_id
