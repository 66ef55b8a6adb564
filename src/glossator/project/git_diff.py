"""Asks git which lines of a work tree's Java files differ from a revision."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from glossator.errors import GlossatorError
from glossator.project.base_version import BaseCommit
from glossator.project.git import Git, GitError, split_names

#: First and last lines, in order. Lines deleted after line 7 leave (7.5, 7.5).
type LineSpans = tuple[tuple[float, float], ...]

_JAVA = "*.java"
_NAMES = re.compile(rb"^--- (.*?)\t?\n\+\+\+ (.*?)\t?$", re.MULTILINE)
#: The patch of a deleted file has its name only in the first line, twice.
_DELETED_NAME = re.compile(rb'("?a/(.*)) "?b/\2\ndeleted file ')
_OLD_BLOB_ID = re.compile(rb"^index (\w+)\.\.", re.MULTILINE)
#: These omit the `*` in the margin of a comment.
_REMOVED_TEXT, _ADDED_TEXT = (
    re.compile(rb"\n%s[ \t]*+(?:\*(?!\S))?(.*)" % sign) for sign in (b"-", rb"\+")
)
_TOKEN = re.compile(rb""""(?:[^"\\]|\\.)*+"?|'[ \t]'|[\w\x80-\xff]++|\+\+|--|\S""")
_HUNK = re.compile(rb"-\S+ \+(\d+)(?:,(\d+))? @@")
_COMMENT_OR_ANNOTATION = re.compile(rb"-\s*(?://|@|.*\*/\s*$)")
_SHALLOW_HINT = "; this clone is shallow, so fetch its history with git fetch --unshallow"


def find_base_commit(repository_root: Path, revision: str, named_directory: Path) -> str | None:
    """Returns the id of the commit to compare with, or None if the whole repository is newer.

    In a submodule, `revision` is the superproject's if the run starts there: if `named_directory`
    is outside the submodule, or if the working directory is and the superproject has `revision`.
    """
    git = Git(repository_root)
    if name := git.read_line("rev-parse", "--show-superproject-working-tree"):
        superproject = Git(Path(name).resolve())
        if not named_directory.is_relative_to(repository_root) or (
            Path.cwd().is_relative_to(superproject.directory)
            and not Path.cwd().is_relative_to(repository_root)
            and superproject.resolve_commit(revision)
        ):
            return _find_pinned_commit(git, superproject, revision, named_directory)
    commit = git.resolve_commit(revision)
    if commit is None:
        if revision == "HEAD":  # Nothing is committed yet.
            return None
        cause = f"{revision!r} is not a commit of the repository at {repository_root}"
        raise GlossatorError(cause + (_SHALLOW_HINT if _is_shallow(git) else ""))
    # Commits on `revision` after the merge base are not changes of the current branch.
    if merge_base := git.execute("merge-base", commit, "HEAD").stdout.decode().strip():
        return merge_base
    if _is_shallow(git):
        cause = f"{revision!r} and HEAD have no merge base in the repository at {repository_root}"
        raise GlossatorError(cause + _SHALLOW_HINT)
    return commit


def _find_pinned_commit(
    git: Git, superproject: Git, revision: str, named_directory: Path
) -> str | None:
    base = find_base_commit(superproject.directory, revision, named_directory)
    gitlink = git.directory.relative_to(superproject.directory).as_posix()
    pinned = base and superproject.resolve_object(f"{base}:{gitlink}")
    if pinned and not git.resolve_commit(pinned):
        cause = f"the submodule at {git.directory} lacks commit {pinned}, which {revision!r} pins"
        raise GlossatorError(cause + (_SHALLOW_HINT if _is_shallow(git) else ""))
    return pinned


def _is_shallow(git: Git) -> bool:
    return git.read_line("rev-parse", "--is-shallow-repository") == "true"


class FileChange(NamedTuple):
    """The difference between a file and its version at the base commit."""

    spans: LineSpans = ()
    #: The name at the base commit; None if the file is new or unchanged.
    old_name: str | None = None


