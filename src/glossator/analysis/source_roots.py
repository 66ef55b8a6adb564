"""Finds the source roots of a project without listing the files of its packages."""

from collections import deque
from pathlib import Path

from glossator.errors import SourceError
from glossator.java import lexing
from glossator.java.parsing import read_source_text

#: The search for roots visits no more directories than this, nearest to the project's top first.
MAX_DIRECTORY_COUNT = 20_000
_BUILD_FILES = frozenset(
    {"pom.xml", "build.xml"}
    | {f"{name}.gradle{suffix}" for name in ("build", "settings") for suffix in ("", ".kts")}
)
_OUTPUT_DIRECTORIES = frozenset({"target", "build", "out"})


def get_source_root(directory: Path, package: str) -> Path | None:
    """Returns the root of `package`, or None if the path `directory` does not end with it."""
    segments = tuple(package.split(".")) if package else ()
    root_length = len(directory.parts) - len(segments)
    if root_length < 1 or directory.parts[root_length:] != segments:
        return None
    return Path(*directory.parts[:root_length])


def find_project_directory(source_root: Path) -> Path:
    """Finds the top of the project that holds `source_root`.

    That is its repository, else the outermost directory with a build file, else the parent of
    `src`, else `source_root` itself.
    """
    ancestors = (source_root, *source_root.parents)
    if repository := next((path for path in ancestors if (path / ".git").exists()), None):
        return repository
    for path in reversed(ancestors):
        if any((path / name).is_file() for name in _BUILD_FILES):
            return path
    return next((path.parent for path in ancestors[:3] if path.name == "src"), source_root)


def find_source_roots(project_directory: Path, encoding: str) -> list[Path]:
    """Finds the roots under `project_directory`, from one file of each top-level package."""
    roots: dict[Path, None] = {}
    top_level_packages: set[Path] = set()
    pending = deque([project_directory])
    for _ in range(MAX_DIRECTORY_COUNT):
        if not pending:
            break
        directory = pending.popleft()
        if not top_level_packages.isdisjoint(directory.parents):
            continue
        file_names, directory_names = list_directory(directory)
        package = _read_directory_package(directory, file_names, encoding)
        root = None if package is None else get_source_root(directory, package)
        if root:
            roots[root] = None
        if root and package:
            top_level_packages.add(root / package.partition(".")[0])
            continue
        skipped = {"node_modules"}
        if not _BUILD_FILES.isdisjoint(file_names):
            skipped |= _OUTPUT_DIRECTORIES
        if directory.parent.name == "src":
            skipped.add("resources")
        pending += (
            directory / name
            for name in directory_names
            if name not in skipped and not name.startswith(".")
        )
    return list(roots)


def list_directory(directory: Path) -> tuple[list[str], list[str]]:
    """Lists the sorted names of the files and of the subdirectories; none if it is unreadable."""
    _, directory_names, file_names = next(directory.walk(), (directory, [], []))
    return sorted(file_names), sorted(directory_names)


def _read_directory_package(directory: Path, file_names: list[str], encoding: str) -> str | None:
    """Reads the package that the first readable Java file declares; None if there is no file."""
    for name in file_names:
        if name.endswith(".java") and name != "module-info.java":
            try:
                return _read_package_name(read_source_text(directory / name, encoding))
            except OSError, SourceError:
                continue
    return None


def _read_package_name(code: str) -> str:
    words = (token[0] for token in lexing.scan_tokens(code) if token.lastgroup != "comment")
    for word in words:
        if word == "package":
            return "".join(iter(lambda: next(words, ";"), ";"))
        if word in ("import", "class", "interface", "enum"):
            break
    return ""
