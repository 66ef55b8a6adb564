"""Compares `glossator check` with javac's doclint."""

import re
import shutil
import subprocess
from collections import Counter
from tempfile import TemporaryDirectory

from glossator.analysis.project_index import ProjectIndex
from glossator.analysis.type_resolver import TypeResolver
from glossator.check.rules import check_file
from glossator.java.comments import is_generated
from glossator.java.lexing import strip_comments
from glossator.java.parsing import parse_java
from glossator.project.settings import Settings

# The rule id for each doclint message prefix. test_doclint_agreement.py covers the others.
RULES = {
    "no comment": "missing-comment",
    "empty comment": "missing-description",
    "no main description": "missing-description",
    "no @": "missing-tag",
    "no description for @": "empty-tag",
    "@param name not found": "stale-tag",
    "invalid use of @param": "stale-tag",
    "invalid use of @return": "stale-tag",
    "invalid use of @throws": "stale-tag",
    "exception not thrown": "stale-tag",
    '@param "': "duplicate-tag",
    "@return has already": "duplicate-tag",
    "{@return} not at beginning": "misplaced-tag",
    "identifier expected": "stale-tag",
    "'>' expected": "stale-tag",
}
SETTINGS = Settings(select=("not-javadoc", *RULES.values()))
#: javadoc reports this and javac does not, so test_doclint_agreement.py compares it.
DOCLET_PREDICATE = "has {@inheritDoc}, but overrides no method"
DIAGNOSTIC = re.compile(r"^(.+\.java):(\d+): (?:warning|error): (?:\[\w+\] )?(.*)", re.MULTILINE)


def get_javac_version():
    """Returns the major version of the javac on the PATH, or 0 if there is none."""
    if not shutil.which("javac"):
        return 0
    return int(re.search(r"\d+", subprocess.check_output(["javac", "--version"], text=True))[0])


def run_doclint(directory, javac="javac"):
    """Counts doclint's diagnostics for `directory`, by (file, line, rule)."""
    with TemporaryDirectory() as classes:
        command = [
            *(javac, "-J-Duser.language=en", "-J-XX:TieredStopAtLevel=1", "-proc:none"),
            *("-Xdoclint:all/protected", "-Xmaxwarns", "99999", "-Xmaxerrs", "99999"),
            *("-encoding", "utf-8", "-d", classes, *map(str, list_sources(directory))),
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert "cannot find symbol" not in output, output[:2000]
    return Counter(
        (path, int(line), rule)
        for path, line, message in DIAGNOSTIC.findall(output)
        for start, rule in RULES.items()
        if message.startswith(start)
    )


def run_check(directory):
    """Counts the findings of `check` likewise. Doclint reports `not-javadoc` as "no comment"."""
    index = ProjectIndex()
    files = ((path, parse_java(path.read_bytes())) for path in list_sources(directory))
    return Counter(
        (str(path), finding.start.line, finding.rule.replace("not-javadoc", "missing-comment"))
        for path, file in files
        if not is_generated(file)
        for finding in check_file(
            file, SETTINGS, resolver=TypeResolver(file, path, index=index)
        ).findings
        if not finding.message.endswith(DOCLET_PREDICATE)
    )


def list_sources(directory):
    return sorted(path for path in directory.rglob("*.java") if path.name != "module-info.java")


def copy_without_comments(directory, target):
    for path in list_sources(directory):
        copy = target / path.relative_to(directory)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(strip_comments(path.read_text("utf-8", "replace")), "utf-8")
    return target
