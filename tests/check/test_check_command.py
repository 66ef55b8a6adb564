"""The output formats and exit codes of `glossator check`."""

import json
import os

import pytest
from repositories import commit_files

from glossator.check.files import check_files
from glossator.project.changed_lines import select_changed_files
from glossator.project.discovery import discover_files
from glossator.project.settings import SettingsResolver

GOOD = "package a;\n/** Good. */\npublic class Good { private Good() {} }\n"
POOR = """\
package b.c;
/** Poor. */
public class Poor { private Poor() {}
  @Deprecated
  public void bare() {}
  /** @return nothing */
  @Override public void run() {}
  /** Size. */
  public int size() { return 0; }
}
"""


@pytest.fixture
def project(tmp_path):
    commit_files(tmp_path, {"src/Good.java": GOOD, "src/b c/Poor.java": POOR})
    return tmp_path


def test_text_format(run, project):
    result = run("check", "src", cwd=project)
    assert result.stdout.decode().splitlines() == [
        "src/b c/Poor.java:5: method Poor.bare has no Javadoc [missing-comment]",
        "src/b c/Poor.java:6: method Poor.run has @return, but returns void [stale-tag]",
        "src/b c/Poor.java:9: method Poor.size has no @return [missing-tag]",
        "",
        "package  declarations  documented  complete  coverage",
        "a                   1           1         1    100.0%",
        "b.c                 3           2         1     66.6%",
        "(total)             4           3         2     75.0%",
    ]
    assert result.stderr.startswith(b"Checked 4 declarations in 2 files: 75.0% documented; 3 find")
    assert result.returncode == 1


def test_json_format(run, project):
    result = run("check", "src", "--format", "json", cwd=project)
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert records[0] == {
        "record": "finding",
        "path": "src/b c/Poor.java",
        "line": 4,
        "end_line": 5,
        "kind": "method",
        "name": "bare",
        "rule": "missing-comment",
        "message": "method Poor.bare has no Javadoc",
        "range": {"start": {"line": 5, "column": 15}, "end": {"line": 5, "column": 19}},
        "symbol": "b.c.Poor#bare()",
        "fix": None,
    }
    assert [(record["package"], record["documented"]) for record in records[3:]] == [
        ("a", 1),
        ("b.c", 2),
        (None, 3),
    ]


def test_sarif_format(run, project):
    (project / "src" / "Broken.java").write_text("class {")
    log = json.loads(run("check", ".", "--format", "sarif", cwd=project / "src").stdout)
    assert log["version"] == "2.1.0"
    [sarif_run] = log["runs"]
    rules = sarif_run["tool"]["driver"]["rules"]
    assert [
        (rules[entry["ruleIndex"]]["id"], entry["level"]) for entry in sarif_run["results"]
    ] == [
        ("missing-comment", "warning"),
        ("stale-tag", "error"),
        ("missing-tag", "warning"),
    ]
    assert sarif_run["results"][1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/b%20c/Poor.java", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 6, "startColumn": 7, "endLine": 6, "endColumn": 14},
    }
    assert sarif_run["originalUriBaseIds"]["SRCROOT"]["uri"] == project.as_uri() + "/"
    [invocation] = sarif_run["invocations"]
    assert not invocation["executionSuccessful"]
    assert "syntax error" in invocation["toolExecutionNotifications"][0]["message"]["text"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("src/Good.java", 0),
        ("src --fail-under 75 --ignore stale-tag", 0),
        ("src --fail-under 75.1 --ignore stale-tag", 1),
        ("src --fail-under 75", 1),
        ("src --fail-under 0", 0),
        ("src --fail-under 101", 2),
        ("src --exclude Poor.java", 0),
        ("src --since HEAD", 0),
        ("src --since=--all", 2),
        ("src --encoding klingon", 2),
        ("absent --since HEAD", 2),
    ],
)
def test_exit_codes(run, project, arguments, code):
    result = run("check", *arguments.split(), cwd=project)
    assert result.returncode == code
    assert b"Traceback" not in result.stderr


def test_invalid_threshold_error_names_the_flag_and_value(run, project):
    result = run("check", "src", "--fail-under", "101", cwd=project)
    assert b"--fail-under must be a number between 0 and 100, got 101.0" in result.stderr


def test_since_lists_only_new_findings(run, project):
    (project / "src/b c/Poor.java").write_text(POOR.replace("size()", "size(int unit)"))
    result = run("check", ".", "--since", "HEAD", cwd=project / "src")
    assert result.stdout.startswith(b"b c/Poor.java:9: method Poor.size has no @param unit")
    assert b"1 new finding (1 missing-tag); 3 known." in result.stderr
    assert b"Checked 1 declaration in 1 file touched since HEAD" in result.stderr


def test_settings_apply_in_subdirectory_unless_overridden(run, project):
    (project / ".glossator.toml").write_text('exclude = ["src/Good.java"]\nfail-under = 70')
    result = run("check", ".", cwd=project / "src")
    assert (result.returncode, b"66.6% documented, under the 70%" in result.stderr) == (1, True)
    options = ["--fail-under", "60", "--select", "missing-*"]
    assert run("check", ".", *options, cwd=project / "src").returncode == 0


def test_invalid_files_do_not_stop_the_run(run, tmp_path):
    (tmp_path / "A.java").write_text("class {")
    (tmp_path / "B.java").write_text("// DO NOT EDIT\npublic class B {}")
    (tmp_path / "C\n.java").write_text("public class C {}")
    (tmp_path / "C\n.java").chmod(0o444)
    result = run("check", ".", cwd=tmp_path)
    assert result.stdout.startswith(b"C\\n.java:1: type C has no Javadoc")
    assert b"A.java:1: syntax error" in result.stderr
    assert b"B.java: skipped: generated" in result.stderr
    assert result.returncode == 2


def test_no_model_is_loaded(run, project):
    result = run("check", "src", cwd=project, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert "tree_sitter" in modules
    assert not modules & {"numpy", "onnxruntime", "sentencepiece", "glossator.generation"}


def test_workers_give_the_same_results(tmp_path):
    for number in range(70):
        (tmp_path / f"P{number}.java").write_bytes(
            POOR.replace("Poor", f"P{number}").encode("utf-16")
        )
    files = discover_files([tmp_path], resolver=SettingsResolver(encoding="utf-16"))
    touched_files = list(select_changed_files(files))
    serial_results, parallel_results = (
        list(check_files(touched_files, worker_count)) for worker_count in (1, 2)
    )
    assert sum(len(result.report.findings) for result in serial_results) == 3 * 70
    assert parallel_results == serial_results
