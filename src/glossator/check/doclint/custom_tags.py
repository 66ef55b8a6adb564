"""Finds the custom tags that a project's build registers with javadoc."""

import re
from contextlib import suppress
from pathlib import Path

_BUILD_FILES = ("pom.xml", "build.xml", "build.gradle", "build.gradle.kts")
_REGISTRATION = re.compile(
    r"<tag>\s*+<name>\s*+([\w.:-]+)"  # Maven
    r"""|<tag\s[^<>]*?\bname=["']([\w.:-]+)"""  # Ant
    r"|(?<![\w.-])([\w.-]++):[Xacfmopst]++:"  # The argument of javadoc's -tag, as Gradle takes it
)


def find_registered_tags(directory: Path) -> set[str]:
    """Searches the build files in `directory` and above it, up to the repository's root."""
    names: set[str] = set()
    for ancestor in (directory, *directory.parents):
        for path in filter(Path.is_file, map(ancestor.joinpath, _BUILD_FILES)):
            with suppress(OSError):
                names.update(map("".join, _REGISTRATION.findall(path.read_text("latin-1"))))
        if (ancestor / ".git").exists():
            break
    return names
