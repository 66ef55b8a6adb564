"""Finds the site at a line or at a range of lines."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache

from glossator.errors import SourceError
from glossator.java import snippets
from glossator.java.declarations import KIND_BY_NODE_TYPE, build_declaration_site, find_members
from glossator.java.parsing import JavaFile, find_descendants, get_first_line, get_last_line
from glossator.java.sites import Kind, Site
from glossator.java.snippets import Statement

_STATEMENT_KINDS = (
    "assert break continue do enhanced_for expression for if return synchronized throw try "
    "try_with_resources while yield"
)
_STATEMENT_NODE_TYPES = frozenset(f"{kind}_statement" for kind in _STATEMENT_KINDS.split())

#: Receives a block and one result of `split_at_comments`. Returns the statements that the comment
#: above that result describes.
ScopeFunction = Callable[[JavaFile, list[Statement], list[Statement]], list[Statement]]


def find_scope_by_blank_line(
    file: JavaFile, block: list[Statement], statements: list[Statement]
) -> list[Statement]:
    """A `ScopeFunction` that needs no model: the scope ends at the first blank line."""
    return snippets.split_at_blank_lines(statements)[0]


class SiteLocator:
    """Indexes the members of one file, for repeated lookups by line."""

    def __init__(self, file: JavaFile, scope: ScopeFunction = find_scope_by_blank_line) -> None:
        self._file = file
        self._scope = scope
        self._header_by_line: dict[int, Site] = {}
        self._members: list[Site] = []
        for site in find_members(file):
            if site.kind is not Kind.TYPE:
                self._members.append(site)
            if site.name:
                # If a type and its member share a line, the line selects the member.
                for line in _get_header_lines(site):
                    if (
                        line not in self._header_by_line
                        or self._header_by_line[line].kind is Kind.TYPE
                    ):
                        self._header_by_line[line] = site

    def find_site(self, first: int, last: int | None = None) -> Site:
        """Returns the site on the lines `first` to `last`; raises `SourceError` if there is none.

        Without `last`, that is the site that starts at `first`, or that a comment there describes.
        """
        if (
            site := self._find_site_at_line(first)
            if last is None
            else self._find_site_in_range(first, last)
        ):
            return site
        for problem in self._file.problems:
            if problem.line and self._is_in_unparsed_region(first, problem.line):
                raise SourceError(problem.cause.partition("; only")[0], problem.line)
        if last is None:
            raise SourceError("no declaration or statement starts on this line", first)
        raise SourceError(f"no whole statement lies on lines {first} to {last}", first)

    def _find_site_at_line(self, line: int) -> Site | None:
        if line in self._header_by_line:
            return self._header_by_line[line]
        if not (member := self._find_member_at(line)):
            return None
        for site in _find_local_declarations(member):
            if line in _get_header_lines(site) and self._file.starts_line(site.member):
                return site
        for block in _get_blocks(member):
            for run in snippets.split_at_comments(block):
                if any(
                    get_first_line(item)
                    <= line
                    <= get_last_line(item)
                    < get_first_line(run[0].node)
                    for item in run[0].comments
                ):
                    return snippets.build_snippet_site(member, self._scope(self._file, block, run))
                if statement := next(
                    (item for item in run if get_first_line(item.node) == line), None
                ):
                    return snippets.build_snippet_site(member, [statement])
        return _find_enclosing_statement(member, line, member.end_line)

    def _find_site_in_range(self, first: int, last: int) -> Site | None:
        header = self._header_by_line.get(first)
        if header and header.end_line == last:
            return header
        member = self._find_member_at(first)
        if member is None or last > member.end_line:
            return None
        runs = [
            run
            for block in _get_blocks(member)
            if (run := snippets.select_statements_in_range(block, first, last))
        ]
        if not runs:
            return _find_enclosing_statement(member, first, last)
        return snippets.build_snippet_site(
            member, min(runs, key=lambda run: run[0].node.start_byte)
        )

    def _find_member_at(self, line: int) -> Site | None:
        index = bisect_right(self._members, line, key=lambda site: site.line) - 1
        return (
            self._members[index] if index >= 0 and line <= self._members[index].end_line else None
        )

    def _is_in_unparsed_region(self, line: int, error_line: int) -> bool:
        """Whether no parsed declaration starts between `line` and `error_line`."""
        if line > get_last_line(self._file.root):
            return False
        low, high = sorted((line, error_line))
        return not self._find_member_at(line) and not any(
            low <= start <= high for start in self._header_by_line
        )


def _get_header_lines(site: Site) -> range:
    """Returns the lines from the first comment of `site` to its name."""
    name = site.member.child_by_field_name("name") or site.member.child_by_field_name("declarator")
    start = min([site.line, *map(get_first_line, site.comments)])
    return range(start, get_first_line(name or site.member) + 1)


@lru_cache(maxsize=4)
def _get_blocks(member: Site) -> list[list[Statement]]:
    return list(snippets.find_blocks(member))


def _find_enclosing_statement(member: Site, first: int, last: int) -> Site | None:
    """For a statement outside any block, as after `else` or `->`, returns the enclosing one."""
    nodes = find_descendants(member.file, member.member, _STATEMENT_NODE_TYPES)
    starts = [
        node.start_byte
        for node in nodes
        if get_first_line(node) == first and get_last_line(node) <= last
    ]
    if not starts:
        return None
    start = min(starts)
    enclosing = [
        statement
        for block in _get_blocks(member)
        for statement in block
        if statement.node.start_byte <= start < statement.node.end_byte
    ]
    return snippets.build_snippet_site(member, enclosing[-1:]) if enclosing else None


def _find_local_declarations(member: Site) -> Iterator[Site]:
    """Yields the declarations in the local and anonymous classes of `member`."""
    for node in find_descendants(member.file, member.member, KIND_BY_NODE_TYPE):
        if node != member.member:
            yield build_declaration_site(member.file, node, (), None)
