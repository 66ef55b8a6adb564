"""Formats findings and coverage as lines of text or JSON."""

import json
from collections.abc import Iterator
from typing import Protocol

from glossator.check.files import FileCheckResult
from glossator.check.summary import Summary


class OutputFormatter(Protocol):
    """Produces a run's output lines: the header, then each file, then the footer."""

    def format_header(self) -> Iterator[str]: ...

    def format_file(self, result: FileCheckResult) -> Iterator[str]: ...

    def format_footer(self, summary: Summary) -> Iterator[str]: ...


class TextFormatter:
    """`path:line: message`, then a table of the packages."""

    def format_header(self) -> Iterator[str]:
        return iter(())

    def format_file(self, result: FileCheckResult) -> Iterator[str]:
        for finding in result.report.findings:
            yield f"{result.path}:{finding.start.line}: {finding.message} [{finding.rule}]"

    def format_footer(self, summary: Summary) -> Iterator[str]:
        if not summary.packages:
            return
        rows = [
            (name or "(unnamed)", coverage) for name, coverage in sorted(summary.packages.items())
        ]
        rows.append(("(total)", summary.total))
        width = max(len(name) for name, _ in rows)
        if summary.findings:
            yield ""
        yield f"{'package':{width}}  declarations  documented  complete  coverage"
        for name, coverage in rows:
            yield (
                f"{name:{width}}  {coverage.declarations:12,}  {coverage.documented:10,}"
                f"  {coverage.complete:8,}  {coverage!s:>8}"
            )


class JsonFormatter:
    """An object for each finding, then one for each package and one for the total."""

    def format_header(self) -> Iterator[str]:
        return iter(())

    def format_file(self, result: FileCheckResult) -> Iterator[str]:
        for finding in result.report.findings:
            record = {
                "record": "finding",
                "path": str(result.path),
                "line": finding.line,
                "end_line": finding.end_line,
                "kind": finding.kind,
                "name": finding.name,
                "rule": finding.rule,
                "message": finding.message,
                "range": {"start": finding.start._asdict(), "end": finding.end._asdict()},
                "symbol": finding.key.symbol,
                "fix": finding.repair and finding.repair.title,
            }
            yield json.dumps(record)

    def format_footer(self, summary: Summary) -> Iterator[str]:
        return (
            json.dumps({"record": "coverage", **record})
            for record in summary.build_coverage_records()
        )
