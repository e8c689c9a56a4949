"""Serve the built site to Chromium. Without either, these tests fail: they never skip."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from playwright.sync_api import sync_playwright

SITE = Path(__file__).parents[2] / "_docs"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site():
    if not (SITE / "index.html").exists():
        pytest.fail("There is no site in _docs/. Run `make site` first.", pytrace=False)
    return SITE


@pytest.fixture(scope="session")
def address(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    """The Chromium on PATH, or else the one from `playwright install chromium`."""
    found = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(filter(None, found), None))


@pytest.fixture
def visit(browser, address):
    """Open a page offline. A console error or warning, or an outside request, fails the test."""
    problems, pages = [], []

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    def note(message):
        if message.type in ("error", "warning"):
            problems.append(f"console: {message.text} ({message.location['url']})")

    def open_page(path, phone=False):
        viewport = {"width": 360, "height": 740} if phone else {"width": 1280, "height": 900}
        page = browser.new_page(viewport=viewport, has_touch=phone, reduced_motion="reduce")
        pages.append(page)
        page.route(lambda url: not url.startswith(address), refuse)
        page.on("console", note)
        page.on("pageerror", lambda error: problems.append(f"script: {error}"))
        assert page.goto(address + path).ok
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []
