"""Resolves charset names, and reads the source encoding of a Maven or Gradle build.

No build script is executed.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from glossator.errors import GlossatorError
from glossator.project.git import is_repository_root

_CODE_PAGE_PREFIX = re.compile(r"^(?:ms|windows|ibm)[-_]?(?=\d+$)")
_MAX_BUILD_FILE_LENGTH = 1_000_000
_MAX_POM_DEPTH = _MAX_REFERENCE_DEPTH = 16
_PROPERTY_REFERENCE = re.compile(r"\$\{([^}]+)\}")
_COMPILER_PLUGIN = "{*}plugins/{*}plugin[{*}artifactId='maven-compiler-plugin']"
_COMPILER_ENCODING = f"{_COMPILER_PLUGIN}/{{*}}configuration/{{*}}encoding"

_MAX_BLOCK_DEPTH, _MAX_HEADER_LENGTH = 8, 200
_GRADLE_SCRIPTS = ("build.gradle", "build.gradle.kts")
_GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_GRADLE_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|(?P<separator>[{};\n])"""
    r"""|'''.*?(?:'''|\Z)|\"\"\".*?(?:\"\"\"|\Z)|'(?:\\.|[^'\\\n])*+'?|"(?:\\.|[^"\\\n])*+"?|\w+|.""",
    re.DOTALL,
)
_GRADLE_ENCODING = re.compile(
    r"""\b(?:encoding|setEncoding)\s*+[=(]?\s*+(["'])(?P<name>[\w.:-]++)\1\s*+\)?\s*+$"""
)
_GRADLE_COMPILE_TASK = re.compile(r"\b(?:JavaCompile|AbstractCompile|compileJava|compileOptions)\b")
_GRADLE_CONDITION = re.compile(r"\b(?:if|else|when|switch)\b|\b(?:project|configure)\s*\(")
_GRADLE_ALL_MODULES = re.compile(r"\b(?:allprojects|subprojects)\b")


def get_codec_name(encoding: str) -> str:
    """Returns Python's name for `encoding`, which may be a Java name such as `x-windows-874`."""
    for name in (encoding, _CODE_PAGE_PREFIX.sub("cp", encoding.lower().removeprefix("x-"))):
        with suppress(LookupError, ValueError):
            "x".encode(name)  # Rejects codecs that are not text encodings, such as rot13.
            return codecs.lookup(name).name.removesuffix("-sig")
    raise GlossatorError(f"unknown encoding {encoding!r}")


class BuildEncodings:
    """Finds the encoding of each directory's build. It reads each build file once."""

    def __init__(self) -> None:
        self._read_directory = cache(_read_directory)

    def find_encoding(self, directory: Path) -> str | None:
        """Returns the codec that the closest build in or above `directory` states, or None."""
        is_inherited = False
        for candidate in (directory, *directory.parents):
            build = self._read_directory(candidate, is_inherited)
            if build.codec or build.is_outermost:
                return build.codec
            is_inherited |= build.is_gradle_module
        return None


class _DirectoryBuild(NamedTuple):
    """What the build files in one directory state."""

    codec: str | None
    #: Whether the search ends here. Maven's parents are found through the POM instead.
    is_outermost: bool = False
    is_gradle_module: bool = False


def _read_directory(directory: Path, is_inherited: bool) -> _DirectoryBuild:
    """With `is_inherited`, only what a Gradle script states for its subprojects counts."""
    pom = directory / "pom.xml"
    if not is_inherited and pom.is_file() and (name := _read_maven_encoding(pom)):
        return _DirectoryBuild(_get_codec(name, pom))
    scripts = list(filter(Path.is_file, map(directory.joinpath, _GRADLE_SCRIPTS)))
    for script in scripts:
        if name := _read_gradle_encoding(script, is_inherited):
            return _DirectoryBuild(_get_codec(name, script))
    is_outermost = is_repository_root(directory) or any(
        (directory / name).is_file() for name in (pom.name, *_GRADLE_SETTINGS)
    )
    return _DirectoryBuild(None, is_outermost, bool(scripts))


def _get_codec(name: str, build_file: Path) -> str:
    try:
        codec = get_codec_name(name)
    except GlossatorError as error:
        raise GlossatorError(f"{build_file}: {error}; pass --encoding") from None
    # UTF-8 includes ASCII, and tolerates a stray byte in a comment.
    return "utf-8" if codec == "ascii" else codec


def _read_text(build_file: Path) -> str:
    """Only the ASCII text of `build_file` matters, so undecodable bytes are replaced."""
    with build_file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_MAX_BUILD_FILE_LENGTH)


def _read_maven_encoding(pom: Path) -> str | None:
    """Returns the compiler plugin's `encoding`, or else `project.build.sourceEncoding`."""
    projects = list(_read_pom_hierarchy(pom))
    properties = {
        element.tag.rpartition("}")[2]: (element.text or "").strip()
        for project in reversed(projects)
        for element in project.iterfind("{*}properties/*")
    }
    configured = (
        project.findtext(f"{section}/{_COMPILER_ENCODING}", "").strip()
        for section in ("{*}build", "{*}build/{*}pluginManagement")
        for project in projects
    )
    value = next(filter(None, configured), "${project.build.sourceEncoding}")
    for _ in range(_MAX_REFERENCE_DEPTH):
        if not (reference := _PROPERTY_REFERENCE.fullmatch(value)):
            break
        value = properties.get(reference[1], "")
    return value if value and "$" not in value else None


def _read_pom_hierarchy(pom: Path) -> Iterator[ElementTree.Element]:
    """Yields the project in `pom`, and then each parent that is on disk at its `relativePath`."""
    expected_id = None
    for _ in range(_MAX_POM_DEPTH):
        try:
            # No entity is expanded: Maven accepts HTML's, such as `&oslash;`, without a DTD.
            project = ElementTree.fromstring(_read_text(pom).lstrip().replace("&", "&amp;"))
        except OSError, ElementTree.ParseError:
            return
        if expected_id not in (None, project.findtext("{*}artifactId", "").strip()):
            return
        yield project
        expected_id = project.findtext("{*}parent/{*}artifactId", "").strip()
        relative_path = project.findtext("{*}parent/{*}relativePath", "../pom.xml").strip()
        pom = pom.parent / relative_path
        pom = pom / "pom.xml" if pom.is_dir() else pom
        if not (expected_id and relative_path and pom.is_file()):
            return


def _read_gradle_encoding(script: Path, is_inherited: bool) -> str | None:
    """Returns the one literal that `script` unconditionally assigns to the compiler's encoding."""
    names = {
        name
        for name, context in _find_encoding_assignments(_read_text(script))
        if _GRADLE_COMPILE_TASK.search(context)
        and not _GRADLE_CONDITION.search(context)
        and (not is_inherited or _GRADLE_ALL_MODULES.search(context))
    }
    return names.pop() if len(names) == 1 else None


def _find_encoding_assignments(script_text: str) -> Iterator[tuple[str, str]]:
    """Yields each assigned literal, with its statement and the headers of the enclosing blocks."""
    block_headers: list[str] = []
    tokens: list[str] = []
    for token in _GRADLE_TOKEN.finditer(script_text + "\n"):
        if not token["separator"]:
            tokens.append(" " if token["comment"] else token[0])
            continue
        statement, tokens = "".join(tokens), []
        if assignment := _GRADLE_ENCODING.search(statement):
            yield assignment["name"], " ".join([*block_headers[-_MAX_BLOCK_DEPTH:], statement])
        if token[0] == "{":
            block_headers.append(statement[:_MAX_HEADER_LENGTH])
        elif token[0] == "}":
            del block_headers[-1:]
