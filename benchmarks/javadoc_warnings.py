"""Measures the agreement of `check` with javadoc 25, and the warnings that `--doclint` leaves.

Each directory is a source root. `check` gets no class path. javadoc gets `--class-path`, and
otherwise ignores the types that it cannot find. The script prints one JSON object for each root
and one for the total, and each difference to standard error.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from glossator.check.doclint.custom_tags import find_registered_tags
from glossator.check.files import check_files
from glossator.java.declarations import find_declarations, get_annotation_names
from glossator.java.parsing import get_first_line, parse_java
from glossator.java.sites import Kind, Site
from glossator.project.changed_lines import ALL_LINES
from glossator.project.discovery import discover_files
from glossator.project.settings import SettingsResolver

#: The rule of each javadoc message, by the first pattern that matches its start.
RULE_PATTERNS = {
    "missing-comment": "no comment",
    "implicit-constructor": "use of default constructor",
    "missing-description": "empty comment|no main description",
    "missing-tag": "no @",
    "empty-tag": "no description for @",
    "stale-tag": "@param name not found|invalid use of @(param|return|throws)|exception not thrown"
    "|identifier expected|'>' expected",
    "duplicate-tag": '@param "|@return has already',
    "misplaced-tag": r"\{@return\} not at|invalid use of @|@inheritDoc used but"
    "|Tag .* cannot be used",
    "broken-reference": r"reference not found|value does not refer|\{@value\} not allowed",
    "unknown-tag": r"unknown tag\.",
    "malformed-tag": "unexpected (text|content)|syntax error in reference|unterminated|no content"
    "|no tag name|incorrect use of inline tag|unexpected text after|no (URL|title|reference given)"
    "|invalid format|annotations not allowed|'\\)' missing",
    "malformed-html": ".*<|.*attribute|bad HTML entity|semicolon missing"
    "|invalid (entity|uri|HTML|name)"
    "|malformed HTML|unknown tag:|tag not|element not|no caption|self-closing|anchor|nested tag",
}
#: The rules of `check` that divide one of javadoc's messages further.
RULE_ALIASES = dict.fromkeys(("not-javadoc", "missing-serial-comment"), "missing-comment")
#: The findings for absent text, as opposed to faults in the text that the authors wrote.
OMISSION_RULES = frozenset(
    {"missing-comment", "implicit-constructor", "missing-description", "missing-tag", "empty-tag"}
)
_MESSAGE = re.compile(r"^(.+\.java):(\d+): (?:warning|error): (.*)\n(.*)\n([ \t]*)\^", re.MULTILINE)
_SOURCE_ERROR = re.compile(r"package [\w.]+ does not exist|cannot find symbol|static import only")
#: The doclet's messages for a fault that doclint has reported.
_REPETITION = re.compile(
    r"cannot find exception type|invalid usage of tag|.*(@value tag|nested link)"
)
_QUALIFIED_NAME = re.compile(r"[\w.]+")


class Message(NamedTuple):
    """A diagnostic of either tool. `check` gives a range of lines."""

    path: str
    line: int
    rule: str
    text: str
    #: The source text that javadoc points at.
    subject: str = ""
    end_line: int = 0
    #: How many of javadoc's it can stand for: `int a, b;` needs only one comment.
    name_count: int = 1


def run_javadoc(root: Path, javadoc: str, class_path: str, tags: set[str]) -> str:
    """Returns the diagnostics of `javadoc -Xdoclint:all` for the sources under `root`."""
    with TemporaryDirectory() as temp_directory:
        listing = Path(temp_directory, "files")
        paths = (path for path in sorted(root.rglob("*.java")) if path.name != "module-info.java")
        listing.write_text("".join(f'"{path}"\n' for path in paths))
        command = [
            *(javadoc, "-J-Duser.language=en", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"),
            *("-Xdoclint:all", "-quiet", "-noindex", "-notree", "--ignore-source-errors"),
            *("-Xmaxwarns", "999999", "-Xmaxerrs", "999999", "-encoding", "utf-8"),
            *(argument for tag in sorted(tags) for argument in ("-tag", f"{tag}:a:{tag}")),
            *("-cp", class_path or temp_directory, "-d", f"{temp_directory}/out", f"@{listing}"),
        ]
        return subprocess.run(command, capture_output=True, errors="replace", check=False).stderr


class JavadocLog:
    """The messages in javadoc's `output`, and what its missing libraries make it misjudge."""

    def __init__(self, output: str) -> None:
        self.messages: list[Message] = []
        self._missing_packages = tuple(set(re.findall(r"package ([\w.]+) does not exist", output)))
        self._missing_names, self._error_lines = defaultdict[str, set[str]](set), set()
        self._find_declarations = cache(_find_declarations)
        for path, line, text, code, indent in dict.fromkeys(_MESSAGE.findall(output)):
            if _SOURCE_ERROR.match(text):
                self._error_lines.add((path, int(line)))
                if code.lstrip().startswith("import "):
                    self._missing_names[path].add(code.rpartition(".")[2].strip("; \r"))
            elif not _REPETITION.match(text):
                rules = (rule for rule, pattern in RULE_PATTERNS.items() if re.match(pattern, text))
                subject = code[len(indent) :].partition("}")[0]
                self.messages.append(Message(path, int(line), next(rules, "other"), text, subject))

    def is_undecidable(self, message: Message) -> bool:
        """Returns whether javadoc's verdict on `message`, of either tool, depends on a library."""
        if not self._missing_packages:
            return False
        path, rule = message.path, message.rule
        sites = [
            site
            for first_line, site in self._find_declarations(path)
            if first_line <= message.line <= site.end_line
        ]
        is_damaged = [
            any(
                (path, line) in self._error_lines
                for line in range(site.line, _get_header_end(site) + 1)
            )
            for site in sites
        ]
        if rule == "broken-reference":
            return any(is_damaged) or any(
                name.startswith(self._missing_packages)
                or name.partition(".")[0] in self._missing_names[path]
                for name in _QUALIFIED_NAME.findall(message.subject)[:2]
            )
        if "serialized form" in message.text:
            return any(is_damaged[:-1])
        if not sites or sites[-1].kind not in (Kind.METHOD, Kind.CONSTRUCTOR):
            return False
        is_inherited = rule in (*OMISSION_RULES, "misplaced-tag") and rule != "empty-tag"
        return is_damaged[-1] or (is_inherited and "Override" in get_annotation_names(sites[-1]))


