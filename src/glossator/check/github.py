"""Formats findings as workflow commands, which GitHub Actions shows as annotations."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from glossator.check.files import FileCheckResult
from glossator.check.summary import Summary
from glossator.project.git import find_repository_root

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


class GitHubFormatter:
    """A command for each finding and each problem. Paths are relative to the repository root."""

    def __init__(self) -> None:
        self._root = find_repository_root(Path.cwd()) or Path.cwd()

    def format_header(self) -> Iterator[str]:
        return iter(())

    def format_file(self, result: FileCheckResult) -> Iterator[str]:
        path = Path(os.path.realpath(result.path))
        name = (
            path.relative_to(self._root) if path.is_relative_to(self._root) else path
        ).as_posix()
        for finding in result.report.findings:
            start, end = finding.start, finding.end
            properties = {"file": name, "line": start.line, "endLine": end.line}
            if start.line == end.line:  # GitHub allows no columns in a range of several lines.
                properties |= {"col": start.column, "endColumn": end.column}
            properties["title"] = f"Glossator ({finding.rule})"
            # The job's log shows only the message, so it has the location too.
            message = f"{name}:{start.line}: {finding.message} [{finding.rule}]"
            yield _format_command(finding.rule.level, properties, message)
        for problem in result.problems:
            properties = {"file": name, "line": problem.line or 1, "title": "Glossator"}
            yield _format_command("error", properties, problem.at(name))

    def format_footer(self, summary: Summary) -> Iterator[str]:
        return iter(())


def _format_command(level: str, properties: Mapping[str, object], message: str) -> str:
    pairs = (f"{key}={str(item).translate(_PROPERTY_ESCAPES)}" for key, item in properties.items())
    return f"::{level} {','.join(pairs)}::{message.translate(_MESSAGE_ESCAPES)}"
