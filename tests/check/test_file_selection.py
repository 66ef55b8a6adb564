"""Which files the commands select, and with which settings."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest
from repositories import commit_files, run_git

from glossator import GlossatorError
from glossator.corpus.projects import Project, list_java_files
from glossator.project.discovery import discover_files

UNDOCUMENTED = "public class A {}\n"
DOCUMENTED = "/** A. */\npublic class A { private A() {} }\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def list_files(*paths, **options):
    return [str(file.path) for file in discover_files(map(Path, paths), **options)]


@pytest.mark.parametrize("is_repository", [True, False])
def test_allow_list_selects_java_files(tmp_path, is_repository):
    write_files({".gitignore": "*\n!*/\n!*.java\n", "src/a/A.java": UNDOCUMENTED})
    if is_repository:
        run_git(tmp_path, "init")
    assert list_files(".") == list_files("src") == list_files("src/a") == ["src/a/A.java"]


def test_tracked_file_is_selected_despite_an_ignore_rule(tmp_path):
    commit_files(tmp_path, {"out/A.java": UNDOCUMENTED, "Deleted.java": UNDOCUMENTED})
    write_files({".gitignore": "out/\n", "out/B.java": UNDOCUMENTED})
    Path("Deleted.java").unlink()
    assert list_files(".") == ["out/A.java"]
    assert list_files("out") == ["out/A.java", "out/B.java"]


def test_global_and_worktree_ignore_files_apply(tmp_path, monkeypatch):
    commit_files(tmp_path / "main", {"A.java": UNDOCUMENTED})
    run_git("main", "worktree", "add", "../linked")
    write_files({"config/git/ignore": "B.java\n", "main/.git/info/exclude": "C.java\n"})
    write_files({f"linked/{name}.java": UNDOCUMENTED for name in "BCD"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    assert list_files("linked") == ["linked/A.java", "linked/D.java"]


def test_ignore_files_apply_without_git(tmp_path, monkeypatch):
    commit_files(
        tmp_path, {".gitignore": "B.java\n", "src/A.java": UNDOCUMENTED, "src/B.java": UNDOCUMENTED}
    )
    monkeypatch.setenv("PATH", str(tmp_path / "absent"))
    assert list_files("src") == ["src/A.java"]


@pytest.mark.parametrize("seed", range(25))
def test_ignore_files_outside_a_repository_agree_with_git(tmp_path, seed):
    generator = random.Random(seed)
    patterns = "* */ ** *.java a a/ /a /a/ a/* a/** a/*/ **/b a/**/b a/b b/ A.java /A.java [ab]"
    directories = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/a/b/"]
    write_files(
        {f"{directory}{name}.java": UNDOCUMENTED for directory in directories for name in "AB"}
    )
    for directory in ("", generator.choice(directories)):
        lines = [
            generator.choice(["", "!"]) + pattern
            for pattern in generator.sample(patterns.split(), 4)
        ]
        write_files({f"{directory}.gitignore": "\n".join(lines)})
    outside_repository = list_files(".")
    run_git(tmp_path, "init")
    assert outside_repository == list_files(".")


def test_nested_repositories_use_their_own_rules(tmp_path):
    commit_files(tmp_path / "module", {"B.java": UNDOCUMENTED, ".gitignore": "Z.java\n"})
    commit_files(tmp_path, {"A.java": UNDOCUMENTED})
    commit_files(tmp_path / "untracked", {"C.java": UNDOCUMENTED})
    write_files({"module/Z.java": UNDOCUMENTED})
    assert list_files(".") == ["A.java", "module/B.java", "untracked/C.java"]
    assert [entry.path for entry in list_java_files(Project("project", tmp_path))] == ["A.java"]


def test_tracked_directory_replaced_by_a_link_is_not_followed(tmp_path):
    commit_files(tmp_path / "project", {"src/A.java": UNDOCUMENTED})
    shutil.move("project/src", "outside")
    Path("project/src").symlink_to("../outside")
    assert [file.skipped for file in discover_files([Path("project")])] == ["symbolic link"]


def test_resources_are_skipped_unless_named_or_a_package(tmp_path):
    fixture, source = "src/test/resources/a/A.java", "src/app/resources/B.java"
    write_files(
        {fixture: "package a;\n" + UNDOCUMENTED, source: "package app.resources;\n" + UNDOCUMENTED}
    )
    assert list_files(".") == list_files("src") == [source]
    assert list_files("src/test") == []
    assert list_files("src/test/resources") == list_files(fixture) == [fixture]
    assert [entry.path for entry in list_java_files(Project("project", tmp_path))] == [source]


def test_run_from_outside_writes_no_excluded_file(run):
    write_files(
        {
            "proj/.glossator.toml": 'exclude = ["vendor/"]\nmin-confidence = 0\n',
            "proj/vendor/lib/.glossator.toml": "malformed",
            **{
                f"proj/{name}/A.java": UNDOCUMENTED
                for name in ("src", "old", "vendor", "vendor/lib")
            },
        }
    )
    Path("Link.java").symlink_to("proj/vendor/A.java")
    options = ["--exclude", "old", "--exclude", "!vendor/"]
    result = run("annotate", "--write", "proj", "proj/vendor/A.java", "Link.java", *options)
    assert result.returncode == 0, result.stderr
    changed = [
        str(path) for path in Path("proj").rglob("*.java") if path.read_text() != UNDOCUMENTED
    ]
    assert changed == ["proj/src/A.java"]


def test_each_file_takes_its_closest_settings(glossator):
    source = "public class A {\n  void run() {}\n}\n"
    write_files(
        {
            ".glossator.toml": 'min-confidence = 0\nvisibility = "package"\n',
            "api/.glossator.toml": "min-confidence = 0\n",
            "api/A.java": source,
            "impl/A.java": source,
        }
    )

    def list_commented_names(**options):
        results = glossator.annotate_files(".", **options)
        return [[comment.name for comment in result.annotation.comments] for result in results]

    assert list_commented_names() == [["A"], ["A", "run"]]
    assert list_commented_names(visibility="public") == [["A"], ["A"]]
    write_files({"api/.glossator.toml": 'model = "absent"\n'})
    with pytest.raises(GlossatorError, match="api/absent"):
        glossator.annotate_files(".")


def test_each_threshold_applies_to_its_own_files(run):
    write_files({f"{name}/A.java": DOCUMENTED for name in "ab"} | {"b/B.java": UNDOCUMENTED})
    write_files({"a/.glossator.toml": "fail-under = 100", "b/.glossator.toml": "fail-under = 60"})
    result = run("check", ".")
    assert result.returncode == 1
    assert b"66.6% documented, 50.0% in b, under the 60% required" in result.stderr
    assert run("check", ".", "--fail-under", "60").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        ("empty", 0),
        ("empty --fail-under 0", 0),
        ("empty --fail-under 80", 1),
        ("empty --fail-under 80 --since HEAD", 1),
        ("generated --fail-under 80", 1),
        ("strict", 1),
        ("src --fail-under 80 --since HEAD", 0),
    ],
)
def test_check_without_a_file_reports_no_coverage(run, tmp_path, arguments, exit_code):
    files = {"empty/notes.txt": "", "generated/A.java": "// DO NOT EDIT\n" + UNDOCUMENTED}
    commit_files(
        tmp_path, files | {"src/A.java": UNDOCUMENTED, "strict/.glossator.toml": "fail-under = 1"}
    )
    result = run("check", *arguments.split(), "--format", "json")
    assert (result.returncode, json.loads(result.stdout)["percent"]) == (exit_code, None)
    assert b"100" not in result.stderr


@pytest.mark.parametrize("command", ["annotate", "check"])
def test_empty_selection_names_the_path_as_typed(run, command):
    expected = f"Found no Java file to {command} in . (--verbose lists the skipped files)"
    assert run(command, ".").stderr.decode().splitlines()[0] == expected


@pytest.mark.parametrize("command", ["annotate", "check"])
def test_verbose_gives_the_reason_for_each_skipped_file(run, tmp_path, command):
    expected_reasons = {
        ".mvn/A.java": "hidden",
        "old/A.java": "excluded by --exclude",
        "out/A.java": "ignored by git",
        "src/A.java": "unchanged since HEAD",
        "src/test/resources/A.java": "in a resource directory",
        "target/A.java": "build output",
        "vendor/A.java": "excluded by .glossator.toml",
    }
    configuration = {".gitignore": "out/\n", ".glossator.toml": 'exclude = ["vendor/"]'}
    commit_files(tmp_path, dict.fromkeys(expected_reasons, UNDOCUMENTED) | configuration)
    result = run(command, ".", "--exclude", "old", "--since", "HEAD", "--verbose")
    lines = result.stderr.decode().splitlines()
    assert dict(line.split(": skipped: ") for line in lines if ": skipped: " in line) == (
        expected_reasons
    )
