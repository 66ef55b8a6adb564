"""The hooks in `.pre-commit-hooks.yaml`, run by pre-commit."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from repositories import commit_files, run_git

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
PARTLY_DOCUMENTED = (
    "/** A. */\npublic class A { private A() {}\n  public int getSize() { return 0; }\n}\n"
)


@pytest.fixture
def pre_commit(tmp_path):
    """Runs a hook of the real manifest, with the installed command in place of a fresh install."""
    project = tmp_path / "project"
    commit_files(project, {"src/A.java": PARTLY_DOCUMENTED, "notes.txt": "not Java"})
    variables = os.environ | {
        "PRE_COMMIT_HOME": str(tmp_path / "home"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }

    def run_hook(name, *arguments, selection=("--all-files",)):
        [hook] = (hook for hook in yaml.safe_load(MANIFEST.read_text()) if hook["id"] == name)
        installed = {"language": "system", "language_version": "default"}
        hooks = [hook | installed | {"args": list(arguments)}]
        config = yaml.safe_dump({"repos": [{"repo": "local", "hooks": hooks}]})
        (project / ".pre-commit-config.yaml").write_text(config)
        run_git(project, "add", "--all")
        command = [sys.executable, "-m", "pre_commit", "run", "--verbose", *selection]
        return subprocess.run(
            command, cwd=project, env=variables, capture_output=True, text=True, check=False
        )

    return run_hook


def test_check_fails_until_annotate_has_written(pre_commit):
    failed = pre_commit("glossator-check")
    assert failed.returncode == 1
    assert "src/A.java:3: method A.getSize has no Javadoc" in failed.stdout
    assert pre_commit("glossator-check", "--since", "HEAD").returncode == 0
    written = pre_commit("glossator-annotate", "--min-confidence", "0", "--only", "headers")
    assert "files were modified by this hook" in written.stdout
    assert pre_commit("glossator-check").returncode == 0


def test_fix_hook_repairs_a_renamed_parameter_and_passes_old_findings(pre_commit, tmp_path):
    source = (
        "public class B {\n  /** Adds.\n   * @param n how many */\n  public int add(int n);\n}\n"
    )
    commit_files(tmp_path / "project", {"src/B.java": source})
    path = tmp_path / "project/src/B.java"
    path.write_text(source.replace("int n", "int count"))
    result = pre_commit("glossator-fix", "--since", "HEAD", selection=())
    assert "files were modified by this hook" in result.stdout
    assert "exit code" not in result.stdout
    assert path.read_text() == source.replace(" n", " count")


def test_hooks_skip_resources_and_pass_if_every_file_is_excluded(pre_commit, tmp_path):
    settings = 'exclude = ["/src/A.java"]\nfail-under = 80\nmin-confidence = 0\n'
    commit_files(
        tmp_path / "project",
        {"src/test/resources/B.java": PARTLY_DOCUMENTED, ".glossator.toml": settings},
    )
    assert pre_commit("glossator-check").returncode == 0
    assert pre_commit("glossator-annotate").returncode == 0


@pytest.mark.parametrize("selection", ["staged", "all", "range"])
def test_fail_under_covers_all_batches_of_a_split_file_list(pre_commit, tmp_path, selection):
    project, directory = tmp_path / "project", Path(*["d" * 240] * 3)
    (project / directory).mkdir(parents=True)
    for index in range(200):  # The undocumented files sort last, into the second batch.
        comment = "/** Documented. */\n" if index < 180 else ""
        (project / directory / f"C{index:03}.java").write_text(
            f"{comment}public class C {{ private C() {{}} }}\n"
        )
    if selection != "staged":
        commit_files(project, {})
    options = {"staged": [], "all": ["--all-files"], "range": ["-s", "HEAD~", "-o", "HEAD"]}
    result = pre_commit("glossator-check", "--fail-under", "85", selection=options[selection])
    expected = "201 files: 89.6%" if selection == "all" else "200 files: 90.0%"
    assert (result.returncode, result.stdout.count(expected)) == (0, 2)
    assert result.stdout.count("C199.java:1") == 1


def test_hooks_install_with_the_python_version_of_the_project():
    version = (MANIFEST.parent / ".python-version").read_text().strip()
    hooks = yaml.safe_load(MANIFEST.read_text())
    assert {hook["language_version"] for hook in hooks} == {f"python{version}"}
