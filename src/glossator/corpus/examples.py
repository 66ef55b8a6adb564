"""The record type of a corpus, and the names of its splits."""

from dataclasses import dataclass

from glossator.java.excerpts import Excerpt
from glossator.java.sites import Tag

#: In order of precedence: of two duplicates, the one in the earlier split is kept.
SPLITS = ("test", "valid", "train")


@dataclass(frozen=True)
class Example:
    """A site's excerpt, with the comment that its author wrote."""

    project: str
    path: str
    line: int
    excerpt: Excerpt
    #: The first sentence, as plain text without the final period.
    summary: str
    tags: tuple[tuple[Tag, str], ...] = ()
