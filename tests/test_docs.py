"""The manual's links resolve, and its settings page is complete."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

from glossator.presets.preset import Preset
from glossator.project.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("src/**/*.md")]


def read_prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text("utf-8"), flags=re.M | re.S)


def list_anchors(path):
    headings = re.findall(r"^#+ (.+)", read_prose(path), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    broken_links = []
    for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", read_prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and list_anchors(target).count(anchor) != 1):
            broken_links.append(link)
    assert broken_links == []


def test_source_paths_in_papers_page_exist():
    paths = re.findall(r"`(\w+/[\w/]+\.(?:py|toml))`", read_prose(ROOT / "docs/research/papers.md"))
    assert paths
    assert [path for path in paths if not (ROOT / "src/glossator" / path).exists()] == []


@pytest.mark.parametrize("schema", [Settings, Preset])
def test_settings_page_lists_every_setting(schema):
    """`Settings.directory` is the location of the settings file; `add_constructors` is a flag."""
    rows = re.findall(r"^\| (`.+?) \|", read_prose(ROOT / "docs/settings.md"), re.M)
    keys = set(re.findall(r"`(\w+)`", " ".join(rows).replace("-", "_")))
    assert {field.name for field in fields(schema)} - keys <= {"directory", "add_constructors"}
