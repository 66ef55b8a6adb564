"""The code actions that apply at a position, their execution, and their result messages."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]

from glossator.analysis.project_index import ProjectIndex
from glossator.annotate.results import Annotation, format_confidence
from glossator.check.findings import Rule
from glossator.generation.scheduler import GenerationScheduler
from glossator.java.sites import Site
from glossator.lsp.diagnostics import DIAGNOSTIC_SOURCE
from glossator.lsp.document_analysis import DocumentAnalysis
from glossator.project.options import Options


class ActionType(StrEnum):
    """The target of an action."""

    HEADER = "header"
    HEADERS = "headers"
    SNIPPET = "snippet"
    TAGS = "tags"
    FILE = "file"
    REPAIR = "repair"


CODE_ACTION_KINDS = {
    ActionType.HEADER: "quickfix",
    ActionType.TAGS: "quickfix",
    ActionType.REPAIR: "quickfix",
    ActionType.HEADERS: "refactor.rewrite",
    ActionType.SNIPPET: "refactor.rewrite",
    ActionType.FILE: "source.document",
}
#: The rule whose finding an action fixes.
_FIXED_RULES = {ActionType.HEADER: Rule.MISSING_COMMENT, ActionType.TAGS: Rule.MISSING_TAG}


class CodeActionCandidate(NamedTuple):
    """An action on the one-based lines `first_line` to `last_line`."""

    action_type: ActionType
    title: str
    first_line: int = 0
    last_line: int = 0
    #: For a repair, these identify the finding among those of `first_line`.
    column: int = 0
    rule: str | None = None

    @property
    def is_single_site(self) -> bool:
        """Whether the action runs the model on one site only."""
        return self.action_type not in (ActionType.HEADERS, ActionType.FILE)

    def matches_kinds(self, kinds: Sequence[str] | None) -> bool:
        """Whether the action's kind is one of the requested `kinds`, or a subkind of one."""
        dotted_kind = f"{CODE_ACTION_KINDS[self.action_type]}."
        return not kinds or any(not kind or dotted_kind.startswith(f"{kind}.") for kind in kinds)

    def fixes_diagnostic(self, diagnostic: types.Diagnostic) -> bool:
        """Whether the action fixes `diagnostic`."""
        return (
            diagnostic.source == DIAGNOSTIC_SOURCE
            and diagnostic.code == _FIXED_RULES.get(self.action_type, self.rule)
            and self.first_line <= diagnostic.range.start.line + 1 <= self.last_line
        )


def find_action_candidates(
    analysis: DocumentAnalysis, selection: types.Range
) -> list[CodeActionCandidate]:
    """Returns the actions for `selection`, narrowest first, without running the model."""
    if analysis.file is None:
        return []
    start, end = sorted((selection.start, selection.end))
    # A selection of whole lines ends at the start of the next one.
    first_line, last_line = start.line + 1, max(end.line + (end.character > 0), start.line + 1)
    candidates = []
    if start != end and analysis.find_snippet_site(first_line, last_line):
        title = "Comment the selected statements"
        candidates.append(CodeActionCandidate(ActionType.SNIPPET, title, first_line, last_line))
    selected_sites = analysis.find_undocumented_sites_in_range(first_line, last_line)
    if len(selected_sites) > 1:
        title = f"Document the {len(selected_sites)} selected declarations"
        candidates.append(CodeActionCandidate(ActionType.HEADERS, title, first_line, last_line))
    elif (
        site := selected_sites[0] if selected_sites else analysis.find_undocumented_site(first_line)
    ):
        title = f"Document {site.kind} {site.name}"
        candidates.append(CodeActionCandidate(ActionType.HEADER, title, site.line, site.end_line))
    if site := analysis.find_incomplete_site(first_line):
        title = f"Add the missing tags of {site.kind} {site.name}"
        candidates.append(CodeActionCandidate(ActionType.TAGS, title, site.line, site.end_line))
    return [*candidates, CodeActionCandidate(ActionType.FILE, "Document this file")]


