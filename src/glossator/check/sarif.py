"""Formats findings as a SARIF 2.1.0 log that GitHub code scanning accepts."""

import json
import os
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from glossator.check.files import FileCheckResult
from glossator.check.findings import Finding, Rule
from glossator.check.summary import Summary
from glossator.project.git import find_repository_root

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_ROOT = "SRCROOT"
#: GitHub code scanning rejects a run with more results.
MAX_RESULT_COUNT = 25_000


class _RuleText(NamedTuple):
    short_description: str
    full_description: str
    #: Markdown whose only markup is code spans.
    help: str


_RULE_TEXTS = {
    Rule.MISSING_COMMENT: _RuleText(
        "A declaration has no comment.",
        "A type, method, constructor or field at the checked visibility has no comment, and "
        "inherits none from a method that it overrides.",
        "Write a Javadoc comment above the declaration and its annotations, or run "
        "`glossator annotate`. If a method overrides one from a library, add `@Override`.",
    ),
    Rule.NOT_JAVADOC: _RuleText(
        "A declaration has a comment that javadoc does not show.",
        "The comment is a plain one, follows an annotation or modifier, or is hidden by a later "
        "line that starts with three slashes. The generated documentation omits it.",
        "Start the comment with `/**`, put it before all annotations and modifiers, and remove "
        "any line of slashes between it and the declaration.",
    ),
    Rule.MISSING_DESCRIPTION: _RuleText(
        "Javadoc has no description.",
        "The comment is empty or has only block tags, so the summary tables of the generated "
        "documentation show no text for the declaration.",
        "Write a summary sentence before the first block tag.",
    ),
    Rule.MISSING_TAG: _RuleText(
        "Javadoc lacks a @param, @return or @throws that the signature calls for.",
        "A parameter, type parameter, record component, result or declared checked exception "
        "has no tag in the declaration's Javadoc.",
        "Add the tag that the message names, or run `glossator annotate --complete`.",
    ),
    Rule.EMPTY_TAG: _RuleText(
        "A @param, @return or @throws has no text.",
        "A tag names a parameter, the result or an exception, but does not describe it.",
        "Write a description after the tag.",
    ),
    Rule.STALE_TAG: _RuleText(
        "A tag describes something that the signature does not have.",
        "A tag names a parameter that does not exist, a result where none is returned, or a "
        "checked exception that is not thrown. javadoc reports this as an error.",
        "If the parameter or exception was renamed, update the tag. Otherwise remove the tag. "
        "`glossator check --fix` does either where it is certain.",
    ),
    Rule.STALE_EXCEPTION: _RuleText(
        "A comment names an exception that the code does not throw.",
        "The code throws another exception in the documented case, or no longer throws any.",
        "Name the exception that the code throws, or restore the documented one.",
    ),
    Rule.STALE_NULL: _RuleText(
        "A statement about null contradicts the code.",
        "A result that is said to be null never is, or the reverse; or an argument that may be "
        "null is always rejected.",
        "Correct the comment, or make the code keep it.",
    ),
    Rule.STALE_VALUE: _RuleText(
        "A stated default, constant or result differs from the code's.",
        "The comment gives a value, and the initializer, constant or literal has another.",
        "Update the value, or refer to a constant with `{@value}`.",
    ),
    Rule.STALE_COPY: _RuleText(
        "A result is not the copy, view or unmodifiable collection that its comment says.",
        "Whether a caller's changes reach the object's own state differs from the comment.",
        "Correct the comment, or return what it promises.",
    ),
    Rule.STALE_NAME: _RuleText(
        "A comment has a name that the code does not.",
        "The parameter, variable, member or type was renamed or removed, or is misspelled.",
        "Use the present name, or remove the words about it.",
    ),
    Rule.STALE_LINK: _RuleText(
        "A link refers to a declaration that was renamed or removed.",
        "The target of a link, `@see` or `@throws` no longer has that name or those parameters.",
        "Refer to the present declaration, or remove the link.",
    ),
    Rule.STALE_FACT: _RuleText(
        "A fact that Glossator wrote no longer follows from the code.",
        "The sentence has the form of a generated fact, and the rules now derive another, or none.",
        "Run `glossator check --fix`, or correct the sentence.",
    ),
    Rule.DUPLICATE_TAG: _RuleText(
        "A @param or @return is there twice.",
        "The comment has two tags for one parameter, or two for the result. An inline return tag "
        "counts as one.",
        "Merge the two descriptions into one tag.",
    ),
    Rule.MISPLACED_TAG: _RuleText(
        "An inline return tag does not start the description.",
        "javadoc turns an inline return tag into the summary sentence, and warns if other text "
        "precedes it.",
        "Move the inline tag to the start of the comment, or use a `@return` block tag.",
    ),
    Rule.MISORDERED_TAG: _RuleText(
        "The @param tags are not in the order of the parameters.",
        "javadoc lists parameters in the order of the signature, but readers of the source see "
        "the tags in another. The parameters may have been reordered.",
        "Run `glossator check --fix`, which sorts the tags.",
    ),
    Rule.MISSING_SERIAL_COMMENT: _RuleText(
        "A member of a class's serialized form has no Javadoc.",
        "javadoc lists the instance fields and the serialization methods of a serializable class "
        "on its serialized form page, even the private ones.",
        "Write a Javadoc comment, or run `glossator annotate --doclint`.",
    ),
    Rule.IMPLICIT_CONSTRUCTOR: _RuleText(
        "A class has only its default constructor.",
        "javadoc lists the default constructor, and warns because it cannot have a comment.",
        "Declare a constructor, or run `glossator annotate --doclint --add-constructors`.",
    ),
    Rule.BROKEN_REFERENCE: _RuleText(
        "A reference in Javadoc does not resolve.",
        "A link, a see tag, a throws tag or a value tag names a type or a member that does not "
        "exist, or is not imported. javadoc reports this as an error.",
        "Correct the name, qualify it with its package, or put it in a `code` tag instead.",
    ),
    Rule.MALFORMED_HTML: _RuleText(
        "Javadoc has invalid HTML.",
        "An element is unknown, obsolete, empty, not closed or wrongly nested, or an attribute or "
        "an entity is invalid.",
        "Correct the markup. Put text that has angle brackets or ampersands in a `code` tag.",
    ),
    Rule.MALFORMED_TAG: _RuleText(
        "A Javadoc tag has invalid syntax.",
        "A tag is not closed, or its content does not have the form that javadoc requires.",
        "Give the tag the content that the message describes.",
    ),
    Rule.UNKNOWN_TAG: _RuleText(
        "Javadoc has a tag that javadoc does not know.",
        "The tag is not a standard one, and neither the build file nor the settings register it.",
        "Correct its spelling, or register it with javadoc and list it in `custom-tags`.",
    ),
}
_INDEXES = {rule: index for index, rule in enumerate(Rule)}


