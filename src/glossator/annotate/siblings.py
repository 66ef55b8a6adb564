"""Treats the constants of an enum alike: all of them get a comment, or none does."""

from collections.abc import Iterable, Iterator, Sequence

from glossator.annotate.results import Comment
from glossator.java.sites import Site


def omit_partial_enums(
    entries: Sequence[tuple[Site, Comment]], undocumented: Iterable[Site]
) -> Iterator[tuple[Site, Comment]]:
    """Yields `entries` without the constants of an enum that has another one left `undocumented`.

    `undocumented` includes the sites of `entries`.
    """
    commented = {site.member for site, _ in entries}
    partial_enums = {
        site.member.parent
        for site in undocumented
        if site.member.type == "enum_constant" and site.member not in commented
    }
    for site, comment in entries:
        if site.member.type != "enum_constant" or site.member.parent not in partial_enums:
            yield site, comment
