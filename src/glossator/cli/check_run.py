"""Writes the fixes of one `glossator check` run, counts its results, and prints them."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from glossator.check.files import FileCheckResult
from glossator.check.formats import OutputFormatter
from glossator.check.repairing import FileRepair
from glossator.check.selection import validate_settings
from glossator.check.summary import Gates, Summary
from glossator.cli.console import escape_unprintable, print_message, report_skipped_file
from glossator.cli.output import format_diff
from glossator.errors import Problem, SourceError
from glossator.project.discovery import DiscoveredFile, find_patch_base

type _Results = Iterable[tuple[DiscoveredFile, FileCheckResult]]


class CheckRun:
    """The run that checks `files`, and prints or modifies those in `reported_paths`.

    It raises `GlossatorError` at once if a file's settings name an invalid rule or baseline.
    """

    def __init__(
        self,
        files: Sequence[DiscoveredFile],
        reported_paths: Collection[Path],
        is_threshold_overridden: bool,
    ) -> None:
        self._files, self._reported_paths = files, reported_paths
        self.summary, self.gates = Summary(), Gates(is_threshold_overridden)
        for settings in dict.fromkeys(file.settings for file in files):
            validate_settings(settings)

    def record_results(
        self, files: Iterable[DiscoveredFile], results: Iterable[FileCheckResult], write: bool
    ) -> _Results:
        """Counts the `results` of `files`, and yields those to print.

        With `write`, a repaired file is written, and its result is that of the new content.
        """
        for result, file in zip(results, files, strict=True):
            is_reported = file.path in self._reported_paths
            if write and is_reported and result.repair:
                result = self._write_repair(result, result.repair)
            self.summary.add(result)
            self.gates.add(file.settings, result)
            if is_reported:
                yield file, result
                if result.skipped:
                    report_skipped_file(result.path, result.skipped)
                for problem in result.problems:
                    print_message(problem.at(result.path))

    def print_findings(self, results: _Results, formatter: OutputFormatter) -> None:
        """Prints the findings in `results`, and then the coverage."""
        _print_lines(formatter.format_header())
        for _, result in results:
            _print_lines(formatter.format_file(result))
        _print_lines(formatter.format_footer(self.summary))
        if notice := getattr(formatter, "truncation_notice", None):
            print_message(f"Warning: {notice}.")

    def print_diff(self, results: _Results) -> None:
        """Prints the fixes in `results` as a patch."""
        for name, repair in self._iterate_named_repairs(results):
            diff = format_diff(repair.build_diff(name), repair.source.encoding, sys.stdout)
            sys.stdout.buffer.write(diff)
            sys.stdout.flush()

    def print_page(self, results: _Results) -> None:
        """Prints the review page of the fixes in `results`."""
        from glossator.review.page import render_fix_page

        sys.stdout.buffer.writelines(render_fix_page(self._iterate_named_repairs(results)))

    def _iterate_named_repairs(self, results: _Results) -> Iterator[tuple[str, FileRepair]]:
        patch_base = find_patch_base(self._files)
        if patch_base != Path.cwd():
            print_message(f"The patch's paths are relative to {patch_base}; apply it there.")
        for file, result in results:
            if result.repair:
                yield file.real_path.relative_to(patch_base).as_posix(), result.repair

    def _write_repair(self, result: FileCheckResult, repair: FileRepair) -> FileCheckResult:
        try:
            repair.write(result.path)
        except (OSError, SourceError) as error:
            return replace(result, problems=(*result.problems, Problem.from_error(error)))
        for finding in repair.findings:
            assert finding.repair
            location = f"{result.path}:{finding.start.line}"
            print_message(f"{location}: fixed: {finding.repair.title} [{finding.rule}]")
        self.summary.fixed_count += len(repair.findings)
        return replace(result, report=repair.report)


def _print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{escape_unprintable(line)}\n" for line in lines)
    sys.stdout.flush()
