"""What a visitor waits for, in Chromium: python -m benchmarks.dashboard"""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import synthetic
from tests.ui.browser.driver import QUIET, ROOT, Dashboard, find_browser, serving

# Resolves with the milliseconds from the next key or click to the frame after `read` changes.
STOPWATCH = """(read) => {
    const look = new Function(read), before = look();
    let start;
    for (const type of ["keydown", "pointerdown"])
        addEventListener(type, () => (start ??= performance.now()), { capture: true, once: true });
    window.stopwatch = new Promise((done) => {
        const check = () => {
            if (look() !== before) requestAnimationFrame(() => done(performance.now() - start));
            else if (performance.now() - start > 4000) done(null);
            else requestAnimationFrame(check);
        };
        check();
    });
}"""
# The same from choosing a file until the first example's tree has given way to another.
# Playwright's own waits look only twice a second by then.
FIRST_TREE = """() => {
    const picture = () => [...document.querySelectorAll("[class*=st-key-tree-] *")]
        .find((part) => part.shadowRoot)?.shadowRoot.querySelector(".sheet")?.textContent;
    const before = picture();
    let start;
    addEventListener("change", () => (start ??= performance.now()), { capture: true });
    window.stopwatch = new Promise((done) => {
        const timer = setInterval(() => {
            if ((picture() || before) === before) return;
            clearInterval(timer);
            requestAnimationFrame(() => done(performance.now() - start));
        }, 30);
    });
}"""
PICTURE = """const parts = [...document.querySelectorAll('[class*=st-key-tree-] *')];
    return parts.find((part) => part.shadowRoot).shadowRoot.querySelector('.sheet').textContent;"""
HEADING = "return document.querySelector('.dt-heading').textContent;"
RULE = "return document.querySelector('.dt-rule').textContent;"
STILL_SECONDS = 0.3
N_VISITS = 5


def seconds_until(app, read, act):
    app.page.evaluate(STOPWATCH, read)
    act()
    milliseconds = app.page.evaluate("window.stopwatch")
    app.settle()
    return milliseconds and milliseconds / 1000


def median_of(times):
    """Of the moves that changed the picture."""
    times = [*filter(None, times)]
    return f"{statistics.median(times):.2f} s, at most {max(times):.2f} s"


def time_slider(app, label, keys, restore=None):
    """Each key leads to a setting that has not been seen, so nothing comes from a cache."""
    times = [
        seconds_until(app, PICTURE, lambda key=key: app.slider(label).press(key)) for key in keys
    ]
    print(f"  {label}: {median_of(times)}", flush=True)
    if restore:
        app.slide(label, restore)


def time_findings(app, is_classes):
    """Until the page is still, less the time for which `settle` watches it."""

    def timed(name, act, *arguments):
        start = time.perf_counter()
        act(*arguments)
        print(f"  {name}: {time.perf_counter() - start - STILL_SECONDS:.2f} s", flush=True)

    def unfold(label):
        timed(label, app.click_text, label)
        app.click_text(label)

    timed("Segments", app.tab, "Segments")
    rows = app.page.locator("table[role=grid] tbody tr")
    clicks = [seconds_until(app, RULE, rows.nth(n).click) for n in (1, 2, 0)]
    print("  select a segment:", median_of(clicks))
    unfold("How stable are these splits?")
    timed("Evaluate", app.tab, "Evaluate")
    unfold("Permutation importance")
    if is_classes:
        unfold("ROC, precision and calibration")
        timed("Whom to contact", app.click_text, "Whom to contact: cut-off, costs and gains")
        timed("a budget", app.press, "Budget")
        app.press("Costs")
    app.tab("Tree")


def seconds_to_first_tree(app, path):
    app.settle()
    app.page.evaluate(FIRST_TREE)
    app.page.get_by_test_id("stSidebar").locator("input[type=file]").set_input_files(path)
    milliseconds = app.page.evaluate("window.stopwatch")
    app.settle()
    return milliseconds / 1000


def report(app, is_classes):
    boxes = app.page.locator("g.node.split")
    print(
        "  select a node:",
        median_of([seconds_until(app, HEADING, boxes.nth(n).click) for n in (1, 2, 0)]),
    )
    time_findings(app, is_classes)
    time_slider(app, "Maximum depth", ["Home", "ArrowRight", "ArrowRight"], "End")
    time_slider(app, "Minimum rows to split", ["End", "ArrowLeft", "ArrowLeft"], "Home")
    time_slider(app, "Minimum gain", ["End", "ArrowLeft"], "Home")
    # Cross-validation is still on, so this regrows eleven trees. The next slider switches it off.
    time_slider(app, "Minimum rows per leaf", ["ArrowRight"] * 4 + ["End", "Home"])
    time_slider(app, "Leaves to keep", ["Home", "ArrowRight", "ArrowRight", "End"])
    if is_classes:
        app.press("C4.5")
        time_slider(app, "Confidence factor", ["Home", "End"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=QUIET)
        tables = {ROOT / "data" / "breast_cancer_wisconsin.csv": True}
        for make in (synthetic.classes, synthetic.quantity):
            path = Path(folder, f"{make.__name__}_100000.csv")
            synthetic.with_target(*make(100_000)).to_csv(path, index=False, float_format="%.6f")
            tables[path] = make is synthetic.classes
        with serving() as (address, _):
            for path, is_classes in tables.items():
                times, app = [], None
                for _ in range(N_VISITS):  # no visitor gets another's results
                    if app:
                        app.page.close()
                    app = Dashboard(browser, address)
                    app.tree_text  # noqa: B018 (waits for the first picture)
                    times.append(seconds_to_first_tree(app, path))
                print(f"{path.name}: from choosing the file to the first tree, {median_of(times)}")
                report(app, is_classes)
                app.page.close()
