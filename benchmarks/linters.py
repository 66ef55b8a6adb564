"""Measures whether javadoc, Checkstyle and google-java-format accept what `annotate` writes.

Each directory is one project. The script copies it without comments, formats the copy with
google-java-format, and runs `annotate --write --min-confidence 0 --only headers` on it. All three
tools must be on the PATH. It prints one JSON object per project, and exits with 1 if any project
misses a target.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from glossator import Glossator
from glossator.java.declarations import find_declarations
from glossator.java.lexing import strip_comments
from glossator.java.parsing import parse_java
from glossator.java.sites import Visibility

TOOLS = ("javadoc", "checkstyle", "google-java-format")
#: The fraction of javadoc's warnings that may remain.
MAX_WARNING_FRACTION = 0.01
_JAVADOC_MESSAGE = re.compile(r"^(?:(.+\.java):(\d+): )?(warning|error): (.*)", re.MULTILINE)
_CHECKSTYLE_MESSAGE = re.compile(
    r"^\[\w+\] (.+\.java):(\d+)(?::\d+)?: (.*) \[(\w+)\]$", re.MULTILINE
)
_DEFAULT_CONSTRUCTOR = "use of default constructor"


class Finding(NamedTuple):
    """A tool's message about one line."""

    path: str
    line: int
    rule: str
    message: str

    @property
    def code(self) -> str:
        """The source text of the line."""
        lines = Path(self.path).read_text("utf-8").split("\n") if self.path else [""]
        return lines[self.line - 1].strip()


def run_tool(*command: object, files: list[Path], may_fail: bool = False) -> str:
    """Returns the output of `command`. `files` go in an argument file, to avoid length limits."""
    with TemporaryDirectory() as temp_directory:
        listing = Path(temp_directory, "files")
        listing.write_text("".join(f"{path}\n" for path in files))
        arguments = [*map(str, command), f"@{listing}"]
        result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if result.returncode and not (may_fail and _JAVADOC_MESSAGE.search(result.stderr)):
        sys.exit(f"{command[0]} failed:\n{result.stdout[-2000:]}{result.stderr[-2000:]}")
    return result.stdout + result.stderr


def copy_without_comments(directory: Path, target: Path) -> list[Path]:
    """Returns the copies' paths. Omits `module-info.java`, so that javadoc accepts any subset."""
    copies = []
    for path in sorted(directory.rglob("*.java")):
        if path.name != "module-info.java":
            copies.append(target / path.relative_to(directory))
            copies[-1].parent.mkdir(parents=True, exist_ok=True)
            copies[-1].write_text(strip_comments(path.read_text("utf-8", "replace")), "utf-8")
    return copies


def run_javadoc(files: list[Path], class_path: str) -> list[Finding]:
    """Returns javadoc's errors and warnings, except those for implicit default constructors."""
    with TemporaryDirectory() as output_directory:
        output = run_tool(
            *("javadoc", "-J-Duser.language=en", "-Xdoclint:all", "-quiet", "-encoding", "utf-8"),
            *(
                "-Xmaxwarns",
                10**6,
                "-Xmaxerrs",
                10**6,
                "-d",
                output_directory,
                "-cp",
                class_path or output_directory,
            ),
            files=files,
            may_fail=True,
        )
    return [
        Finding(path, int(line or 1), level, message)
        for path, line, level, message in _JAVADOC_MESSAGE.findall(output)
        if not message.startswith(_DEFAULT_CONSTRUCTOR)
    ]


def run_checkstyle(files: list[Path]) -> list[Finding]:
    """Returns the findings of Google's Javadoc rules, and of its other rules inside comments."""
    output = run_tool("checkstyle", "-c", "/google_checks.xml", files=files)
    all_findings = (
        Finding(path, int(line), rule, text)
        for path, line, text, rule in _CHECKSTYLE_MESSAGE.findall(output)
    )
    return [
        finding
        for finding in all_findings
        if "Javadoc" in finding.rule or finding.code.startswith(("/*", "*"))
    ]


