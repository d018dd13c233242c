"""Every relative link of the manual leads to a file, and to a heading if it names one."""

import json
import re

import pytest

from support.pages import FENCE, PAGES, ROOT

TUTORIAL = ROOT / "docs" / "tutorial.ipynb"


def prose(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        text = "\n".join("".join(x["source"]) for x in cells if x["cell_type"] == "markdown")
    return FENCE.sub("", text)


def links(page):
    found = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [link for link in found if not re.match(r"[a-z]+:", link)]


def anchors(page):
    """As GitHub makes them from headings."""
    seen = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        words = re.sub(r"\]\(.*?\)", "", heading).lower()
        name = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        yield f"{name}-{seen.count(name)}" if name in seen else name
        seen.append(name)


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*PAGES, TUTORIAL], ids=lambda page: page.name)
def test_links_resolve(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert {f"docs/{page.name}" for page in [*others, TUTORIAL]} <= set(links(readme))


def test_a_broken_link_is_seen(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("## `df.x`, too\n[a](#dfx-too) [`b`](b.md) [c](a.md#x) `[d](e)` [f](https://g)")
    assert [link for link in links(page) if not resolves(page, link)] == ["b.md", "a.md#x"]
