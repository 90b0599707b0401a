"""The plot of pass@k, and the report's flipped questions."""

from handmade import cli
from sample_logs import populate_written


def test_the_plot_shows_where_the_untrained_model_overtakes(demo_store):
    rows = demo_store.query("pass_at_k", arm="dapo", from_step=0).to_pylist()
    before, after = ([row["mean"] for row in rows if row["step"] == step] for step in (0, 120))
    assert [a > b for a, b in zip(before, after, strict=True)] == [False, False, False, True]
    printed = cli(demo_store.path, "plot", "pass_at_k", "--arm", "dapo", "--from-step", "0").stdout
    assert "dapo at step 0 overtakes dapo at step 120 from k = 8." in printed
    [axes] = demo_store.plot("pass_at_k", arm="dapo", from_step=0).axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["1", "2", "4", "8"]
    assert after in [list(line.get_ydata()) for line in axes.lines]


def test_the_report_shows_both_answers_as_text(built_store, tmp_path):
    store, path = built_store("written_samples", populate_written), tmp_path / "report.html"
    assert cli(store.path, "report", "--project", "verl", "-o", path).returncode == 0
    page = path.read_text()
    assert page.count('class="flip"') == 3
    assert ">before a 0<" in page
    assert ">=1+1 \\x1b]0;x\\x07&lt;script&gt;\n  \\input{x} a 0<" in page
