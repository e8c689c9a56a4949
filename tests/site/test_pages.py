"""Every page of the built site: its links, its download, and how it loads on a phone."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from nbdev.config import nbpath2html
from playwright.sync_api import expect

NBS = Path(__file__).parents[2] / "nbs"
NOTEBOOKS = {
    nbpath2html(path.relative_to(NBS)).as_posix(): path
    for path in sorted(NBS.rglob("*.ipynb"))
    if ".ipynb_checkpoints" not in path.parts
}
every_page = pytest.mark.parametrize("name", NOTEBOOKS)


@cache
def parse(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


def follow(site, name, link):
    """The file and anchor that `link` on page `name` leads to, or None if that is broken."""
    url = urlsplit(link)
    file = ((site / name).parent / unquote(url.path)).resolve() if url.path else site / name
    if file.is_dir():
        file /= "index.html"
    # A link from the root would break when the site is published in a subfolder.
    if url.path.startswith("/") or not file.is_relative_to(site.resolve()) or not file.exists():
        return None
    return file if not url.fragment or parse(file).find(id=unquote(url.fragment)) else None


@every_page
def test_links_and_anchors_lead_somewhere(site, name):
    tags = parse(site / name).select("a[href], link[href], [src]")
    links = {tag.get("href", tag.get("src")) for tag in tags}
    local = [link for link in links if not urlsplit(link).scheme]
    assert sorted(link for link in local if not follow(site, name, link)) == []


@every_page
def test_page_is_in_the_sidebar(site, name):
    links = parse(site / "index.html").select("#quarto-sidebar a[href]")
    assert site / name in [follow(site, "index.html", link["href"]) for link in links]


@every_page
def test_download_is_the_original_notebook(site, name):
    link = parse(site / name).select_one(".downloads a[download]")["href"]
    assert follow(site, name, link).read_bytes() == NOTEBOOKS[name].read_bytes()


@every_page
def test_images_have_alt_text(site, name):
    images = parse(site / name).select("main img")
    assert [image["src"][:80] for image in images if not image.get("alt", "").strip()] == []


@every_page
def test_no_stray_warning_or_markup(site, name):
    main = parse(site / name).main
    assert main.select(".cell-output-stderr, .cell-output-error, .quarto-unresolved-ref") == []
    outputs = "\n".join(output.text for output in main.select(".cell-output"))
    assert re.findall(r".*(?:\.py:\d+: \w*Warning|Traceback \(most recent).*", outputs) == []
    assert re.findall(r"^(?::::|#\| ).*", main.text, flags=re.M) == []


@every_page
def test_page_loads_offline_and_fits(visit, name):
    page = visit(name, phone=True)
    assert page.locator(".math:not(:has(.katex)), .katex-error").all_text_contents() == []
    # Folded answers and source must fit too.
    page.evaluate("""async () => {
        document.querySelectorAll("main details").forEach((fold) => (fold.open = true));
        document.querySelectorAll("main .collapse").forEach((fold) => fold.classList.add("show"));
        await document.fonts.ready;
    }""")
    for width in (360, 1280):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_search_finds_a_page(visit):
    page = visit("api/datasets.html")
    page.locator("#quarto-search button").click()
    page.locator(".aa-Input").fill("Playground")
    page.locator(".aa-Panel a[href*='playground.html']").first.click()
    expect(page.locator("#playground")).to_be_visible()


def test_phone_menu_reaches_another_page(visit):
    page = visit("index.html", phone=True)
    page.locator(".quarto-btn-toggle").tap()
    page.locator("#quarto-sidebar").get_by_role("link", name="Playground").tap()
    expect(page.locator("#playground")).to_be_visible()
