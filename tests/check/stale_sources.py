"""Runs the staleness rules on the members of one class, before and after a change."""

from glossator.analysis.type_resolver import TypeResolver
from glossator.check.rules import check_file
from glossator.edit.insertions import apply_insertions
from glossator.java.parsing import parse_java
from glossator.project.settings import Settings

SETTINGS = Settings(select=("stale-*", "broken-reference"), ignore=("stale-tag",))


def wrap_members(members):
    return f"import java.util.*;\n\npublic class Tank {{\n{members}\n}}\n"


def check_members(members, old_members=None):
    """Returns the findings of `members`; with `old_members`, those that are new."""
    return check_source(wrap_members(members), old_members and wrap_members(old_members))


def check_source(source, old_source=None):
    file = parse_java(source.encode())
    assert not file.problems
    old_resolver = TypeResolver(parse_java(old_source.encode())) if old_source else None
    return check_file(file, SETTINGS, old_resolver=old_resolver).findings


def apply_repairs(source, findings):
    """Returns `source` with the repair of each of `findings` that has one."""
    repairs = [finding.repair for finding in findings if finding.repair]
    edits = sorted(edit for repair in repairs for edit in repair.replacements)
    return apply_insertions(source.encode(), edits).decode()


def replace_text(text, *pairs):
    """Replaces the first of each two arguments, which must occur in `text`, by the second."""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text
