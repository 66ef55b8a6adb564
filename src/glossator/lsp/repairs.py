"""The quick fixes that apply the repairs of `check`. They need no model."""

from collections.abc import Iterator

from lsprotocol import types

from glossator.check.findings import FileReport, Finding
from glossator.edit.insertions import sort_insertions
from glossator.edit.repair_verification import verify_repairs
from glossator.java.parsing import get_first_line
from glossator.java.sites import Kind
from glossator.lsp.buffers import Buffer
from glossator.lsp.code_actions import ActionType, CodeActionCandidate
from glossator.lsp.document_analysis import DocumentAnalysis
from glossator.lsp.documents import StaleActionError
from glossator.lsp.projects import Project
from glossator.project.settings import Settings


def find_repair_candidates(
    analysis: DocumentAnalysis, settings: Settings, selection: types.Range
) -> list[CodeActionCandidate]:
    """Returns an action for each repairable finding whose comment or code `selection` touches."""
    first_line, last_line = sorted((selection.start.line + 1, selection.end.line + 1))
    candidates = []
    for candidate, finding in _iterate_repairs(analysis.check_document(settings)):
        assert analysis.file and finding.repair
        offset = finding.repair.replacements[0].offset
        comment = analysis.file.root.descendant_for_byte_range(offset, offset + 1)
        comment_start = finding.start.line
        if comment and comment.type == "block_comment":
            comment_start = get_first_line(comment)
        code_end = finding.line if finding.kind == Kind.TYPE else finding.end_line
        first, last = min(comment_start, finding.line), max(finding.end.line, code_end)
        if first <= last_line and first_line <= last:
            candidates.append(candidate)
    return candidates


def build_repair_edit(
    buffer: Buffer, project: Project, candidate: CodeActionCandidate, versioned: bool
) -> types.WorkspaceEdit | None:
    """Returns the edit of `candidate`; raises `SourceError` if it fails the safety check."""
    analysis = buffer.analyze_text(project)
    finding = dict(_iterate_repairs(analysis.check_document(project.settings))).get(candidate)
    if not (finding and finding.repair):
        raise StaleActionError
    splices = verify_repairs(analysis.source, sort_insertions(finding.repair.replacements))
    return buffer.build_workspace_edit(analysis.source.data, splices, versioned)


def _iterate_repairs(report: FileReport) -> Iterator[tuple[CodeActionCandidate, Finding]]:
    for finding in (*report.findings, *report.known_findings):
        if finding.repair:
            title, (line, column) = finding.repair.title, finding.start
            yield (
                CodeActionCandidate(ActionType.REPAIR, title, line, line, column, finding.rule),
                finding,
            )