def read_changes(repository_root: Path, base: str) -> tuple[BaseCommit, dict[str, FileChange]]:
    """Returns the changes since the commit `base`, for each Java file that git can list.

    A change of white space alone does not count.
    """
    with _open_index_with_untracked(repository_root) as git:
        tagged_names = split_names(git.read_output("ls-files", "-z", "-t", "--", _JAVA))
        # Unlike `git diff`, this reads none of the settings that reshape a patch.
        result = git.execute(
            *("-c", "core.quotePath=true", "diff-index", "--unified=0", "--find-renames", "--text"),
            *("--no-ext-diff", "--no-textconv", "--ignore-submodules=all", "--ignore-cr-at-eol"),
            *("--ignore-space-change", "--irreversible-delete", "--full-index", base, "--", _JAVA),
            *_build_sparse_exclusions(repository_root, tagged_names),
        )
        if result.returncode and b"promisor" in result.stderr:
            raise GitError(
                f"the partial clone at {repository_root} lacks files of commit {base}; "
                f"fetch them with git diff --shortstat {base}"
            )
        patch = git.check_result(result)
    changes = {name[2:]: FileChange() for name in tagged_names}
    blob_ids = {}
    for section in patch.split(b"\ndiff --git "):
        header, *hunks = section.split(b"\n@@ ")
        if names := _NAMES.search(header):
            old_name, new_name = map(_parse_name, names.groups())
        elif deleted := _DELETED_NAME.search(header):
            old_name, new_name = _parse_name(deleted[1]), None
        else:
            continue
        if old_name and (blob_id := _OLD_BLOB_ID.search(header)):
            blob_ids[old_name] = blob_id[1].decode()
        if new_name:
            spans = (_parse_span(hunk) for hunk in hunks if not _is_reformatting(hunk))
            changes[new_name] = FileChange(tuple(spans), old_name)
    new_names = {change.old_name: name for name, change in changes.items() if change.old_name}
    return BaseCommit(repository_root, base, blob_ids, new_names), changes


def _parse_name(name: bytes) -> str | None:
    """Removes the quotes and the `a/` or `b/` from a `name` in a patch."""
    unquoted = name.strip(b'"').decode("unicode_escape").encode("latin-1")
    return None if name == b"/dev/null" else os.fsdecode(unquoted[2:])


def _is_reformatting(hunk: bytes) -> bool:
    """Whether the removed and the added lines of `hunk` have the same tokens."""
    removed, added = (
        [token for text in pattern.findall(hunk) for token in _TOKEN.findall(text)]
        for pattern in (_REMOVED_TEXT, _ADDED_TEXT)
    )
    return removed == added


def _build_sparse_exclusions(repository_root: Path, tagged_names: list[str]) -> list[str]:
    """Returns pathspecs for the directories outside a sparse checkout, which may lack blobs."""
    directories = {Path(name[2:]).parent for name in tagged_names if name.startswith("S")}
    outermost = (
        next((path for path in paths if not (repository_root / path).exists()), None)
        for paths in ([*reversed(directory.parents), directory] for directory in directories)
    )
    return sorted({f":(exclude,literal){path.as_posix()}" for path in outermost if path})


def _parse_span(hunk: bytes) -> tuple[float, float]:
    header = _HUNK.match(hunk)
    assert header
    start, count = int(header[1]), int(header[2] or 1)
    if count:
        return start, start + count - 1
    # A deleted comment or annotation belonged to the code that now follows the gap.
    last_deleted = hunk.rstrip(b"\n").rpartition(b"\n")[2]
    return start + 0.5, start + (1 if _COMMENT_OR_ANNOTATION.match(last_deleted) else 0.5)


@contextmanager
def _open_index_with_untracked(repository_root: Path) -> Iterator[Git]:
    """Yields git with an index that lists untracked files too, so a plain `mv` is a rename.

    That index is a temporary copy: nothing is written into the repository.
    """
    git = Git(repository_root)
    names = split_names(git.read_output("ls-files", "-z", "-o", "--exclude-standard", "--", _JAVA))
    if not names:
        yield git
        return
    index = repository_root / git.read_line("rev-parse", "--git-path", "index")
    # These entries have no file status, so git reads each file and never looks up this id.
    blob_id = git.read_line("hash-object", "--stdin")
    entries = "".join(f"100644 {blob_id}\t{name}\0" for name in names if not name.endswith("/"))
    with TemporaryDirectory() as temp_directory:
        temp_index = Path(temp_directory, "index")
        if index.exists():
            shutil.copy2(index, temp_index)
        git = Git(repository_root, {"GIT_INDEX_FILE": str(temp_index)})
        git.read_output(
            *("-c", "core.splitIndex=false", "-c", "index.sparse=false"),
            *("-c", "core.ignoreStat=false", "update-index", "--replace", "-z", "--index-info"),
            stdin=os.fsencode(entries),
        )
        yield git
