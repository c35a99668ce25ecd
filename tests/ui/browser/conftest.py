import os

import pytest
from playwright.sync_api import sync_playwright

from tests.ui.browser.driver import QUIET, Dashboard, find_browser, serving


@pytest.fixture(scope="package")
def chromium():
    if not (path := find_browser()):
        reason = "No Chromium or Chrome on PATH. Set DTENGINE_BROWSER to run the browser tests."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium, {"executable_path": path, "args": QUIET}


@pytest.fixture(scope="package")
def browser(chromium):
    return chromium[0].launch(**chromium[1])


@pytest.fixture(scope="package")
def profile(chromium, address, tmp_path_factory):
    """Each page is a new visit. They share a process, which keeps Streamlit's code compiled."""
    folder, options = tmp_path_factory.mktemp("profile"), {"args": [*QUIET, "--process-per-site"]}
    context = chromium[0].launch_persistent_context(folder, locale="en-US", **chromium[1] | options)
    context.add_init_script("localStorage.clear()")  # where a closed sidebar is remembered
    context.pages[0].goto(f"{address}/_stcore/health")  # this page keeps the process alive
    return context


@pytest.fixture(scope="package")
def address(browser):
    with serving() as (address, _):
        yield address


@pytest.fixture
def visit(browser, profile, address):
    """Opens the dashboard as a new visitor. Afterwards, none may have asked another host."""
    visits = []

    def open_dashboard(link=None, **options):
        visits.append(
            Dashboard(browser if "locale" in options else profile, link or address, **options)
        )
        return visits[-1]

    yield open_dashboard
    for dashboard in visits:
        dashboard.page.close()
        assert [
            url for url in dashboard.requests if not url.startswith((address, "blob:", "data:"))
        ] == []


@pytest.fixture
def app(visit):
    return visit()
