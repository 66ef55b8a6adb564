import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY

COMMAND = [sys.executable, "-m", "glossator", "annotate", "--min-confidence", "0"]
ANNOTATE_ALL = COMMAND[3:]
SOURCE = b"""\
public class Gate {
    public int open(int angle) {
        int turns = angle / 90;
        return turns;
    }
}
"""


@pytest.fixture(autouse=True)
def source_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Gate.java").write_bytes(SOURCE)
    return Path("Gate.java")


@pytest.fixture(scope="module")
def annotated_source(glossator):
    return glossator.annotate(SOURCE, min_confidence=0).content


def test_diff_applies_from_a_subdirectory_of_a_repository(
    run, git_apply, source_path, annotated_source
):
    subprocess.run(["git", "init", "-q"], check=True)
    Path("app").mkdir()
    moved = source_path.rename("app/Gate.java")
    result = run(*ANNOTATE_ALL, "--only", "headers", ".", cwd="app")
    assert (result.returncode, moved.read_bytes()) == (0, SOURCE)
    assert result.stderr == (
        b"Proposed 2 comments (2 Javadoc, 0 inline) in 1 file; "
        b"held back 0 for low confidence; skipped 0.\n"
    )
    git_apply(result.stdout, "app")
    assert moved.read_bytes().count(b"/**") == 2


def test_each_bad_file_is_reported_and_the_run_continues(run, source_path, annotated_source):
    Path("Cut.java").write_bytes(SOURCE[:-2])
    Path("Locked.java").write_bytes(SOURCE)
    Path("Locked.java").chmod(0o444)
    Path("Loop.java").symlink_to("Loop.java")
    os.mkfifo("Pipe.java")
    with Path("Huge.java").open("wb") as huge:
        huge.truncate(10**7 + 1)
    result = run(*ANNOTATE_ALL, "--write", ".", "Gone\x1b.java", "Loop.java/A.java")
    *messages, summary_line = result.stderr.decode().splitlines()
    assert messages == [
        "Cut.java:5: syntax error: the braces do not match",
        "Huge.java: the file is larger than the limit of 10 MB",
        "Locked.java: skipped: read-only",
        "Loop.java: skipped: symbolic link",
        "Pipe.java: not a plain file",
        "Gone\\x1b.java: no such file or directory",
        "Loop.java/A.java: too many levels of symbolic links",
    ]
    assert summary_line.endswith("skipped 2 (1 read-only, 1 symbolic link); 5 errors.")
    assert (result.returncode, result.stdout, source_path.read_bytes()) == (
        2,
        b"",
        annotated_source,
    )
    assert Path("Cut.java").read_bytes() == SOURCE[:-2]


@pytest.mark.parametrize(
    "arguments", [["annotate", "."], ["annotate", "-"], ["explain", "A.java:1"]]
)
def test_invalid_value_is_reported_with_its_flag(run, arguments):
    result = run(*arguments, "--min-confidence", "1.5", input=SOURCE)
    expected = b"--min-confidence must be a number between 0 and 1, got 1.5"
    assert (result.returncode, expected in result.stderr) == (2, True)


def test_an_unreadable_file_is_reported(glossator, source_path, monkeypatch):
    def deny_access(path):
        raise PermissionError(13, "Permission denied", str(path))

    # These tests often run as root, which ignores permission bits.
    monkeypatch.setattr(Path, "read_bytes", deny_access)
    [result] = glossator.annotate_files(source_path)
    assert [problem.at(source_path) for problem in result.annotation.problems] == [
        "Gate.java: permission denied"
    ]


def test_json_is_the_same_whatever_the_hash_seed(run, source_path):
    Path("Door.java").write_text(
        "class Door {\n/** Opens the door wide. */\nint open(int angle) { return 1; }\n}\n"
    )
    one, other = (
        run(
            *ANNOTATE_ALL, "--format", "json", ".", env=os.environ | {"PYTHONHASHSEED": seed}
        ).stdout
        for seed in "12"
    )
    assert one == other
    record = json.loads(one.splitlines()[1])
    assert list(record.values())[:5] == ["Gate.java", 2, 5, "method", "open"]
    assert list(record)[5:] == ["summary", "confidence", "text", "source", "informative", "action"]


def test_a_file_gets_the_same_comments_among_others(glossator, annotated_source):
    for name in ("Arch", "Wall"):
        Path(f"{name}.java").write_text(f"public class {name} {{\npublic int open(long x);\n}}\n")
    results = list(glossator.annotate_files(".", min_confidence=0))
    assert results[1].annotation.content == annotated_source


def test_nothing_is_written_below_the_threshold_even_on_a_second_run(glossator):
    all_comments = glossator.annotate(SOURCE, min_confidence=0).comments
    min_confidence = max(comment.confidence for comment in all_comments)
    first = glossator.annotate(SOURCE, min_confidence=min_confidence)
    expected = []
    for comment in all_comments:
        lines = (comment.line, comment.end_line) if comment.kind == "snippet" else comment.line
        explanation = glossator.explain(SOURCE, lines, min_confidence=0)
        texts = [(comment.summary, comment.confidence), *explanation.alternatives]
        expected += [(comment.line, *text) for text in texts if text[1] >= min_confidence][:1]
    assert [
        (comment.line, comment.summary, comment.confidence) for comment in first.comments
    ] == expected
    assert {comment for comment in all_comments if comment.confidence == min_confidence} <= set(
        first.comments
    )
    assert first.held_back == len(all_comments) - len(first.comments)
    assert not glossator.annotate(first.content, min_confidence=min_confidence).comments