def _find_declarations(path: str) -> list[tuple[int, Site]]:
    """Returns each declaration with the first line of its comments."""
    return [
        (min([site.line, *map(get_first_line, site.comments)]), site)
        for site in find_declarations(parse_java(Path(path).read_bytes()))
    ]


def _get_header_end(site: Site) -> int:
    body = site.member.child_by_field_name("body")
    return get_first_line(body) if body else site.end_line


def run_check(root: Path) -> tuple[list[Message], set[str]]:
    """Returns the findings of the rules that javadoc has too, and the files that were checked."""
    settings = SettingsResolver(select=(*RULE_PATTERNS, *RULE_ALIASES))
    jobs = ((file, ALL_LINES) for file in discover_files([root], (), settings))
    messages, paths = [], set()
    for result in check_files(jobs, worker_count=1):
        if result.skipped or result.path.name == "module-info.java":
            continue
        paths.add(str(result.path))
        for finding in result.report.findings:
            rule = RULE_ALIASES.get(finding.rule, finding.rule.value)
            name_count = finding.name.count(",") + 1
            # javadoc reports these two at a name of the declaration.
            is_at_name = name_count > 1 or "overrides no method" in finding.message
            first, last = finding.start.line, finding.end_line if is_at_name else finding.end.line
            if rule == "missing-comment":  # For an enum constant, javadoc points at an annotation.
                first = finding.line
            messages.append(
                Message(str(result.path), first, rule, finding.message, "", last, name_count)
            )
    return messages, paths


