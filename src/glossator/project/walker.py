"""Lists the Java source files under a directory, for every command."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from glossator.errors import Problem, SourceError
from glossator.java.lexing import strip_comments
from glossator.project import ignore_files
from glossator.project.git import (
    Git,
    GitError,
    find_repository_root,
    is_repository_root,
    split_names,
)

_BUILD_DIRECTORIES = ("build", "target")
_NON_SOURCE_DIRECTORIES = frozenset({*_BUILD_DIRECTORIES, "resources"})
_PACKAGE = re.compile(r"\bpackage\s([\w.\s]{1,1000}+);")
_MAX_HEADER_LENGTH = 65_536
_UNREADABLE_WARNING = re.compile(r"^warning: could not open directory '(.*)': (.*)$", re.MULTILINE)
_IGNORED = "ignored by git"


class WalkEntry(NamedTuple):
    """A Java file, a symbolic link, or a directory that was not entered."""

    #: The path's components, relative to the walked directory.
    parts: tuple[str, ...]
    is_link: bool = False
    #: Why this is not source code of the project, or None if it is.
    skip_reason: str | None = None
    problem: Problem | None = None


def walk_java_files(
    directory: Path, *, include_ignored: bool = False, include_submodules: bool = True
) -> Iterator[WalkEntry]:
    """Yields the entries under `directory`: each directory's files, then its subdirectories.

    No symbolic link is followed. Entries for ignored files need `include_ignored`.
    """
    root = directory.resolve()
    entries = _Walker(root, include_ignored, include_submodules).list_directory(())
    for entry in sorted(entries, key=lambda entry: (entry.parts[:-1], entry.parts[-1:])):
        yield entry._replace(skip_reason=entry.skip_reason or _get_skip_reason(root, entry))


class _Walker(NamedTuple):
    """Asks git for the files in a work tree, and reads the file system elsewhere."""

    root: Path
    include_ignored: bool
    include_submodules: bool

    def list_directory(self, parts: tuple[str, ...]) -> Iterator[WalkEntry]:
        directory = self.root.joinpath(*parts)
        git = _open_work_tree(directory)
        return self._scan_file_system(parts) if git is None else self._list_with_git(git, parts)

    def _list_with_git(self, git: Git, prefix: tuple[str, ...]) -> Iterator[WalkEntry]:
        @cache
        def is_real_directory(name: str) -> bool:
            # The index still lists the files of a directory that a link has replaced.
            return (git.directory / name).resolve() == git.directory / name

        command = ("ls-files", "-z", "--others", "--exclude-standard")
        result = git.execute(*command, "--cached")
        # A file with a merge conflict is listed once for each stage.
        for name in dict.fromkeys(split_names(git.check_result(result))):
            name = name.removesuffix("/")
            path, parts = git.directory / name, (*prefix, *name.split("/"))
            if not is_real_directory(name.rpartition("/")[0]):
                continue
            file_type = _read_file_type(path)
            if file_type == stat.S_IFLNK:
                if name.endswith(".java") or path.is_dir():
                    yield WalkEntry(parts, is_link=True)
            elif file_type == stat.S_IFDIR:
                if self.include_submodules and is_repository_root(path):
                    yield from self.list_directory(parts)
            elif name.endswith(".java") and file_type is not None:
                yield WalkEntry(parts)
        repository_root = find_repository_root(git.directory) or git.directory
        for name, cause in _UNREADABLE_WARNING.findall(os.fsdecode(result.stderr)):
            if (path := repository_root / name).is_relative_to(self.root):
                yield WalkEntry(path.relative_to(self.root).parts, problem=Problem(cause.lower()))
        if self.include_ignored:
            for name in split_names(git.read_output(*command, "--ignored", "--", "*.java")):
                yield WalkEntry((*prefix, *name.rstrip("/").split("/")), skip_reason=_IGNORED)

    def _scan_file_system(self, prefix: tuple[str, ...]) -> Iterator[WalkEntry]:
        pending = [(prefix, ignore_files.read_inherited_rules(self.root.joinpath(*prefix)))]
        while pending:
            parent_parts, rules = pending.pop()
            directory = self.root.joinpath(*parent_parts)
            try:
                rules = [*rules, *ignore_files.read_rules(directory)]
                paths = list(directory.iterdir())
            except OSError as error:
                yield WalkEntry(parent_parts, problem=Problem.from_error(error))
                continue
            for path in paths:
                parts, is_directory = (*parent_parts, path.name), path.info.is_dir()
                if path.name == ".git" or not (is_directory or path.name.endswith(".java")):
                    continue
                if ignore_files.is_ignored(path, is_directory, rules):
                    if self.include_ignored:
                        yield WalkEntry(parts, skip_reason=_IGNORED)
                elif path.info.is_symlink() or not is_directory or path.name.startswith("."):
                    yield WalkEntry(parts, is_link=path.info.is_symlink())
                elif is_repository_root(path):
                    yield from self.list_directory(parts)
                else:
                    pending.append((parts, rules))


def _open_work_tree(directory: Path) -> Git | None:
    """Returns git for `directory`, or None if git cannot list it or ignores all of it."""
    repository_root = find_repository_root(directory)
    if repository_root is None:
        return None
    try:
        git = Git(directory)
        if Path(git.read_line("rev-parse", "--show-toplevel")) != repository_root:
            return None
    except GitError, OSError:  # Git is not installed, or rejects a repository of another user.
        return None
    if directory == repository_root:
        return git
    is_ignored = (
        git.execute("check-ignore", "--quiet", "--no-index", str(directory)).returncode == 0
    )
    return None if is_ignored else git


def _read_file_type(path: Path) -> int | None:
    """Returns the `S_IFMT` bits of `path`; None if it is deleted or outside a sparse checkout."""
    try:
        return stat.S_IFMT(path.lstat().st_mode)
    except OSError as error:  # Any other error is reported when the file is read.
        return None if error.errno in (errno.ENOENT, errno.ENOTDIR) else stat.S_IFREG


def _get_skip_reason(root: Path, entry: WalkEntry) -> str | None:
    if any(name.startswith(".") for name in entry.parts):
        return "hidden"
    if entry.problem or _NON_SOURCE_DIRECTORIES.isdisjoint(entry.parts):
        return None
    directories = (*root.parts, *entry.parts[:-1])
    for index in range(len(root.parts), len(directories)):
        name, enclosing = directories[index], directories[len(root.parts) : index + 2]
        if name in _BUILD_DIRECTORIES and "src" not in enclosing:
            reason = "build output"
        elif name == "resources" and directories[max(index - 2, 0)] == "src":
            reason = "in a resource directory"
        else:
            continue
        if not _is_in_package(root.joinpath(*entry.parts), directories[index:]):
            return reason
    return None


def _is_in_package(path: Path, directories: tuple[str, ...]) -> bool:
    """Returns whether the package that the file `path` declares ends with `directories`."""
    if not path.is_file():
        return False
    try:
        with path.open(encoding="latin-1") as stream:
            package = _PACKAGE.search(strip_comments(stream.read(_MAX_HEADER_LENGTH)))
    except OSError, SourceError:
        return False
    names = "".join(package[1].split()).split(".") if package else []
    return tuple(names[-len(directories) :]) == directories
