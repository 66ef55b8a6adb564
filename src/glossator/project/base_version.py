"""The Java files of a repository as they were at an earlier commit."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from glossator.project.git import Git, GitError, find_repository_root

_get_git = lru_cache(maxsize=8)(Git)


@dataclass(frozen=True)
class BaseCommit:
    """The commit that a work tree is compared with."""

    repository_root: Path
    commit: str
    #: The old blob id of each Java file that was edited, renamed or deleted, by its old name.
    blob_ids: Mapping[str, str] = field(compare=False, repr=False)
    #: The present name of each of those that was not deleted, by its old name.
    new_names: Mapping[str, str] = field(compare=False, repr=False)

    def read_file(self, name: str) -> bytes:
        """Returns the content of the file `name`, a key of `blob_ids`."""
        return _get_git(self.repository_root).read_output("cat-file", "blob", self.blob_ids[name])


def read_previous_version(real_path: Path) -> bytes | None:
    """Returns `real_path` before its last change, committed or not; None if git cannot."""
    if repository_root := find_repository_root(real_path.parent):
        name = real_path.relative_to(repository_root).as_posix()
        with suppress(GitError, OSError):
            git = _get_git(repository_root)
            committed = git.read_output("cat-file", "blob", f"HEAD:{name}")
            if committed.split() != real_path.read_bytes().split():
                return committed
            commit = git.read_line("rev-list", "-1", "HEAD", "--", f":(literal){name}")
            return git.read_output("cat-file", "blob", f"{commit}^:{name}")
    return None


class BaseSources(Mapping[Path, bytes]):
    """The UTF-8 content at `base` of each changed file, by its old path, read on demand."""

    def __init__(self, base: BaseCommit, encoding: str) -> None:
        self._base, self._encoding = base, encoding
        self._names = {base.repository_root / name: name for name in base.blob_ids}

    def __getitem__(self, path: Path) -> bytes:
        return self._base.read_file(self._names[path]).decode(self._encoding, "replace").encode()

    def __contains__(self, path: object) -> bool:
        return path in self._names

    def __iter__(self) -> Iterator[Path]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
