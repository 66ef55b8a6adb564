"""Selects the Java files that a user's paths name, each with its settings."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from glossator.errors import Problem
from glossator.project.git import Git, find_repository_root, split_names
from glossator.project.settings import Settings, SettingsResolver, compile_patterns
from glossator.project.walker import WalkEntry, walk_java_files

#: Receives the path of each file that is not selected, and the reason.
type SkipCallback = Callable[[Path, str], None]
#: pre-commit's limit for one command line, minus room for the command and its options.
_MAX_UNSPLIT_LENGTH = (2**17 if os.name == "posix" else 2**15) - 2**12
#: What the hooks in `.pre-commit-hooks.yaml` exclude.
_RESOURCE_PATTERN = "**/src/*/resources/**"


@dataclass(frozen=True, slots=True)
class DiscoveredFile:
    """A file to process, unless it was skipped or has a problem."""

    path: Path
    #: The directory that was named, or the parent of a named file.
    root: Path
    #: The absolute path, with symbolic links resolved unless the file is a skipped link.
    real_path: Path
    settings: Settings
    skipped: str | None = None
    problem: Problem | None = None


def discover_files(
    paths: Iterable[Path],
    exclude: Sequence[str] = (),
    resolver: SettingsResolver | None = None,
    on_skip: SkipCallback | None = None,
) -> Iterator[DiscoveredFile]:
    """Yields each Java file in or under `paths` once, in a fixed order.

    A named file is selected even if git ignores it, but not if it is excluded. The patterns in
    `exclude` apply in addition to those of the settings.
    """
    resolver, is_excluded = resolver or SettingsResolver(), _build_matcher(exclude)
    visited = set()
    for named_path in paths:
        if is_directory := named_path.is_dir():
            root, entries = named_path, walk_java_files(named_path, include_ignored=bool(on_skip))
        else:
            root, entries = named_path.parent, iter([WalkEntry((named_path.name,))])
        real_root = root.resolve()
        for entry in entries:
            path, location = root.joinpath(*entry.parts), real_root.joinpath(*entry.parts)
            real_path = location if is_directory else location.resolve()
            reason = entry.skip_reason or (is_excluded(path, root) and "excluded by --exclude")
            # A named link is excluded by its own path and by that of its target.
            for candidate in () if reason else dict.fromkeys((location, real_path)):
                if file := resolver.find_excluding_file(candidate, real_root):
                    reason = f"excluded by {os.path.relpath(file)}"
            if reason:
                if on_skip:
                    on_skip(path, reason)
            elif real_path not in visited:
                visited.add(real_path)
                settings = resolver.get_file_settings(real_path)
                skipped = "symbolic link" if entry.is_link else None
                yield DiscoveredFile(path, root, real_path, settings, skipped, entry.problem)


def find_unsplit_paths(batch: Sequence[Path]) -> list[Path]:
    """Returns all files of the pre-commit run that passed `batch`; pre-commit splits a long list.

    A run covers a range of commits, the staged files, or all tracked files. If that list is too
    short to have been split, the result is `batch`, which reflects the user's hook filters.
    """
    # `git commit --all` stages into a temporary index.
    index_variable = {key: text for key, text in os.environ.items() if key == "GIT_INDEX_FILE"}
    git, diff_options = Git(Path(), index_variable), ("-z", "--name-only", "--diff-filter=d")
    first = git.resolve_commit(os.environ.get("PRE_COMMIT_FROM_REF", ""))
    last = git.resolve_commit(os.environ.get("PRE_COMMIT_TO_REF", ""))
    commands: list[tuple[str, ...]] = [("ls-files", "-z")]
    if first and last:
        base = git.execute("merge-base", first, last).stdout.decode().strip() or first
        commands.insert(0, ("diff-tree", "-r", *diff_options, base, last))
    elif head := git.resolve_commit("HEAD"):
        commands.insert(0, ("diff-index", "--cached", *diff_options, head))
    for command in commands:
        listing = git.read_output(*command, "--", "*.java")
        paths = list(map(Path, split_names(listing)))
        if set(batch) <= set(paths):
            if len(listing) > _MAX_UNSPLIT_LENGTH:
                return list(filter(_is_passed_to_hook, paths))
            break
    return list(batch)


def _is_passed_to_hook(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and not path.full_match(_RESOURCE_PATTERN)


def _build_matcher(patterns: Sequence[str]) -> Callable[[Path, Path], bool]:
    """Returns a test of a path, relative to its root or to the working directory."""
    relative = compile_patterns(tuple(patterns))
    # Only these are matched with an absolute path, where `test` could match a distant ancestor.
    absolute = compile_patterns(tuple(pattern for pattern in patterns if pattern.startswith("/")))

    def is_excluded(path: Path, root: Path) -> bool:
        return bool(patterns) and (
            absolute.match_file(path.absolute())
            or relative.match_file(path.relative_to(root))
            or relative.match_file(os.path.relpath(path))
        )

    return is_excluded


def find_patch_base(files: Iterable[DiscoveredFile]) -> Path:
    """Returns the one directory that the paths in a patch of `files` are relative to.

    That is the first of these to contain every named path: the working directory, the root of a
    repository, their closest common ancestor.
    """
    roots: dict[Path, Path] = {}
    directories = set()
    for file in files:
        if file.real_path.is_file():
            if file.root not in roots:
                roots[file.root] = file.root.resolve()
            directories |= {roots[file.root], file.real_path.parent}
    common_directory = Path(os.path.commonpath(directories or [Path.cwd()]))
    if common_directory.is_relative_to(Path.cwd()):
        return Path.cwd()
    return find_repository_root(common_directory) or common_directory
