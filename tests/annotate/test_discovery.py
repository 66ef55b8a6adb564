import os
import subprocess
from pathlib import Path

import pytest

from glossator import GlossatorError
from glossator.project.discovery import discover_files


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_files(*names, text="public class A {}\n"):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def find_files(*paths, exclude=()):
    return {str(file.path): file.skipped for file in discover_files(map(Path, paths), exclude)}


def test_each_java_file_is_found_once_in_a_fixed_order():
    write_files("b/B.java", "a/A.java", "Z.java", "notes.txt", ".hidden/H.java", "odd.java/C.java")
    expected = ["Z.java", "a/A.java", "b/B.java", "odd.java/C.java"]
    assert list(find_files(".", "a", "b/../Z.java")) == expected


def test_build_output_is_skipped_but_not_a_package_or_module_of_that_name():
    write_files("target/generated-sources/a/A.java", "app/build/gen/a/A.java", text="package a;\n")
    write_files(
        "src/a/build/B.java", "lib/a/build/B.java", text="// package no;\npackage a.build;\n"
    )
    write_files("build/src/main/java/a/C.java", text="package a;\n")
    os.mkfifo("target/Pipe.java")
    expected = {"src/a/build/B.java", "lib/a/build/B.java", "build/src/main/java/a/C.java"}
    assert set(find_files(".")) == expected


def test_ignored_files_are_skipped_unless_named():
    write_files("out/A.java", "src/OldA.java", "src/OldKept.java", "src/Local.java", "src/B.java")
    write_files(".gitignore", text="out/\r\nOld*.java\r\n")
    write_files("src/.gitignore", text="!OldKept.java\n")
    write_files(".git/info/exclude", text="Local.java\n")
    assert list(find_files(".")) == list(find_files("src")) == ["src/B.java", "src/OldKept.java"]
    assert list(find_files("out", "src/OldA.java")) == ["out/A.java", "src/OldA.java"]


@pytest.mark.parametrize("line", ["!", "a\\", "[z-a]", "[", "a\\ \\", "***/"])
def test_malformed_gitignore_line_is_ignored(line):
    write_files("A.java", "B.java")
    write_files(".gitignore", text=f"{line}\nB.java\n")
    assert list(find_files(".")) == ["A.java"]


@pytest.mark.parametrize("pattern", ["test", "**/test/**", "*Test.java", "./app/test", "test/*"])
def test_exclude_pattern_skips_matching_files(pattern):
    write_files("app/main/A.java", "app/test/ATest.java")
    assert list(find_files("app", exclude=[pattern])) == ["app/main/A.java"]


def test_exclude_takes_an_absolute_path():
    write_files("app/main/A.java", "app/test/ATest.java")
    assert list(find_files("app", exclude=[str(Path("app/test").absolute())])) == [
        "app/main/A.java"
    ]


def test_invalid_exclude_pattern_is_reported():
    with pytest.raises(GlossatorError, match="invalid exclude pattern"):
        find_files(".", exclude=["a\\"])


def test_links_and_loops_are_reported_and_not_followed():
    write_files("src/A.java")
    Path("src/Link.java").symlink_to("A.java")
    Path("src/Loop.java").symlink_to("Loop.java")
    Path("src/up").symlink_to("..")
    links = dict.fromkeys(["src/Link.java", "src/Loop.java", "src/up"], "symbolic link")
    assert find_files("src") == {"src/A.java": None, **links}


@pytest.mark.parametrize(
    "name", ["my app/A b.java", 'a"b\\c\td/A.java', "größe/A.java", "-x/A.java"]
)
def test_diff_of_a_path_with_special_characters_applies(glossator, git_apply, name):
    write_files(name)
    [result] = glossator.annotate_files(".", min_confidence=0)
    git_apply(result.diff(), ".")
    assert Path(name).read_bytes().startswith(b"/**")


@pytest.mark.parametrize(
    ("directory", "paths", "expected_names"),
    [
        ("here", ["src"], ["src/A.java"]),
        ("here", ["../repo/src"], ["src/B.java"]),
        ("here", ["../loose"], ["src/C.java"]),
        ("here", ["../loose/src/C.java"], ["C.java"]),
        ("here", ["src", "../repo/src"], ["here/src/A.java", "repo/src/B.java"]),
        ("repo/src", [".."], ["lib/D.java", "src/B.java"]),
        ("repo/src", [".", "../lib"], ["src/B.java", "lib/D.java"]),
    ],
)
def test_a_diff_has_one_path_base(glossator, git_apply, directory, paths, expected_names):
    write_files("here/src/A.java", "repo/src/B.java", "loose/src/C.java", "repo/lib/D.java")
    subprocess.run(["git", "init", "--quiet", "repo"], check=True)
    os.chdir(directory)
    annotations = glossator.annotate_files(paths, min_confidence=0)
    results = list(annotations)
    assert [result.name for result in results] == expected_names
    git_apply(b"".join(result.diff() for result in results), annotations.patch_base)
    assert all(result.path.read_bytes() == result.annotation.content for result in results)
