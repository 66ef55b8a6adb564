"""Runs git without executing any program that a repository's configuration names."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from glossator.errors import GlossatorError

#: A git hook inherits the first four, which would tie every call to the hook's repository.
_REMOVED_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CONFIG"),
    *("GIT_DIFF_OPTS", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS"),
)
_FIXED_VARIABLES = {
    # A partial clone would fetch missing objects, through `core.sshCommand` or a remote helper.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}
_FIXED_CONFIG = ("core.fsmonitor=", f"core.hooksPath={os.devnull}")
#: Holds the empty string. `--config-env` needs it for keys that contain `=`, which `-c` rejects.
_EMPTY_VARIABLE = "GLOSSATOR_EMPTY"


class GitError(GlossatorError):
    """Git is not installed, or one of its commands failed."""


class Git:
    """Runs git in `directory`, with the file system monitor, hooks, filters and fetching disabled.

    Callers compare with `diff-index` or `diff-tree`, which run no external diff or textconv.
    """

    def __init__(self, directory: Path, variables: Mapping[str, str] | None = None) -> None:
        self.directory = directory
        # A relative entry of PATH could select a file named `git` in the user's tree.
        search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        executable = shutil.which("git", path=search_path)
        if executable is None or not Path(executable).is_absolute():
            raise GitError(f"{directory}: this needs git, which is not on the PATH")
        inherited = {key: text for key, text in os.environ.items() if key not in _REMOVED_VARIABLES}
        fixed = _FIXED_VARIABLES | {"PATH": search_path, _EMPTY_VARIABLE: ""}
        self._environment = inherited | fixed | dict(variables or {})
        self._command = [executable, *(part for item in _FIXED_CONFIG for part in ("-c", item))]
        keys = self.execute("config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout
        self._command += (f"--config-env={key}={_EMPTY_VARIABLE}" for key in split_names(keys))

    def execute(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Runs a command and returns its result, whatever its exit code."""
        return subprocess.run(
            [*self._command, *arguments],
            cwd=self.directory,
            env=self._environment,
            input=stdin,
            capture_output=True,
            check=False,
        )

    def check_result(self, result: subprocess.CompletedProcess[bytes]) -> bytes:
        """Returns the standard output in `result`; raises `GitError` if the command failed."""
        if result.returncode:
            lines = result.stderr.decode(errors="replace").strip().splitlines() or ["no message"]
            cause = next((line for line in lines if line.startswith("fatal:")), lines[0])
            raise GitError(f"git failed in {self.directory}: {cause}")
        return result.stdout

    def read_output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Returns a command's standard output; raises `GitError` if the command fails."""
        return self.check_result(self.execute(*arguments, stdin=stdin))

    def read_line(self, *arguments: str) -> str:
        """Returns a command's one line of output; raises `GitError` if the command fails."""
        return os.fsdecode(self.read_output(*arguments)).removesuffix("\n")

    def resolve_object(self, name: str) -> str | None:
        """Returns the id of the object `name`, or None. Git never parses `name` as an option."""
        if name.startswith(("-", "^")) or "\0" in name:
            return None
        result = self.execute("rev-parse", "--verify", "--quiet", name)
        if result.returncode and b"dubious ownership" in result.stderr:
            self.check_result(result)
        return None if result.returncode else result.stdout.decode().strip()

    def resolve_commit(self, revision: str) -> str | None:
        """Returns the id of the commit that `revision` names, or None."""
        object_id = self.resolve_object(revision)
        return object_id and self.resolve_object(f"{object_id}^{{commit}}")


def split_names(output: bytes) -> list[str]:
    """Splits the NUL-terminated `output` of a command that ran with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def find_repository_root(path: Path) -> Path | None:
    """Returns the root of the work tree that contains the absolute `path`, or None."""
    return next(filter(is_repository_root, (path, *path.parents)), None)


def is_repository_root(directory: Path) -> bool:
    """Returns whether `directory` has a `.git` entry."""
    return (directory / ".git").exists()
