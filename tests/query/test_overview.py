"""Which rows a `seed_avg` with no flags prints."""

from warehouse.query.overview import screenful


def rows_of(project, metric, means, higher_is_better=True):
    shared = {"project": project, "metric": metric, "higher_is_better": higher_is_better, "is_reference": False}
    return [shared | {"arm": f"arm{number}", "mean": mean} for number, mean in enumerate(means)]


def test_a_small_answer_loses_only_what_is_no_headline():
    rows = rows_of("p", "accuracy", [1, 2]) + rows_of("p", "max_steps", [9, 9], None)
    assert screenful(rows[:2], {"p": ["accuracy"]}) == ([0, 1], "")
    shown, the_rest = screenful(rows, {"p": ["accuracy"]})
    assert shown == [0, 1] and "1 of 2 metrics" in the_rest and "--metric" in the_rest and "best" not in the_rest


def test_a_metric_is_shown_for_all_arms_or_none():
    rows = [row for metric in "abcd" for row in rows_of("p", metric, range(5))]
    assert screenful(rows, {"p": list("dcba")})[0] == list(range(5, 20))


def test_of_many_arms_the_best_are_shown():
    shown, the_rest = screenful(rows_of("p", "loss", [None, *range(99, 0, -1)], False), {"p": ["loss"]})
    assert shown == list(range(84, 100))
    assert "16 of 100 arms, with the best" in the_rest


def test_projects_with_results_come_first():
    listed = [row for project in "abcde" for row in rows_of(project, None, [None] * 4, None)]
    rows = listed + rows_of("z", "reward", [1, 2])
    shown, the_rest = screenful(rows, {"z": ["reward"]})
    assert {rows[at]["project"] for at in shown} == set("abcz") and "4 of 6 projects" in the_rest
