"""`--since` selects the declarations that changed since a git revision."""

import pytest
from repositories import commit_files, run_git

from glossator.errors import GlossatorError
from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.project.changed_lines import ChangeDetector
from glossator.project.discovery import discover_files

SOURCE = """\
public class A {
  /** One. */
  int one() {
    log();
    return 1;
  }

  int two() {
    return 2;
  }

  int three;
}
"""
ALL = ["A", "one", "two", "three"]
EDITED = SOURCE.replace("return 2", "return 22")


@pytest.fixture
def repo(tmp_path):
    commit_files(tmp_path, {"A.java": SOURCE})
    return tmp_path


def get_touched_lines(path, revision, named_path=None):
    [file] = (file for file in discover_files([named_path or path]) if file.path == path)
    return ChangeDetector().get_changed_lines(file, revision)


def list_changed_names(path, revision="HEAD", named_path=None):
    lines = get_touched_lines(path, revision, named_path)
    return [
        site.name
        for site in find_declarations(parse_java(path.read_bytes()))
        if lines.includes_site(site)
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ("return 2", "return 22", ["two"]),
        ("One.", "Uno.", ["one"]),
        ("  /** One. */\n", "", ["one"]),
        ("    log();\n", "", ["one"]),
        ("  int two() {\n    return 2;\n  }\n\n", "", []),
        ("class A", "class A<T>", ["A"]),
        ("  int three;\n", "  int three;\n  int four;\n", ["four"]),
        ("    log();\n", "++ b;\n", ["one"]),
        ("\n", "\r\n", []),
        ("\n", "\r", []),
        (SOURCE, EDITED.replace("\n", "\r"), ALL),
        ("\n  ", "\n", []),
        ("  ", "\t", []),
        (" {\n", "\n  {\n\n", []),
        ("/** One. */", "/**\n   * One.\n   */", []),
        ("int two() {\n    return 2;\n  }", "int two ( ) { return 2; }", []),
        ("    log();", "    // log();", ["one"]),
    ],
)
def test_edit_marks_affected_declarations(repo, old, new, expected):
    (repo / "A.java").write_bytes(SOURCE.replace(old, new).encode())
    assert list_changed_names(repo / "A.java") == expected


@pytest.mark.parametrize("name", ["B.java", "a b/é.java", '-q"\\\t.java'])
@pytest.mark.parametrize("staged", [True, False])
def test_a_rename_is_followed_and_nothing_is_written(repo, name, staged):
    (repo / "A.java").unlink()
    (repo / name).parent.mkdir(exist_ok=True)
    (repo / name).write_text(EDITED)
    if staged:
        run_git(repo, "add", "--all")

    def read_git_directory():
        return {path: path.read_bytes() for path in (repo / ".git").rglob("*") if path.is_file()}

    before = read_git_directory()
    assert list_changed_names(repo / name) == ["two"]
    assert read_git_directory() == before


def test_new_and_ignored_files_are_entirely_changed(repo):
    (repo / ".gitignore").write_text("C.java\n")
    for name in ("B.java", "C.java"):
        (repo / name).write_text(SOURCE)
        assert list_changed_names(repo / name) == ALL
    assert list_changed_names(repo / "A.java") == []


def test_everything_is_changed_before_first_commit(tmp_path):
    run_git(tmp_path, "init")
    (tmp_path / "A.java").write_text(SOURCE)
    assert list_changed_names(tmp_path / "A.java") == ALL


def test_commits_after_merge_base_are_ignored(repo):
    run_git(repo, "branch", "topic")
    commit_files(repo, {"A.java": SOURCE.replace("log()", "note()")})
    run_git(repo, "switch", "topic")
    commit_files(repo, {"A.java": EDITED})
    assert list_changed_names(repo / "A.java", "main") == ["two"]


def test_result_is_independent_of_git_config(repo, monkeypatch):
    for setting in ("diff.noprefix true", "color.ui always", "diff.interHunkContext 9"):
        run_git(repo, "config", *setting.split())
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=9")
    (repo / ".gitattributes").write_text("*.java -diff\n")
    (repo / "A.java").write_text(EDITED.replace("class A", "final class A"))
    assert list_changed_names(repo / "A.java") == ["A", "two"]


def test_a_submodule_is_compared_with_its_pinned_commit(repo):
    commit_files(repo / "inner", {"A.java": SOURCE})
    commit_files(repo, {})
    run_git(repo, "tag", "v1")
    commit_files(repo / "inner", {"A.java": EDITED})
    assert list_changed_names(repo / "inner" / "A.java", "v1", repo) == ["two"]
    assert list_changed_names(repo / "inner" / "A.java", "v1~1", repo) == ALL


@pytest.mark.parametrize(
    "revision", ["nope", "", "--output=out", "--all", "HEAD..HEAD", "^HEAD", "HEAD:A.java"]
)
def test_revision_must_be_a_commit(repo, revision):
    with pytest.raises(GlossatorError, match="is not a commit"):
        get_touched_lines(repo / "A.java", revision)
    assert not (repo / "out").exists()


def test_since_requires_a_repository(tmp_path):
    with pytest.raises(GlossatorError, match="needs a git repository"):
        get_touched_lines(tmp_path / "A.java", "HEAD")
