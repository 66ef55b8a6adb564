"""The closing line of `glossator check`."""

import os
from collections.abc import Sequence

from glossator.check.summary import GateFailure, Summary
from glossator.cli.console import format_count


def describe_failures(failures: Sequence[GateFailure], summary: Summary) -> str:
    """Returns a clause for each missed threshold, with its directory unless it covers the run."""
    clauses = []
    for directory, fail_under, own_summary in failures:
        if fail_under is not None and own_summary.total.percent < fail_under:
            is_partial = directory and own_summary.total != summary.total
            scope = (
                f" {own_summary.total} in {os.path.relpath(directory or '')}," if is_partial else ""
            )
            clauses.append(f",{scope} under the {fail_under:g}% required")
    return "".join(clauses)


def format_closing_line(summary: Summary, revisions: Sequence[str], shortfall: str) -> str:
    """Returns the counts of a run that compared files with `revisions`."""
    total = summary.total
    rules = ", ".join(f"{count:,} {rule}" for rule, count in summary.findings.most_common())
    noun = "new finding" if summary.known_count else "finding"
    return (
        f"Checked {format_count(total.declarations, 'declaration')}"
        + f" in {format_count(summary.file_count, 'file')}"
        + (f" touched since {' or '.join(revisions)}" if revisions else "")
        + (f": {total} documented" if summary.has_checked_file else "")
        + shortfall
        + (f"; fixed {summary.fixed_count:,}" if summary.fixed_count else "")
        + f"; {format_count(summary.findings.total(), noun)}"
        + (f" ({rules})" if rules else "")
        + (f"; --fix repairs {summary.fixable_count:,}" if summary.fixable_count else "")
        + (f"; {summary.known_count:,} known" if summary.known_count else "")
        + (f"; skipped {summary.skipped_count:,}" if summary.skipped_count else "")
        + (f"; {format_count(summary.problem_count, 'error')}." if summary.problem_count else ".")
    )
