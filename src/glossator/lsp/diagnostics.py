"""Converts the findings of `check` to LSP diagnostics."""

from lsprotocol import types

from glossator.check.findings import Finding
from glossator.errors import Problem
from glossator.lsp.buffers import Buffer
from glossator.lsp.projects import Project

DIAGNOSTIC_SOURCE = "glossator"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


def compute_diagnostics(buffer: Buffer, project: Project) -> list[types.Diagnostic]:
    """Returns the findings in the code that parses, and a hint for each part that does not."""
    if project.is_excluded:
        return []
    analysis = buffer.analyze_text(project)
    report = analysis.check_document(project.settings)
    extent = "here" if analysis.file else "in this file"
    return [
        *(_convert_finding(buffer, finding) for finding in report.findings),
        *(_convert_finding(buffer, finding, is_known=True) for finding in report.known_findings),
        *(_convert_problem(buffer, problem, extent) for problem in analysis.problems),
    ]


def _convert_finding(buffer: Buffer, finding: Finding, is_known: bool = False) -> types.Diagnostic:
    """Converts `finding`; to a hint if it `is_known` from the baseline."""
    return types.Diagnostic(
        types.Range(buffer.convert_position(finding.start), buffer.convert_position(finding.end)),
        message=finding.message,
        severity=types.DiagnosticSeverity.Hint if is_known else _SEVERITIES[finding.rule.level],
        code=finding.rule.value,
        source=DIAGNOSTIC_SOURCE,
    )


def _convert_problem(buffer: Buffer, problem: Problem, extent: str) -> types.Diagnostic:
    """Converts `problem` to a hint, because the editor's Java support reports the error itself."""
    # The text after a semicolon applies only to the command line: its flags and skipped files.
    cause = problem.cause.partition("; ")[0]
    return types.Diagnostic(
        buffer.get_line_range(problem.line or 1),
        message=f"Javadoc is not checked {extent}: {cause}",
        severity=types.DiagnosticSeverity.Hint,
        code="unchecked",
        source=DIAGNOSTIC_SOURCE,
    )
