"""Remakes curves.png and report.png from the simulated demo. It needs the dev extra, and chromium on PATH."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def warehouse(store: Path, *words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "warehouse", *words, "--store", store], check=True)


def screenshot(report: Path, target: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1232, "height": 900}, offline=True)
        page.set_default_timeout(180_000)
        page.goto(report.as_uri())
        page.wait_for_selector(".chart .scatterlayer path")
        bottom = page.evaluate("document.getElementById('curves-0').getBoundingClientRect().bottom")
        page.screenshot(path=target, full_page=True, clip={"x": 0, "y": 0, "width": 1232, "height": bottom + 16})


with tempfile.TemporaryDirectory() as folder:
    store, report = Path(folder, "demo"), Path(folder, "report.html")
    warehouse(store, "demo")
    metrics = ["--metric", "reward", "--metric", "entropy", "--window", "5"]
    warehouse(store, "plot", *metrics, "--size", "7.5", "3.4", "--dpi", "150", "-o", HERE / "curves.png")
    warehouse(store, "report", "--baseline", "grpo", "-o", report)
    screenshot(report, HERE / "report.png")