class SarifFormatter:
    """Formats one log. Paths are relative to the repository root, as code hosts expect."""

    def __init__(self) -> None:
        self._root = find_repository_root(Path.cwd()) or Path.cwd()
        #: At most `MAX_RESULT_COUNT` of each level, each with its index among all the findings.
        self._results: dict[str, list[tuple[int, str]]] = {"error": [], "warning": []}
        self._finding_count = 0
        self._notifications: list[object] = []

    @property
    def truncation_notice(self) -> str | None:
        """The message that says how many findings the log omits, if it omits any."""
        if self._finding_count <= MAX_RESULT_COUNT:
            return None
        return (
            f"the SARIF log has {MAX_RESULT_COUNT:,} of {self._finding_count:,} findings, errors "
            "first, because GitHub rejects more; --format json prints all of them"
        )

    def format_header(self) -> Iterator[str]:
        """Yields the text before the first result."""
        yield f'{{"$schema": "{_SCHEMA}", "version": "2.1.0", "runs": [{{"results": ['

    def format_file(self, file_result: FileCheckResult) -> Iterator[str]:
        """Records the results of one file, which `format_footer` yields."""
        artifact = self._build_artifact_location(file_result.path)
        for finding in file_result.report.findings:
            results = self._results[finding.rule.level]
            if len(results) < MAX_RESULT_COUNT:
                results.append((self._finding_count, json.dumps(_build_result(finding, artifact))))
            self._finding_count += 1
        for problem in file_result.problems:
            region = {"region": {"startLine": problem.line}} if problem.line else {}
            location = {"physicalLocation": {"artifactLocation": artifact, **region}}
            self._notifications.append(
                {
                    "level": "error",
                    "message": _build_message(problem.cause),
                    "locations": [location],
                }
            )
        return iter(())

    def format_footer(self, summary: Summary) -> Iterator[str]:
        """Yields the results, in the order of the findings, and the rest of the log."""
        kept_results = [*self._results["error"], *self._results["warning"]][:MAX_RESULT_COUNT]
        for index, (_, result) in enumerate(sorted(kept_results)):
            yield f",{result}" if index else result
        if notice := self.truncation_notice:
            self._notifications.append({"level": "warning", "message": _build_message(notice)})
        rules = [
            {
                "id": rule,
                "shortDescription": {"text": _RULE_TEXTS[rule].short_description},
                "fullDescription": {"text": _RULE_TEXTS[rule].full_description},
                "help": {
                    "text": _RULE_TEXTS[rule].help.replace("`", ""),
                    "markdown": _RULE_TEXTS[rule].help,
                },
                "defaultConfiguration": {"level": rule.level},
            }
            for rule in Rule
        ]
        invocation = {
            "executionSuccessful": not summary.problem_count,
            "toolExecutionNotifications": self._notifications,
        }
        driver = {"name": "Glossator", "version": version("glossator"), "rules": rules}
        rest = {
            "tool": {"driver": driver},
            "invocations": [invocation],
            "originalUriBaseIds": {_ROOT: {"uri": self._root.as_uri().removesuffix("/") + "/"}},
            "columnKind": "utf16CodeUnits",
            "properties": {"coverage": summary.build_coverage_records()},
        }
        yield f"], {json.dumps(rest).removeprefix('{')}]}}"

    def _build_artifact_location(self, path: Path) -> dict[str, str]:
        real_path = Path(os.path.realpath(path))
        if not real_path.is_relative_to(self._root):
            return {"uri": real_path.as_uri()}
        relative_path = real_path.relative_to(self._root).as_posix()
        return {"uri": quote(os.fsencode(relative_path)), "uriBaseId": _ROOT}


def _build_result(finding: Finding, artifact: dict[str, str]) -> dict[str, object]:
    region = {
        "startLine": finding.start.line,
        "startColumn": finding.start.column,
        "endLine": finding.end.line,
        "endColumn": finding.end.column,
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": _INDEXES[finding.rule],
        "level": finding.rule.level,
        "message": _build_message(finding.message),
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
    }


def _build_message(text: str) -> dict[str, str]:
    """Escapes braces and brackets, which SARIF reads as placeholders and links."""
    escapes = {"{": "{{", "}": "}}", "[": "\\[", "]": "\\]"}
    return {"text": text.translate(str.maketrans(escapes))}
