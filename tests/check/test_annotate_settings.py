"""`annotate` and `explain` obey the settings and `--since`, as `check` does."""

import json
from pathlib import Path

import pytest
from repositories import commit_files

SOURCE = """\
public class Pump {
    /** Starts it. */
    public void start(int firstHourOfTheNightShiftAtTheDepot) {}

    public int rate() {
        return 1;
    }

    void drain() {}
}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commit_files(tmp_path, {"src/Pump.java": SOURCE, "src/old/Pump.java": SOURCE})


def parse_records(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_settings_apply_unless_flags_override_them(run):
    Path(".glossator.toml").write_text(
        'min-confidence = 0\nonly = "headers"\nvisibility = "package"\ncomplete = true\n'
        'exclude = ["src/old/"]\n'
    )
    result = run("annotate", ".", "--format", "json", cwd="src")
    assert [record["name"] for record in parse_records(result)] == [
        "Pump",
        "start",
        "rate",
        "drain",
    ]
    assert b"3 comments (3 Javadoc, 0 inline) and additions to 1 more in 1 file" in result.stderr
    options = ["--no-complete", "--visibility", "public", "--exclude", "/Pump.java"]
    result = run("annotate", ".", "--format", "json", *options, cwd="src")
    assert parse_records(result) == []
    result = run("annotate", ".", "--format", "json", *options[:3], cwd="src")
    assert [(record["path"], record["name"]) for record in parse_records(result)] == [
        ("Pump.java", "Pump"),
        ("Pump.java", "rate"),
    ]


def test_width_setting_overrides_editorconfig(run, glossator):
    def measure_longest_line(text):
        return max(map(len, text.split("\n")))

    Path("src/old/.editorconfig").write_text("[*.java]\nmax_line_length = 50\n")
    wide, narrow = (
        result.annotation.comments[1].text
        for result in glossator.annotate_files("src", min_confidence=0, complete=True)
    )
    assert measure_longest_line(narrow) <= 50 < measure_longest_line(wide)
    command = ["explain", "--format", "json", "src/old/Pump.java:3"]
    assert measure_longest_line(parse_records(run(*command))[0]["text"]) <= 50
    Path(".glossator.toml").write_text("width = 200")
    assert measure_longest_line(parse_records(run(*command))[0]["text"]) > 50


def test_since_limits_run_to_changed_declarations(run, glossator):
    assert not len(glossator.annotate_files("src", since="HEAD"))
    Path("src/Pump.java").write_text(SOURCE.replace("return 1", "return 2"))
    options = ["--since", "HEAD", "--min-confidence", "0", "--complete", "--only", "headers"]
    result = run("annotate", "src", "--write", "--format", "json", *options)
    assert [(record["path"], record["name"]) for record in parse_records(result)] == [
        ("src/Pump.java", "rate")
    ]
    assert run("check", "src", "--since", "HEAD").returncode == 0
    [second_run] = glossator.annotate_files("src", since="HEAD", min_confidence=0, complete=True)
    assert not second_run.annotation.comments


@pytest.mark.parametrize(
    ("path", "message"), [("-", b"not standard input"), (".", b"not a commit")]
)
def test_invalid_since_prints_one_line_error(run, path, message):
    result = run("annotate", path, "--since", "nowhere")
    [line] = result.stderr.splitlines()
    assert (message in line, result.returncode, result.stdout) == (True, 2, b"")