def test_standard_input_is_annotated_or_echoed(run, annotated_source):
    result = run(*ANNOTATE_ALL, "--write", "-", input=SOURCE)
    assert (result.returncode, result.stdout) == (0, annotated_source)
    result = run(*ANNOTATE_ALL, "--write", "-", input=SOURCE[:-2])
    assert (result.returncode, result.stdout) == (2, SOURCE[:-2])
    assert result.stderr.startswith(b"-:5: syntax error")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-", "."], "PATH must be either - or file paths, got - ."),
        ([""], "PATH must not be empty"),
        ([".", "--encoding", "rot13"], "unknown encoding 'rot13'"),
        ([".", "--min-confidence", "nan"], "between 0 and 1, got nan"),
        ([".", "--width", "5"], "at least 40"),
        ([".", "--model", "nowhere"], "nowhere: no such model directory"),
        ([".", "--model", "."], "not a model directory"),
    ],
)
def test_usage_error_is_one_line(run, arguments, message):
    result = run("annotate", *arguments)
    [line] = result.stderr.decode().splitlines()
    assert message in line
    assert (result.returncode, result.stdout) == (2, b"")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("weights.safetensors", b"cut", "damaged model directory: weights.safetensors"),
        ("model.json", b"{", "damaged model directory: cannot read model.json"),
        ("model.json", b'{"format": 1}', "damaged model directory: bad model.json"),
        ("model.json", b'{"format": 999}', "upgrade Glossator"),
    ],
)
def test_a_damaged_or_too_new_model_gets_one_line(run, name, content, message):
    shutil.copytree(BUNDLED_MODEL_DIRECTORY, "model")
    Path("model", name).write_bytes(content)
    result = run("annotate", ".", "--model", "model")
    [line] = result.stderr.decode().splitlines()
    assert message in line
    assert result.returncode == 2


@pytest.mark.parametrize("command", [[*COMMAND, "."], [*COMMAND[:3], "explain", "Gate.java:2"]])
def test_a_closed_pipe_ends_the_run_quietly(command):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (2, b"")


def test_ctrl_c_leaves_no_partial_file(annotated_source):
    for index in range(300):
        Path(f"Gate{index}.java").write_bytes(SOURCE)
    with subprocess.Popen(
        [*COMMAND, "--write", "--format", "json", "."],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell starts background jobs with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert (process.returncode, errors.strip()) == (130, b"")
    assert {path.read_bytes() for path in Path().iterdir()} == {SOURCE, annotated_source}


def test_terminal_shows_a_progress_bar_and_then_the_summary():
    controller, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, "."], stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        terminal_output = b""
        with suppress(OSError):
            while chunk := os.read(controller, 4096):
                terminal_output += chunk
        assert process.stdout.read().startswith(b"--- a/Gate.java")
    os.close(controller)
    assert b"Annotating" in terminal_output
    assert b"Proposed" in terminal_output.splitlines()[-1]


def test_a_run_opens_no_socket_and_imports_no_pytorch(source_path, annotated_source):
    script = """
import atexit, sys
used = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and used.append(event))
atexit.register(lambda: print(used, "torch" in sys.modules))
from glossator.cli.main import main
main()
"""
    command = [sys.executable, "-c", script, *ANNOTATE_ALL, "--write", "."]
    assert subprocess.run(command, capture_output=True).stdout == b"[] False\n"
    assert source_path.read_bytes() == annotated_source


@pytest.mark.parametrize("arguments", [[*ANNOTATE_ALL, "."], ["explain", "Gate.java:2"]])
def test_the_runtime_keeps_no_telemetry(run, tmp_path, arguments):
    # With telemetry on, ONNX Runtime keeps a device id and a queue of events in the home directory.
    home = tmp_path / "home"
    home.mkdir()
    assert run(*arguments, env={"HOME": str(home)}).returncode == 0
    assert not list(home.iterdir())


def test_explain_prints_a_record_for_each_valid_location(run):
    locations = ["Gate.java:2", "Gate.java", "Gate.java:6", "Gone.java:1", "./Gate.java:4-4"]
    result = run("explain", "--format", "json", *locations)
    method, snippet = map(json.loads, result.stdout.splitlines())
    assert (method["kind"], method["context_lines"]) == ("method", [])
    assert (snippet["location"], snippet["context_lines"]) == ("./Gate.java:4-4", [3])
    assert result.stderr.decode().splitlines() == [
        "Gate.java: a location must be FILE:LINE or FILE:FIRST-LAST; "
        "for an overview, name only .java files",
        "Gate.java:6: no declaration or statement starts on this line",
        "Gone.java: no such file or directory",
    ]
    assert result.returncode == 2


def test_explain_shows_the_comment_and_its_confidence(run):
    result = run("explain", "Gate.java:2")
    assert result.stdout.startswith(b"Gate.java:2: method open, lines 2-5\n    /**\n")
    assert b"\nConfidence " in result.stdout
    assert result.returncode == 0
