"""The report in real Chromium. Every page must make no request and log no error."""

import pytest

from handmade import cli
from paper_logs import HOSTILE, LONG, SPIKE

pytestmark = pytest.mark.slow
FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)
CHART = "article:not([hidden]) .curves .chart"


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS.split())


@pytest.fixture
def opened(browser, tmp_path):
    context = browser.new_context(offline=True, viewport={"width": 1200, "height": 900})
    context.set_default_timeout(120_000)
    path, requests, errors = tmp_path / "report.html", [], []

    def open_report(store, *flags):
        done = cli(store, "report", "-o", path, *flags)
        assert done.returncode == 0, done.stderr
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_report
    context.close()
    assert (requests, errors) == ([path.as_uri()], [])


def traces(page):
    return page.locator(CHART).evaluate("chart => chart.data.map(trace => ({x: trace.x, y: trace.y}))")


def choose_project(page, start):
    names = page.locator("#project option").all_text_contents()
    page.select_option("#project", index=next(at for at, name in enumerate(names) if name.startswith(start)))
    return page.locator("article:not([hidden])")


def test_the_pickers_redraw_the_numbers_of_seed_avg(opened, demo_store, tmp_path):
    page = opened(demo_store.path)
    assert "dapo is better than grpo" in page.inner_text(".headline")
    page.select_option(".curves select", "entropy")
    means = demo_store.sql("select mean from seed_avg where metric = 'entropy' and arm = 'grpo' order by step")
    expected = pytest.approx(means["mean"].to_pylist(), rel=1e-6)
    assert any(trace["y"] == expected for trace in traces(page))
    page.locator(".curves .list label", has_text="grpo").click()
    assert not any(trace["y"] == expected for trace in traces(page))
    assert "Showing 3 of 4 arms" in page.inner_text(".curves .notes")
    assert "Thinned" not in page.inner_text(".curves .notes")
    assert page.locator(".rollout span[style*=background]").count() >= 50
    page.set_viewport_size({"width": 400, "height": 800})
    page.wait_for_timeout(1000)
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert cli(demo_store.path, "check", tmp_path / "report.html").returncode == 0


def test_a_rollout_is_shown_as_text(opened, demo_store, tmp_path):
    from tokenizers import Tokenizer
    from tokenizers.models import WordLevel

    Tokenizer(WordLevel({f"<b>{number}": number for number in range(2000)}, "<b>0")).save(str(tmp_path / "t.json"))
    page = opened(demo_store.path, "--metric", "reward", "--tokenizer", tmp_path / "t.json")
    assert "<b>" in page.inner_text(".rollout") and page.locator(".rollout b").count() == 0
    assert "t.json" not in page.inner_text("footer")


def test_200_runs_spikes_and_awkward_names(opened, awkward_store):
    page = opened(awkward_store.path)
    article = choose_project(page, "many (50 arms, 200 runs)")
    assert "Showing 8 of 50 arms" in article.locator(".notes").inner_text()
    article.get_by_role("button", name="All").click()
    assert len(traces(page)) >= 200 + 2 * 50
    article.get_by_label("Filter arms").fill("arm4")
    article.get_by_role("button", name="All").click()
    assert "Showing 10 of 50 arms" in article.locator(".notes").inner_text()

    article = choose_project(page, "long")
    assert f"Thinned for drawing, from up to {LONG:,} points" in article.locator(".notes").inner_text()
    assert any(SPIKE in trace["y"] and len(trace["y"]) < LONG for trace in traces(page))

    article = choose_project(page, "final")
    assert article.locator(".ytick").all_text_contents() == ["base", "new", "once"]
    assert "no token logprobs" in article.inner_text()

    article = choose_project(page, "<b>p</b>")
    article.locator(".curves select").select_option("<i>acc</i> $_%")
    assert article.locator(".ytitle").text_content() == "<i>acc</i> $_%"
    hover = "(chart, at) => Plotly.Fx.hover(chart, [{curveNumber: at, pointNumber: 3}])"
    hovered = []
    for at in range(len(traces(page))):
        page.locator(CHART).evaluate(hover, at)
        page.wait_for_timeout(100)
        hovered += article.locator(".hovertext").all_text_contents()
    assert all(any(name in text for text in hovered) for name in HOSTILE)
    assert page.evaluate("window.hacked") is None and page.locator("img").count() == 0


def test_a_store_with_no_curves(opened, built_store):
    def populate(logs, _):
        (logs / "inventory.csv").write_text(
            "project,experiment,algorithm,seed,kl_coef\np,a_seed1,grpo,1,0\np,b_seed1,grpo,1,1\n"
        )

    page = opened(built_store("no-curves", populate).path)
    assert "There are no curves" in page.inner_text("main")
    assert "kl_coef" in page.inner_text("#config-0")