def prepare_action(
    candidate: CodeActionCandidate, analysis: DocumentAnalysis, index: ProjectIndex | None = None
) -> Callable[[GenerationScheduler, Options], Annotation]:
    """Selects the sites of `candidate`, and returns the function that generates their comments.

    That function raises `SourceError` if the comments fail the safety check.
    """
    if candidate.action_type == ActionType.FILE:
        return partial(analysis.annotate_document, index=index)
    return partial(analysis.annotate_sites, _select_sites(candidate, analysis), index=index)


def describe_confidence(annotation: Annotation) -> str:
    """Returns the confidence range of the comments of `annotation`, as a phrase.

    The text of an LLM has no confidence.
    """
    confidences = [item.confidence for item in annotation.comments if item.confidence is not None]
    if not confidences:
        return "the LLM"
    low, high = format_confidence(min(confidences)), format_confidence(max(confidences))
    phrase = f"confidence {low}" if low == high else f"confidence {low} to {high}"
    return phrase if len(confidences) == len(annotation.comments) else f"the LLM, or with {phrase}"


def describe_result(candidate: CodeActionCandidate, annotation: Annotation) -> str:
    """Returns the message that tells the user what `candidate` wrote."""
    comment_count, held_back_count = len(annotation.comments), annotation.held_back
    if candidate.action_type == ActionType.TAGS:
        tag_count = sum(len(comment.added_tags) for comment in annotation.comments)
        message = f"Added {tag_count} tag{'s' * (tag_count > 1)}."
        return message if tag_count else "Added no tag: javadoc would not see one in this comment."
    prefix = "Wrote no comment"
    if comment_count:
        noun = "comment" if comment_count == 1 else "comments"
        prefix = f"Wrote {comment_count} {noun} with {describe_confidence(annotation)}"
    if not held_back_count:
        return f"{prefix}." if comment_count else f"{prefix}: nothing here needs one."
    if candidate.action_type == ActionType.SNIPPET:
        return f"{prefix}: the model has no usable text for these statements."
    if candidate.action_type == ActionType.FILE:
        return (
            f"{prefix}; held back {held_back_count} for low confidence. "
            "Select a declaration to document it at any confidence."
        )
    return f"{prefix}; held back {held_back_count} that would read as a directive or a license."


def _select_sites(candidate: CodeActionCandidate, analysis: DocumentAnalysis) -> list[Site]:
    if candidate.action_type == ActionType.HEADERS:
        return analysis.find_undocumented_sites_in_range(candidate.first_line, candidate.last_line)
    if candidate.action_type == ActionType.SNIPPET:
        site = analysis.find_snippet_site(candidate.first_line, candidate.last_line)
    elif candidate.action_type == ActionType.TAGS:
        site = analysis.find_incomplete_site(candidate.first_line)
    else:
        site = analysis.find_undocumented_site(candidate.first_line)
    return [site] if site else []


class ClientCapabilities(NamedTuple):
    """The optional parts of the protocol that the client supports."""

    accepts_literals: bool
    resolves_edits: bool
    resolves_commands: bool
    applies_edits: bool
    checks_versions: bool

    @classmethod
    def from_capabilities(cls, capabilities: types.ClientCapabilities) -> ClientCapabilities:
        """Reads `capabilities`, any level of which may be absent."""
        actions = get_capability(capabilities, "text_document.code_action")
        # A resolve request identifies its action by `data`, which the client must preserve.
        has_data = get_capability(actions, "data_support")
        properties = (has_data and get_capability(actions, "resolve_support.properties")) or ()
        return cls(
            accepts_literals=bool(get_capability(actions, "code_action_literal_support")),
            resolves_edits="edit" in properties,
            resolves_commands="command" in properties,
            applies_edits=bool(get_capability(capabilities, "workspace.apply_edit")),
            checks_versions=bool(
                get_capability(capabilities, "workspace.workspace_edit.document_changes")
            ),
        )
