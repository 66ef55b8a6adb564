"""Finds the lines and sites that have changed since a git revision."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from glossator.errors import GlossatorError, SourceError
from glossator.java.comments import get_comments_above
from glossator.java.doc_tags import find_doc_nodes
from glossator.java.parsing import get_first_line, get_last_line, read_source
from glossator.java.sites import Kind, Site
from glossator.project.base_version import BaseCommit
from glossator.project.discovery import DiscoveredFile, SkipCallback
from glossator.project.git import find_repository_root
from glossator.project.git_diff import FileChange, LineSpans, find_base_commit, read_changes

#: Git and Java count lines differently in UTF-16, and where a bare CR ends one.
_OTHER_LINE_ENDS = re.compile(rb"\x00|\r(?!\n)")


@dataclass(frozen=True)
class ChangedLines:
    """The changed lines in the current version of a file. It is falsy if there are none."""

    spans: LineSpans = ()
    #: The commit that the file was compared with; None without `--since`.
    base: BaseCommit | None = field(default=None, compare=False)
    #: The file's name in `base`; None if it is new.
    old_name: str | None = field(default=None, compare=False)

    def __bool__(self) -> bool:
        return bool(self.spans)

    def overlaps_range(self, first: int, last: int) -> bool:
        """Returns whether a line from `first` to `last` changed, or one between was deleted."""
        index = bisect_left(self.spans, float(first), key=lambda span: span[1])
        return index < len(self.spans) and self.spans[index][0] <= last

    def includes_site(self, site: Site) -> bool:
        """Returns whether `site` or its comment has changed.

        For a type, its members do not count; for a snippet, all of the member around it does.
        """
        if self == ALL_LINES:
            return True
        if site.kind is Kind.SNIPPET:
            return self.overlaps_range(get_first_line(site.member), get_last_line(site.member))
        first = min(
            map(get_first_line, (site.nodes[0], *get_comments_above(site), *find_doc_nodes(site)))
        )
        return self.overlaps_range(first, site.last_own_line)


ALL_LINES = ChangedLines(((1, float("inf")),))


class ChangeDetector:
    """Compares files with git revisions, with one diff for each repository and base commit."""

    def __init__(self) -> None:
        self._find_repository_root = cache(find_repository_root)
        self._resolve_path = cache(Path.resolve)
        self._find_base_commit = cache(find_base_commit)
        self._read_changes = cache(read_changes)

    def get_changed_lines(self, file: DiscoveredFile, revision: str) -> ChangedLines:
        """Returns the lines changed since `revision`; all of them in a new or ignored file."""
        repository_root = self._find_repository_root(file.real_path.parent)
        if repository_root is None:
            raise GlossatorError(f"--since needs a git repository, and {file.path} is not in one")
        real_root = self._resolve_path(file.root)
        # All directories of one repository are equivalent, so git is asked once for them.
        named_directory = self._find_repository_root(real_root) or real_root
        commit = self._find_base_commit(repository_root, revision, named_directory)
        if commit is None:
            return ALL_LINES
        base, changes = self._read_changes(repository_root, commit)
        name = file.real_path.relative_to(repository_root).as_posix()
        spans, old_name = changes.get(name, FileChange(ALL_LINES.spans))
        with suppress(OSError, SourceError):  # The caller reads the file and reports these.
            if not (spans and _OTHER_LINE_ENDS.search(read_source(file.real_path))):
                return ChangedLines(spans, base, old_name)
        return ChangedLines(ALL_LINES.spans, base, old_name)


def select_changed_files(
    files: Iterable[DiscoveredFile],
    on_skip: SkipCallback | None = None,
    extend: Callable[[DiscoveredFile, ChangedLines], ChangedLines] = lambda _, lines: lines,
) -> Iterator[tuple[DiscoveredFile, ChangedLines]]:
    """Yields each file that changed since the revision in its settings, with its changed lines.

    A file whose settings name no revision is yielded with `ALL_LINES`. `extend` can
    replace the lines of any other file, changed or not.
    """
    detector = ChangeDetector()
    for file in files:
        revision = file.settings.since
        # A file that cannot be read is reported, changed or not.
        if revision is None or file.skipped or not file.path.is_file():
            yield file, ALL_LINES
        elif changed_lines := extend(file, detector.get_changed_lines(file, revision)):
            yield file, changed_lines
        elif on_skip:
            on_skip(file.path, f"unchanged since {revision}")
