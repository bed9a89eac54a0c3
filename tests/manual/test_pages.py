"""No link is broken, and no example is set in a way that test_examples.py would not see."""

import pytest
from pages import PAGES, ROOT, UNFENCED, anchors_of, links_of, name_of, prose_of

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


@each_page
def test_links_lead_somewhere(page):
    for link in links_of(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), f"{link}: there is no such file"
        assert not anchor or anchor in anchors_of(target), f"{link}: there is no such heading"


@each_page
def test_all_code_is_fenced(page):
    assert UNFENCED.findall(prose_of(page)) == []


def test_the_readme_lists_every_page():
    pages = {name_of(page) for page in ROOT.glob("docs/*.md")}
    assert pages - set(links_of(ROOT / "README.md")) == set()
