-- The files in ingest/trainers/, which `trainer_rules` reads in Python.
select unnest(
    from_json(trainer_rules(), '[{
        "trainer": "varchar", "section": "varchar", "meaning": "varchar", "key": "varchar", "place": "integer"
    }]'),
    max_depth := 2
)
