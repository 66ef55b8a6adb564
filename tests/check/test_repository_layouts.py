"""`--since` in submodules and in sparse, shallow and partial clones."""

from pathlib import Path

import pytest
from repositories import commit_files, run_git

from glossator import GlossatorError
from glossator.project.changed_lines import select_changed_files
from glossator.project.discovery import discover_files
from glossator.project.settings import SettingsResolver

SOURCE = "public class A {\n  int one;\n}\n"
EDITED = SOURCE.replace("one", "two")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def get_changed_spans(path, revision):
    files = discover_files([Path(path)], resolver=SettingsResolver(since=revision))
    return {
        str(file.path): changed_lines.spans for file, changed_lines in select_changed_files(files)
    }


def test_submodule_uses_its_own_revisions(tmp_path, monkeypatch):
    commit_files(tmp_path / "inner", {"A.java": SOURCE})
    run_git("inner", "tag", "inner-v1")
    commit_files(tmp_path / "inner", {"A.java": EDITED})
    commit_files(tmp_path, {})
    assert get_changed_spans("inner", "inner-v1") == {"inner/A.java": ((2, 2),)}
    commit_files(tmp_path / "inner", {"B.java": "class B {}\n"})
    assert get_changed_spans("inner", "HEAD") == {"inner/B.java": ((1, 1),)}
    monkeypatch.chdir("inner")
    assert get_changed_spans(".", "HEAD") == {}
    assert get_changed_spans("A.java", "HEAD~2") == {"A.java": ((2, 2),)}


@pytest.mark.parametrize("index_option", ["--sparse-index", "--no-sparse-index"])
def test_sparse_checkout(tmp_path, index_option):
    commit_files(tmp_path, {"in/A.java": SOURCE, "out/B.java": "class B {}\n"})
    run_git(tmp_path, "sparse-checkout", "set", "--cone", index_option, "in")
    Path("new").mkdir()
    Path("new/C.java").write_text("class C {}\n")
    Path("in/A.java").write_text(EDITED)
    assert get_changed_spans(".", "HEAD") == {"in/A.java": ((2, 2),), "new/C.java": ((1, 1),)}


def test_shallow_clone_without_a_merge_base_is_an_error(tmp_path):
    origin = tmp_path / "origin"
    commit_files(origin, {"A.java": SOURCE})
    run_git(origin, "branch", "topic")
    commit_files(origin, {"A.java": EDITED})
    run_git(
        ".", "clone", "--depth=1", "--no-single-branch", "--branch=topic", origin.as_uri(), "clone"
    )
    with pytest.raises(GlossatorError, match=r"no merge base.*shallow"):
        get_changed_spans("clone", "origin/main")
    run_git("clone", "fetch", "--unshallow")
    assert get_changed_spans("clone", "origin/main") == {}


def test_partial_clone_needs_only_the_blobs_of_its_sparse_checkout(tmp_path):
    origin = tmp_path / "origin"
    commit_files(origin, {"in/A.java": SOURCE})
    commit_files(origin, {"in/A.java": EDITED, "out/B.java": "class B {}\n"})
    commit_files(origin, {"out/B.java": "class B { int b; }\n"})
    run_git(origin, "config", "uploadpack.allowFilter", "true")
    run_git(".", "clone", "--filter=blob:none", "--sparse", origin.as_uri(), "clone")
    run_git("clone", "sparse-checkout", "set", "in")
    assert get_changed_spans("clone", "HEAD~1") == {}
    with pytest.raises(GlossatorError, match="partial clone") as error:
        get_changed_spans("clone", "HEAD~2")
    run_git("clone", *str(error.value).rpartition("with git ")[2].split())
    assert get_changed_spans("clone", "HEAD~2") == {"clone/in/A.java": ((2, 2),)}


def test_no_program_of_the_repository_runs(tmp_path, monkeypatch):
    commit_files(tmp_path, {"A.java": SOURCE, ".gitattributes": "*.java filter=a=b diff=custom\n"})
    for script in map(Path, ("git", ".git/hooks/post-index-change")):
        script.parent.mkdir(exist_ok=True)
        script.write_text(f"#!/bin/sh\n: > '{tmp_path}/executed'\n")
        script.chmod(0o755)
    run_git(tmp_path, "config", "filter.a=b.required", "true")
    for key in (
        *("core.fsmonitor", "diff.external", "diff.custom.command", "diff.custom.textconv"),
        *("filter.a=b.clean", "filter.a=b.process"),
    ):
        run_git(tmp_path, "config", key, tmp_path / "git")
    Path("A.java").write_text(EDITED)
    Path("B.java").write_text("class B {}\n")
    monkeypatch.setenv("PATH", ".", prepend=":")
    assert get_changed_spans(".", "HEAD") == {"A.java": ((2, 2),), "B.java": ((1, 1),)}
    assert not Path("executed").exists()
