"""The README and the docs: their settings examples load, and their links lead somewhere."""

import re
from pathlib import Path
from textwrap import dedent

import pytest

from inspector.config import load_settings

ROOT = Path(__file__).parent.parent
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", *DOCS]
FENCED_TOML = re.compile(r"^ *```toml\n(.*?)^ *```", re.M | re.S)
INDENTED_TOML = re.compile(r"(?<=\n\n)( {4}\[[a-z_.]+\]\n(?: {4}.*\n|\n)*)")
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)
LINK = re.compile(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)')

EXAMPLES = [
    pytest.param(dedent(text), id=page.name)
    for page in PAGES
    for pattern in (FENCED_TOML, INDENTED_TOML)
    for text in pattern.findall(page.read_text())
]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_settings_example_loads(tmp_path, example):
    (path := tmp_path / "example.toml").write_text(example)
    assert load_settings(path).model_fields_set


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for link in LINK.findall(CODE.sub("", page.read_text())):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in DOCS if f"| [docs/{page.name}]" not in readme] == []
