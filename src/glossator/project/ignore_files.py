"""Evaluates `.gitignore` files where git cannot, such as in an unpacked source archive."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from glossator.project.git import find_repository_root

#: The group in which pathspec captures the slash after a matched parent directory.
_PARENT_GROUP = "ps_d"


@dataclass(frozen=True)
class IgnoreRule:
    """One line of an ignore file, whose pattern is relative to `base_directory`."""

    base_directory: Path
    regex: re.Pattern[str]
    is_negated: bool
    is_directory_only: bool

    def matches(self, path: Path, is_directory: bool) -> bool:
        """Returns whether the pattern matches `path` itself, as opposed to one of its parents."""
        if self.is_directory_only and not is_directory:
            return False
        return bool(self.regex.search(path.relative_to(self.base_directory).as_posix()))


def read_rules(directory: Path, name: str = ".gitignore") -> Iterator[IgnoreRule]:
    """Yields the rules of the ignore file `name` in `directory`, if it exists."""
    if not (directory / name).is_file():
        return
    for line in (directory / name).read_text("utf-8-sig", "surrogateescape").splitlines():
        with suppress(ValueError, re.error):  # Git ignores a malformed line too.
            is_directory_only = line.rstrip().endswith("/")
            text = line.rstrip().removesuffix("/") if is_directory_only else line
            for pattern in GitIgnoreSpec.from_lines([text]).patterns:
                if pattern.regex is not None:
                    regex = pattern.regex.pattern.replace(f"(?:(?P<{_PARENT_GROUP}>/)|$)", "$")
                    regex += "." if text.endswith("/**") and regex.endswith("/") else ""
                    is_negated = not pattern.include
                    yield IgnoreRule(directory, re.compile(regex), is_negated, is_directory_only)


def read_inherited_rules(directory: Path) -> list[IgnoreRule]:
    """Returns the rules from above `directory` in its work tree; none if they ignore it."""
    repository_root = find_repository_root(directory)
    if repository_root is None:
        return []
    rules = list(read_rules(repository_root, ".git/info/exclude"))
    path = repository_root
    for name in directory.relative_to(repository_root).parts:
        rules += read_rules(path)
        path /= name
        if is_ignored(path, True, rules):
            return []
    return rules


def is_ignored(path: Path, is_directory: bool, rules: Sequence[IgnoreRule]) -> bool:
    """Returns whether the last of `rules` that matches `path` ignores it."""
    rule = next((rule for rule in reversed(rules) if rule.matches(path, is_directory)), None)
    return rule is not None and not rule.is_negated