def compare_messages(
    expected: list[Message], findings: list[Message]
) -> Iterator[tuple[str, Message]]:
    """Matches by file, line and rule. Yields `both`, `javadoc_only` or `check_only` for each."""
    unmatched = defaultdict(list)
    for message in sorted(expected):
        unmatched[message.path, message.rule].append(message)
    for finding in sorted(findings, key=lambda finding: (finding.end_line, finding.line)):
        candidates = unmatched[finding.path, finding.rule]
        matches = [item for item in candidates if finding.line <= item.line <= finding.end_line]
        for match in matches[: finding.name_count]:
            candidates.remove(match)
        yield "both" if matches else "check_only", finding
    for messages in unmatched.values():
        yield from (("javadoc_only", message) for message in messages)


def measure_agreement(root: Path, output: str) -> Counter[str]:
    """Counts each outcome for `root`, in all and for the faults in written text alone."""
    log, (findings, paths), counts = JavadocLog(output), run_check(root), Counter[str]()
    expected = [message for message in log.messages if message.path in paths]
    for outcome, message in compare_messages(expected, findings):
        if log.is_undecidable(message):
            counts[f"undecidable_{outcome}"] += 1
            continue
        counts[outcome] += 1
        counts[f"text_{outcome}"] += message.rule not in OMISSION_RULES
        if outcome != "both":
            print(f"{message.path}:{message.line}: {outcome}: {message.text}", file=sys.stderr)
    return counts


def measure_repair(root: Path, run_tool: Callable[[Path], str], output: str) -> Counter[str]:
    """Counts javadoc's messages before and after `--doclint --add-constructors` on a copy."""
    from glossator import Glossator

    counts, glossator = Counter[str](), Glossator()
    with TemporaryDirectory() as temp_directory:
        copy = shutil.copytree(root, Path(temp_directory, "java"), copy_function=shutil.copyfile)
        for key in ("comments", "second_run_comments"):
            for result in glossator.annotate_files(copy, doclint=True, add_constructors=True):
                result.write()
                counts[key] += len(result.annotation.comments)
        for stage, text in (("before", output), ("after", run_tool(copy))):
            log = JavadocLog(text)
            counts[f"undecidable_{stage}"] += sum(map(log.is_undecidable, log.messages))
            for message in filterfalse(log.is_undecidable, log.messages):
                is_omission = message.rule in OMISSION_RULES
                counts[f"{'omissions' if is_omission else 'text_faults'}_{stage}"] += 1
                if is_omission and stage == "after":
                    print(f"{message.path}:{message.line}: left: {message.text}", file=sys.stderr)
    return counts


def format_counts(name: str, counts: Counter[str]) -> str:
    """Returns the JSON line of `counts`, with the agreement both ways in percent."""
    figures: dict[str, Any] = {"root": name, **dict(sorted(counts.items()))}
    for prefix in ("", "text_") if counts["both"] else ():
        for key, difference in (("recall", "javadoc_only"), ("precision", "check_only")):
            total = counts[f"{prefix}both"] + counts[prefix + difference]
            figures[prefix + key] = (
                round(100 * counts[f"{prefix}both"] / total, 2) if total else None
            )
    return json.dumps(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="DIRECTORY")
    parser.add_argument("--javadoc", default="javadoc", help="the javadoc of JDK 25")
    parser.add_argument("--class-path", default="", help="the projects' dependencies")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep javadoc's output in DIR")
    parser.add_argument("--repair", action="store_true", help="measure annotate, not check")
    arguments = parser.parse_args()
    total = Counter[str]()
    for root in map(Path.absolute, arguments.roots):
        tags = find_registered_tags(root)
        run_tool = partial(
            run_javadoc, javadoc=arguments.javadoc, class_path=arguments.class_path, tags=tags
        )
        cache_path = arguments.cache and arguments.cache / "+".join(root.parts[1:])
        output = cache_path.read_text() if cache_path and cache_path.exists() else run_tool(root)
        if cache_path:
            cache_path.parent.mkdir(parents=True, exist_ok=True)
            cache_path.write_text(output)
        if arguments.repair:
            counts = measure_repair(root, run_tool, output)
        else:
            counts = measure_agreement(root, output)
        total.update(counts)
        print(format_counts(str(root), counts), flush=True)
    print(format_counts("total", total))


if __name__ == "__main__":
    main()
