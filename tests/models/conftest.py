import pytest

import scenarios


@pytest.fixture(scope="session")
def cases(built_store):
    """One store for all the scenarios, each a project of its own."""
    return built_store("scenarios", scenarios.populate)


@pytest.fixture(scope="session")
def ask(cases):
    """Rows as tuples, with `$1`, `$2`, ... bound."""
    with cases.connect() as connection:
        yield lambda sql, *values: connection.execute(sql, values).fetchall()


@pytest.fixture(scope="session")
def curve(ask):
    sql = "select step, value from metrics join runs using (run_id) where project = $1 and metric = $2 order by all"
    return lambda project, metric="reward": ask(sql, project, metric)


@pytest.fixture(scope="session")
def runs(ask):
    return lambda project, columns="arm, seed": ask(
        f"select {columns} from runs where project = $1 order by all", project
    )


@pytest.fixture(scope="session")
def warnings(ask):
    sql = "select cause || ' ' || remedy from ingest_issues join runs using (run_id) where project = $1"
    return lambda project: " | ".join(text for (text,) in ask(sql, project))