def find_unformatted_files(files: list[Path]) -> set[str]:
    """Returns the `files` that google-java-format would change."""
    return set(run_tool("google-java-format", "--dry-run", files=files).splitlines())


def count_below_visibility(findings: list[Finding], visibility: str) -> int:
    """Counts the `findings` on declarations below `visibility`, such as serializable fields."""

    @cache
    def find_hidden_lines(path: str) -> set[int]:
        sites = find_declarations(parse_java(Path(path).read_bytes()))
        return {
            line
            for site in sites
            if site.visibility.rank > Visibility(visibility).rank
            for line in range(site.line, site.last_own_line + 1)
        }

    return sum(
        finding.line in find_hidden_lines(finding.path) for finding in findings if finding.path
    )


def measure_project(
    directory: Path, work_directory: Path, glossator: Glossator, class_path: str, visibility: str
) -> dict[str, Any]:
    """Returns the figures of one project, and prints each remaining finding to standard error."""
    files = copy_without_comments(directory, work_directory)
    if not files:
        sys.exit(f"{directory} contains no Java file")
    # The formatter is not idempotent: removing unused imports leaves blank lines.
    for _ in range(2):
        run_tool("google-java-format", "--replace", files=files)
    unstable_files = find_unformatted_files(files)
    before = run_javadoc(files, class_path)
    if errors := [finding for finding in before if finding.rule == "error"]:
        sys.exit(f"{directory} does not compile ({errors[0].message}); pass its --class-path")
    counts: Counter[str] = Counter()
    options = {"min_confidence": 0, "only": "headers", "visibility": visibility, "width": 100}
    for result in glossator.annotate_files(work_directory, **options):
        result.write()
        annotation = result.annotation
        counts.update(comments=len(annotation.comments), share_a_line=annotation.crowded)
        counts.update(problems=len(annotation.problems))
    after, style = run_javadoc(files, class_path), run_checkstyle(files)
    changed = find_unformatted_files(files) - unstable_files
    for finding in (*after, *style):
        print(
            f"{finding.path}:{finding.line}: {finding.rule}: {finding.message}: {finding.code}",
            file=sys.stderr,
        )
    for path in sorted(changed):
        print(f"{path}: google-java-format would change it", file=sys.stderr)
    levels = Counter(finding.rule for finding in after)
    return {
        "project": directory.resolve().name,
        "visibility": visibility,
        "files": len(files),
        **counts,
        "javadoc_warnings_before": len(before),
        "javadoc_warnings_after": levels["warning"],
        "of_which_below_visibility": count_below_visibility(after, visibility),
        "javadoc_errors": levels["error"],
        "checkstyle_findings": len(style),
        "files_formatter_unsettled": len(unstable_files),
        "files_reformatted": len(changed),
        "meets_targets": not (levels["error"] or style or changed)
        and levels["warning"] <= MAX_WARNING_FRACTION * len(before),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path, metavar="DIRECTORY")
    parser.add_argument("--class-path", default="", help="the projects' dependencies")
    parser.add_argument("--visibility", choices=list(map(str, Visibility)), default="protected")
    parser.add_argument("--model", type=Path, help="a model directory (default: the bundled model)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the annotated copies in DIR")
    arguments = parser.parse_args()
    if missing_tools := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"not on the PATH: {', '.join(missing_tools)}")
    glossator, meets_targets = Glossator(arguments.model), True
    for directory in arguments.directories:
        with TemporaryDirectory() as temp_directory:
            figures = measure_project(
                directory,
                Path(temp_directory),
                glossator,
                arguments.class_path,
                arguments.visibility,
            )
            if arguments.keep:
                shutil.copytree(
                    temp_directory, arguments.keep / figures["project"], dirs_exist_ok=True
                )
        print(json.dumps(figures), flush=True)
        meets_targets &= figures["meets_targets"]
    sys.exit(0 if meets_targets else 1)


if __name__ == "__main__":
    main()
