"""Resolves the projects of a corpus, and reads their Java files from disk or from git."""

import os
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from glossator.corpus.examples import SPLITS
from glossator.corpus.splits import assign_splits, read_splits
from glossator.errors import GlossatorError
from glossator.project.git import Git, is_repository_root
from glossator.project.walker import walk_java_files


@dataclass(frozen=True)
class Project:
    """A directory or a git repository."""

    name: str
    location: Path
    split: str = "train"
    #: The commit to read, or None for the files on disk.
    commit: str | None = None


@dataclass(frozen=True)
class FileEntry:
    """A Java file of a project."""

    path: str
    #: In bytes; 0 if the blob is missing.
    size: int
    blob_id: str | None = None


def resolve_projects(paths: Sequence[Path], splits_path: Path | None) -> list[Project]:
    """Returns a project for each of `paths`, sorted by split and name.

    The split comes from the table at `splits_path`, or else from a hash of the project's name.
    """
    for path in paths:
        if not path.is_dir():
            raise GlossatorError(f"{path}: no such directory")
    projects = [
        Project(_get_name_parts(path)[-1], path, commit=_get_default_commit(path)) for path in paths
    ]
    projects = (
        _apply_split_table(projects, splits_path) if splits_path else _apply_hash_splits(projects)
    )
    for name, count in Counter(project.name for project in projects).items():
        if count > 1:
            raise GlossatorError(
                f"{count} projects have the same name, {name!r}: "
                "rename one, or list each as OWNER/NAME in --splits"
            )
    return sorted(
        map(_pin_commit, projects), key=lambda project: (SPLITS.index(project.split), project.name)
    )


def list_java_files(project: Project) -> list[FileEntry]:
    """Returns the Java files of `project`, sorted by path."""
    if project.commit is None:
        return sorted(_list_files_on_disk(project), key=lambda entry: entry.path)
    git = Git(project.location)
    listing = git.read_output("ls-tree", "-rz", project.commit).decode("utf-8", "replace")
    rows = (row.split("\t", 1) for row in listing.split("\0") if row.endswith(".java"))
    blob_ids = {path: metadata.split()[2] for metadata, path in rows if metadata.startswith("100")}
    # `ls-tree --long` would give the sizes, but fails on a blob that a partial clone lacks.
    request = "".join(f"{blob_id}\n" for blob_id in blob_ids.values()).encode()
    sizes = git.read_output("cat-file", "--batch-check=%(objectsize)", stdin=request).splitlines()
    return [
        FileEntry(path, int(size) if size.isdigit() else 0, blob_id)
        for (path, blob_id), size in zip(blob_ids.items(), sizes, strict=True)
    ]


def read_files(project: Project, files: Sequence[FileEntry]) -> Iterator[bytes | None]:
    """Yields the content of each of `files`, or None for a file that cannot be read."""
    if project.commit is None:
        yield from (_read_file(f"{project.location}/{entry.path}") for entry in files)
        return
    request = "".join(f"{entry.blob_id}\n" for entry in files).encode()
    output = Git(project.location).read_output("cat-file", "--batch", stdin=request)
    offset = 0
    for _ in files:
        start = output.index(b"\n", offset) + 1
        size = output[offset:start].split()[-1]
        yield output[start : start + int(size)] if size.isdigit() else None
        offset = start + int(size) + 1 if size.isdigit() else start


def _list_files_on_disk(project: Project) -> Iterator[FileEntry]:
    """Skips submodules: each is another project, which may belong to another split."""
    for entry in walk_java_files(project.location, include_submodules=False):
        if not (entry.skip_reason or entry.problem):
            with suppress(FileNotFoundError):
                status = project.location.joinpath(*entry.parts).lstat()
                if stat.S_ISREG(status.st_mode):
                    yield FileEntry("/".join(entry.parts), status.st_size)


def _pin_commit(project: Project) -> Project:
    """Returns `project` with its commit resolved to a full hash, for the manifest."""
    if project.commit is None:
        return project
    commit_id = Git(project.location).resolve_commit(project.commit)
    if commit_id is None:
        raise GlossatorError(f"{project.location}: has no commit {project.commit}")
    return replace(project, commit=commit_id)


def _read_file(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path doubles the cost)
            return file.read()
    except OSError:
        return None


def _get_name_parts(path: Path) -> list[str]:
    """Returns the last two components of `path`, without `.git`, as in `[owner, name]`."""
    normalized_path = Path(os.path.normpath(path.absolute())).as_posix()
    return normalized_path.removesuffix(".git").strip("/").split("/")[-2:]


def _get_default_commit(path: Path) -> str | None:
    """Returns `HEAD` for a bare repository, which has no files on disk, and otherwise None."""
    return "HEAD" if (path / "HEAD").is_file() and (path / "objects").is_dir() else None


def _apply_hash_splits(projects: list[Project]) -> list[Project]:
    splits = assign_splits(project.name for project in projects)
    return [replace(project, split=splits[project.name]) for project in projects]


def _apply_split_table(projects: list[Project], splits_path: Path) -> list[Project]:
    rows = read_splits(splits_path)
    resolved = []
    for project in projects:
        row = rows.get("/".join(_get_name_parts(project.location))) or rows.get(project.name)
        if row is None:
            raise GlossatorError(f"{splits_path}: no row for {project.location}")
        is_repository = project.commit or is_repository_root(project.location)
        commit = row.commit if is_repository and row.commit else project.commit
        resolved.append(Project(row.repository, project.location, row.split, commit))
    return resolved
