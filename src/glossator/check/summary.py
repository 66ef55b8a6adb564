"""The totals of a run, and whether it passes."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from glossator.check.files import FileCheckResult
from glossator.check.findings import Coverage, Rule
from glossator.project.settings import Settings

type _GateKey = tuple[Path | None, float | None]


@dataclass
class Summary:
    """The running totals of the checked files."""

    file_count: int = 0
    skipped_count: int = 0
    problem_count: int = 0
    fixed_count: int = 0
    #: The number of `findings` that have a repair.
    fixable_count: int = 0
    #: The number of findings that are in a baseline or at the base commit, and not in `findings`.
    known_count: int = 0
    #: False while every file was skipped or unreadable.
    has_checked_file: bool = False
    findings: Counter[Rule] = field(default_factory=Counter)
    packages: defaultdict[str, Coverage] = field(default_factory=lambda: defaultdict(Coverage))

    def add(self, result: FileCheckResult) -> None:
        """Adds the counts of one file's `result`."""
        self.file_count += not result.skipped
        self.skipped_count += bool(result.skipped)
        self.problem_count += len(result.problems)
        self.has_checked_file |= bool(result.report.coverage.declarations) or not (
            result.skipped or result.problems
        )
        self.findings.update(finding.rule for finding in result.report.findings)
        self.fixable_count += sum(bool(finding.repair) for finding in result.report.findings)
        self.known_count += len(result.report.known_findings)
        if result.report.coverage.declarations:
            self.packages[result.report.package] += result.report.coverage

    @property
    def total(self) -> Coverage:
        """The coverage of all packages together."""
        return sum(self.packages.values(), Coverage())

    def is_failing(self, fail_under: float | None) -> bool:
        """Whether there is a finding that counts, or coverage is below `fail_under`.

        A threshold above 0 leaves only the misleading findings to count, and 0 leaves none.
        """
        if fail_under is None:
            return bool(self.findings)
        is_misleading = any(rule.is_misleading for rule in self.findings)
        return fail_under > 0 and (is_misleading or self.total.percent < fail_under)

    def build_coverage_records(self) -> list[dict[str, object]]:
        """Returns the coverage of each package, and then the total, whose package is None."""
        return [
            {
                "package": package,
                **asdict(coverage),
                "percent": coverage.percent if self.has_checked_file else None,
            }
            for package, coverage in (*sorted(self.packages.items()), (None, self.total))
        ]


class GateFailure(NamedTuple):
    """A group of files that share a threshold, and fail."""

    #: The directory of their settings file; None for the defaults and for `--fail-under`.
    directory: Path | None
    fail_under: float | None
    summary: Summary


class Gates:
    """Decides whether a run passes: each threshold applies to the files that it was set for."""

    def __init__(self, is_threshold_overridden: bool) -> None:
        self._is_threshold_overridden = is_threshold_overridden
        self._summaries: defaultdict[_GateKey, Summary] = defaultdict(Summary)

    def add(self, settings: Settings, result: FileCheckResult) -> None:
        """Adds the `result` of a file that has `settings`."""
        directory = None if self._is_threshold_overridden else settings.directory
        self._summaries[directory, settings.fail_under].add(result)

    def find_failures(self) -> list[GateFailure]:
        """Returns each group of files that fails with its own threshold."""
        return [
            GateFailure(directory, fail_under, summary)
            for (directory, fail_under), summary in self._summaries.items()
            if summary.is_failing(fail_under)
        ]
