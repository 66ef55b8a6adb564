"""Creates git repositories for tests."""

import subprocess


def run_git(directory, *arguments):
    settings = ["user.name=Test", "user.email=test@example.invalid", "commit.gpgSign=false"]
    options = [part for setting in settings for part in ("-c", setting)]
    command = ["git", *options, *map(str, arguments)]
    return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True).stdout


def commit_files(directory, files):
    """Writes `files` and commits all changes in `directory`, creating the repository if needed."""
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(text.encode())
    run_git(directory, "init", "--quiet", "--initial-branch=main")
    run_git(directory, "add", "--all")
    run_git(directory, "commit", "--quiet", "--allow-empty", "--message=Change")
