"""The result types of `annotate` and `explain`."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from glossator.edit.diffs import build_unified_diff
from glossator.edit.file_writer import replace_source
from glossator.edit.insertions import Splice, apply_insertions, sort_insertions
from glossator.encoding.encoder_inputs import Exemplar
from glossator.errors import Problem
from glossator.java.sites import Kind, Tag
from glossator.project.source_file import DecodedSource

if TYPE_CHECKING:
    from glossator.backends.protocol import Attention, CandidateSource
    from glossator.check.findings import Finding


class Action(StrEnum):
    """What a comment's edit does to the file. Only `--doclint` has the last three."""

    ADD = "add"
    COMPLETE = "complete"
    #: Replaces a comment that javadoc does not show.
    PROMOTE = "promote"
    #: Adds a comment, and moves its declaration to a line of its own.
    SPLIT_LINE = "split-line"
    ADD_CONSTRUCTOR = "add-constructor"


@dataclass(frozen=True)
class Comment:
    """A comment for the code on `line` to `end_line`, counted from 1 before any edit."""

    line: int
    end_line: int
    kind: Kind
    name: str
    #: One plain sentence.
    summary: str
    #: None if `source` is `llm`, whose texts have no calibrated confidence.
    confidence: float | None
    #: The comment as written, indented, with its lines joined by LF.
    text: str
    #: What produced the summary or, for a completion, the added texts.
    source: CandidateSource = field(default="model", kw_only=True)
    #: Whether it states a fact, or words of the authors, that the name and the signature lack.
    informative: bool = field(default=False, kw_only=True)
    action: Action = field(default=Action.ADD, kw_only=True)
    #: The insertions into the original bytes that write it, independently of other comments.
    insertions: tuple[Splice, ...] = field(default=(), repr=False)
    #: The tags that `text` adds to an existing comment; empty for a new comment.
    added_tags: tuple[Tag, ...] = field(default=(), repr=False)
    #: The plain texts that `text` adds to the description or the tags of an existing comment.
    added_sentences: tuple[str, ...] = field(default=(), repr=False)

    @property
    def is_completion(self) -> bool:
        """Whether it extends an existing comment."""
        return self.action is Action.COMPLETE

    def to_record(self, path: object) -> dict[str, Any]:
        """Returns the JSON object of the comment: `path`, then each field that `repr` shows."""
        names = (item.name for item in fields(self) if item.repr)
        return {"path": str(path), **{name: getattr(self, name) for name in names}}


def format_confidence(confidence: float) -> str:
    """Truncates to two decimals. Rounded, 0.917 would appear to reach a threshold of 0.92."""
    return f"{confidence:.4f}"[:-2]


class Position(NamedTuple):
    """A position in source, counted from 1. A tab is one column."""

    line: int
    column: int


@dataclass(frozen=True)
class Detail:
    """The code and the attention weights that the explanation page shows."""

    #: The source text of the declaration, or of the member around the snippet, from `line` on.
    code: str
    line: int
    attention: Attention
    #: The column at which `code` starts.
    column: int = 1


@dataclass(frozen=True)
class Explanation:
    """The comment that `annotate` writes at a site, or else the best one below `threshold`."""

    #: For a snippet with no valid candidate, its `summary` and `text` are empty.
    comment: Comment
    #: The minimum confidence at which `annotate` writes this kind; None if it is disabled.
    threshold: float | None
    #: The lines outside a snippet that its context expansion includes.
    context_lines: tuple[int, ...]
    #: The next best summaries, each with its confidence.
    alternatives: tuple[tuple[str, float], ...]
    #: The documented declaration whose comment was adapted.
    exemplar: Exemplar | None
    #: None unless `detailed` was passed, since it needs a second run of the model.
    detail: Detail | None = None
    #: The first token that the model did not read; None if the input was not truncated.
    truncated_at: Position | None = None

    @property
    def source(self) -> CandidateSource:
        """The source of `comment`."""
        return self.comment.source


@dataclass(frozen=True)
class Annotation:
    """The comments for one source text. They have passed the safety check."""

    source: DecodedSource = field(default=DecodedSource(b"", "utf-8", b""), repr=False)
    comments: tuple[Comment, ...] = ()
    #: The number of sites without a comment because no text reached the minimum confidence.
    held_back: int = 0
    #: The number of sites without a comment because they do not start their line.
    crowded: int = 0
    #: The reason that the whole file was skipped, or None.
    skipped: str | None = None
    problems: tuple[Problem, ...] = ()
    #: With `doclint`, what javadoc still reports. The positions are those in `content`.
    remaining: tuple[Finding, ...] = ()

    @cached_property
    def insertions(self) -> tuple[Splice, ...]:
        """The insertions of all the comments, sorted by offset."""
        return sort_insertions(item for comment in self.comments for item in comment.insertions)

    @cached_property
    def content(self) -> bytes:
        """The annotated source, in its own encoding."""
        return apply_insertions(self.source.raw, self.insertions)

    @property
    def text(self) -> str:
        """The annotated source."""
        return self.content.decode(self.source.encoding, "surrogateescape")

    def diff(self, name: str) -> bytes:
        """Returns a patch for `git apply`, in which the file is called `name`."""
        return build_unified_diff(name, self.source.raw, self.insertions)


@dataclass(frozen=True)
class FileAnnotation:
    """The annotation of a file. Nothing changes on disk until `write` is called."""

    path: Path
    annotation: Annotation
    #: The file's name in a patch.
    name: str = ""

    def diff(self) -> bytes:
        """Returns a patch for `git apply`."""
        return self.annotation.diff(self.name)

    def write(self) -> None:
        """Replaces the file atomically; raises `SourceError` if it changed since it was read."""
        if self.annotation.insertions:
            replace_source(self.path, self.annotation.source.raw, self.annotation.content)
