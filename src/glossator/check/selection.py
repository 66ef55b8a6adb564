"""The settings that select findings: `select`, `ignore` and `baseline`."""

from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from glossator.check.baseline import load_baseline
from glossator.check.findings import Rule
from glossator.errors import GlossatorError
from glossator.project.settings import FILE_NAME, Settings


@cache
def select_rules(select: tuple[str, ...] | None, ignore: tuple[str, ...]) -> frozenset[Rule]:
    """Returns the rules that match `select`, or all if that is None, and do not match `ignore`."""
    selected = frozenset(Rule) if select is None else resolve_rule_patterns("select", select)
    return selected - resolve_rule_patterns("ignore", ignore)


def validate_settings(settings: Settings) -> None:
    """Raises `GlossatorError` if `settings` name an unknown rule or an unreadable baseline."""
    try:
        select_rules(settings.select, settings.ignore)
    except GlossatorError as error:
        raise GlossatorError(f"{(settings.directory or Path()) / FILE_NAME}: {error}") from None
    if settings.baseline:
        load_baseline(settings.baseline)


def match_rules(pattern: str) -> frozenset[Rule]:
    """Returns the rules whose id matches `pattern`, in which `*` stands for any text."""
    return frozenset(rule for rule in Rule if fnmatchcase(rule, pattern))


def resolve_rule_patterns(setting: str, patterns: Iterable[str]) -> frozenset[Rule]:
    """Returns the rules that match `patterns`; raises `GlossatorError` if one matches none."""
    rules: frozenset[Rule] = frozenset()
    for pattern in patterns:
        if not (matches := match_rules(pattern)):
            candidates = [rule.value for rule in Rule]
            if match_rules(prefix := f"{pattern.removesuffix('-')}-*"):
                hint = f"did you mean {prefix!r}?"
            elif close_matches := get_close_matches(pattern.lower(), candidates, 1):
                hint = f"did you mean {close_matches[0]!r}?"
            else:
                hint = f"the rules are {', '.join(candidates)}"
            raise GlossatorError(f"unknown rule {pattern!r} in {setting}; {hint}")
        rules |= matches
    return rules
