"""Start the dashboard on loopback, and work it as a person would."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
FOLDED_SLIDERS = ("Minimum rows to split", "Minimum gain")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def find_browser():
    return os.environ.get("DTENGINE_BROWSER") or next(
        filter(None, map(shutil.which, BROWSER_NAMES)), None
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(log=subprocess.DEVNULL, env=None):
    """Yields the address and the process."""
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "streamlit_app.py",
        "--server.headless=true",
    ]
    command += ["--server.address=127.0.0.1", f"--server.port={port}"]
    server = subprocess.Popen(
        command, cwd=ROOT, stdout=log, stderr=log, env=os.environ | (env or {})
    )
    try:
        yield wait_for(f"http://127.0.0.1:{port}"), server
    finally:
        server.terminate()
        server.wait()


def wait_for(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        with suppress(OSError), direct.open(f"{address}/_stcore/health", timeout=1):
            return address
        time.sleep(0.1)
    raise TimeoutError("The dashboard did not start.")


class Dashboard:
    def __init__(self, browser, address, theme="light", size=(1440, 900), locale="en-US"):
        """`browser` may be a context, whose language is then used."""
        self.page = browser.new_page(**{"locale": locale} if hasattr(browser, "contexts") else {})
        self.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        self.page.emulate_media(color_scheme=theme)
        self.page.set_default_timeout(60_000)
        self.is_phone = size[0] < 600
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(address)
        self.page.locator(".st-key-masthead").wait_for()
        self.page.set_default_timeout(25_000)
        self.settle()

    def settle(self):
        """Wait until the script and the page have been still for a moment, without an error."""
        self.page.evaluate(
            """() => new Promise((done) => {
                let since = performance.now();
                const changes = new MutationObserver(() => (since = performance.now()));
                changes.observe(document.body, { childList: true, subtree: true });
                const timer = setInterval(() => {
                    const app = document.querySelector('[data-testid=stApp]');
                    const isLoading = document.querySelector('[data-testid=stSkeleton]');
                    if (app?.dataset.testScriptState !== 'notRunning' || isLoading)
                        since = performance.now();
                    if (performance.now() - since < 300) return;
                    changes.disconnect();
                    done(clearInterval(timer));
                }, 5);
            })"""
        )
        assert self.page.get_by_test_id("stException").all_inner_texts() == []
        assert self.errors == []

    def upload(self, path):
        self.page.get_by_test_id("stSidebar").locator("input[type=file]").set_input_files(path)
        self.page.locator(".dt-title", has_text=Path(path).name).wait_for()
        self.settle()

    def paste(self, text):
        self.press("Paste")
        self.page.get_by_role("textbox", name="Cells copied").fill(text)
        self.press("Use these cells")

    def select(self, label, option):
        box = self.page.get_by_test_id("stSelectbox").filter(
            has=self.page.get_by_text(label, exact=True)
        )
        box.get_by_role("combobox").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def press(self, name):
        self.page.locator("button:visible").filter(
            has=self.page.get_by_text(name, exact=True)
        ).first.click()
        self.settle()

    def lesson(self, title):
        self.page.locator("[class*=st-key-lessons] button").click()
        self.page.get_by_role("menuitem", name=title).click()
        self.settle()

    def click_text(self, text):
        """A switch or an expander."""
        self.page.get_by_text(text, exact=True).locator("visible=true").first.click()
        self.settle()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).locator("visible=true").and_(
            self.page.locator("input")
        ).fill(text)
        self.page.keyboard.press("Enter")
        self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()
        self.settle()

    def back(self):
        self.page.go_back()
        self.settle()

    def slider(self, label):
        group = self.page.get_by_role("group", name=label, exact=True)
        if label in FOLDED_SLIDERS and not group.is_visible():
            self.click_text("More pruning")
        return group.get_by_role("slider")

    def slide(self, label, key):
        self.slider(label).press(key)
        self.settle()

    def node(self, text):
        return self.page.locator("g.node[tabindex]", has_text=text).first

    def click_node(self, text):
        self.node(text).click()
        self.settle()

    def show_toolbar(self, element):
        """Point at a table or a block of code, and wait until its icons have slid out.

        Playwright would scroll to retry an earlier click, and the icons go once the pointer is off.
        """
        element.hover()
        element.evaluate(
            """(element) => Promise.allSettled(
                element.getAnimations({ subtree: true }).map((each) => each.finished))"""
        )

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        return Path(started.value.path()).read_bytes()

    def open_sidebar(self, is_open=True):
        """At phone width it covers the page."""
        sidebar = self.page.get_by_test_id("stSidebar")
        if self.is_phone and (sidebar.get_attribute("data-collapsed") == "false") != is_open:
            button = self.page.get_by_test_id(
                "stExpandSidebarButton" if is_open else "stSidebarCollapseButton"
            )
            button.click()
            self.settle()

    def metric(self, label):
        box = self.page.get_by_test_id("stMetric").filter(
            has=self.page.get_by_text(label, exact=True)
        )
        return box.get_by_test_id("stMetricValue").inner_text()

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    @property
    def tree_text(self):
        self.page.locator(".sheet svg").first.wait_for()
        return self.page.locator(".sheet svg text").all_text_contents()
