"""Takes the screenshots in the docs. Run it with `python -m docs.images.take`."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.ui.browser.driver import QUIET, ROOT, Dashboard, find_browser, serving


def save(app, name, part=None):
    app.page.mouse.move(900, 20)
    app.page.evaluate("document.activeElement.blur()")
    app.page.wait_for_timeout(1000)  # charts draw after the script has finished
    (part or app.page).screenshot(path=Path(__file__).with_name(f"{name}.png"))


def follow_the_tutorial(browser, address):
    app = Dashboard(browser, address)
    app.upload(ROOT / "data/heart_cleveland.csv")
    save(app, "tutorial-first-tree")
    app.select("Post-pruning", "None")
    save(app, "tutorial-unpruned")
    app.select("Post-pruning", "Cost-complexity")
    app.tab("Pruning")
    save(app, "tutorial-pruning")
    app.tab("Segments")
    save(app, "tutorial-segments")
    app.tab("Export")
    app.click_text("Make a link that contains the table")
    save(app, "tutorial-export")


def illustrate_the_guides(browser, address):
    app = Dashboard(browser, address)
    save(app, "tree")
    app.select("Or try an example", "Cleveland heart disease")
    app.tab("Compare")
    save(app, "compare")
    app.lesson("Pre-pruning and post-pruning")
    app.press("They tie")
    save(app, "pruning")

    app = Dashboard(browser, address, theme="dark", size=(1440, 1500))
    app.select("Or try an example", "西瓜数据集 2.0")
    app.press("C4.5")
    app.click_text("Worked arithmetic")
    save(app, "arithmetic", app.page.locator("[class*=st-key-section_arithmetic]"))


if __name__ == "__main__":
    with serving() as (address, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=QUIET)
        follow_the_tutorial(browser, address)
        illustrate_the_guides(browser, address)
