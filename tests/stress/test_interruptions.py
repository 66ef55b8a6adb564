"""Real commands under signals, a full disk, a concurrent run and closed pipes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

MODULE_COMMAND = [sys.executable, "-m", "glossator"]
WRITE = ["annotate", "--write", "--min-confidence", "0", "--only", "headers"]
SOURCE = b"/** Guards the yard. */\npublic class Gate {\n    public void open() {}\n}\n"
FILE_NAMES = ["A.java", "B.java", "C.java"]
#: Runs a command, and runs `code` just before a temporary file is renamed to `name`.
HOOK_SCRIPT = """
import os, signal, subprocess, sys
def handle_event(event, arguments):
    if event == "os.rename" and os.path.basename(arguments[1]) == {name!r} and not seen:
        seen.append(event)
        {code}
seen = []
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(handle_event)
from glossator.cli.main import main
main()
"""


@pytest.fixture(autouse=True)
def _enter_tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("src").mkdir()
    for name in FILE_NAMES:
        Path("src", name).write_bytes(SOURCE)


@pytest.fixture(scope="module")
def annotated(glossator):
    return glossator.annotate(SOURCE, min_confidence=0, only="headers").content


def read_files(directory="src"):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


def run_with_rename_hook(arguments, name, code):
    command = [sys.executable, "-c", HOOK_SCRIPT.format(name=name, code=code), *arguments]
    return subprocess.run(command, capture_output=True)


def limit_file_size(size):
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    }


@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_write_can_be_repeated_after_a_signal_before_the_rename(run, annotated, signal_name):
    result = run_with_rename_hook(
        [*WRITE, "src"], "B.java", f"signal.raise_signal(signal.{signal_name})"
    )
    signal_number = getattr(signal, signal_name)
    assert result.returncode in (-signal_number, 128 + signal_number)
    assert result.stderr.strip() == b""
    files = read_files()
    assert [files.pop(name) for name in FILE_NAMES] == [annotated, SOURCE, SOURCE]
    assert not (files and signal_name == "SIGINT")
    assert run(*WRITE, "src").returncode == 0
    assert read_files() == dict.fromkeys(FILE_NAMES, annotated)


def test_full_disk_affects_only_the_files_that_do_not_fit(run, annotated):
    padding = b"\n" * 5000
    Path("src/B.java").write_bytes(SOURCE + padding)
    result = run(*WRITE, "src", **limit_file_size(4000))
    assert (result.returncode, result.stderr.splitlines()[0]) == (2, b"src/B.java: file too large")
    assert read_files() == dict.fromkeys(FILE_NAMES, annotated) | {"B.java": SOURCE + padding}
    assert run(*WRITE, "src").returncode == 0
    assert read_files() == dict.fromkeys(FILE_NAMES, annotated) | {"B.java": annotated + padding}


@pytest.mark.parametrize(
    ("other_path", "errors"),
    [
        ("src/C.java", []),
        ("src/B.java", [b"src/B.java: not modified: it changed while it was being annotated"]),
    ],
)
def test_concurrent_write_loses_nothing(annotated, other_path, errors):
    second = (
        f"subprocess.run({[*MODULE_COMMAND, *WRITE, other_path]}, check=True, capture_output=True)"
    )
    first = run_with_rename_hook([*WRITE, "src/A.java", "src/B.java"], "B.java", second)
    assert first.stderr.splitlines()[:-1] == errors
    assert read_files() == dict.fromkeys(FILE_NAMES, annotated) | (
        {"C.java": SOURCE} if errors else {}
    )


@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_mining_can_be_repeated_after_a_signal_before_the_manifest(run, signal_name):
    arguments = ["mine", "src", "--out", "corpus"]
    result = run_with_rename_hook(
        arguments, "corpus.json", f"signal.raise_signal(signal.{signal_name})"
    )
    assert result.stderr.strip() == b""
    assert Path("corpus").exists() == (signal_name == "SIGKILL")
    assert run(*arguments).returncode == 0
    assert read_files("corpus").keys() == {"corpus.json", "train-0000-0.parquet"}


def test_mining_to_a_full_disk_leaves_no_files(run):
    result = run("mine", "src", "--out", "corpus", **limit_file_size(500))
    assert (result.returncode, result.stderr) == (2, b"glossator: corpus: file too large\n")
    assert os.listdir() == ["src"]  # noqa: PTH208


def test_concurrent_mining_to_one_directory_is_rejected(run):
    arguments = ["mine", "src", "--out", "corpus"]
    first = run_with_rename_hook(
        arguments, "corpus.json", f"subprocess.run({[*MODULE_COMMAND, *arguments]})"
    )
    assert first.stderr.startswith(b"glossator: corpus: another Glossator is working")
    assert first.returncode == 0
    finished = read_files("corpus")
    assert json.loads(finished["corpus.json"])["projects"][0]["shards"][0] in finished
    Path("corpus/.glossator.lock").touch()  # The state while a run is finishing.
    assert b"exists already" in run(*arguments).stderr
    assert read_files("corpus") == finished


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def run_with_streams(stdout, stderr, arguments, **options):
    # Output must be buffered, as it is by default.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = [*MODULE_COMMAND, *arguments.split()]
    return subprocess.run(command, stdout=stdout, stderr=stderr, env=environment, **options)


@pytest.mark.parametrize(
    "arguments",
    [
        "--version",
        "annotate src --min-confidence 0 --format json",
        "annotate src --min-confidence 0 --format html",
        "check src",
        "check src --format sarif",
        "mine src --out corpus",
        "score texts texts --metric rouge-l",
    ],
)
def test_closed_pipe_prints_no_error(closed_pipe, arguments):
    Path("texts").write_text("opens the gate\n")
    result = run_with_streams(closed_pipe, subprocess.PIPE, arguments)
    assert result.returncode == 2
    assert all(line.startswith((b"Wrote", b"Scored")) for line in result.stderr.splitlines())


def test_language_server_prints_no_error_on_a_closed_pipe(closed_pipe):
    request = b'{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}'
    message = b"Content-Length: %d\r\n\r\n%s" % (len(request), request)
    assert run_with_streams(closed_pipe, subprocess.PIPE, "lsp", input=message).stderr == b""


@pytest.mark.parametrize(("arguments", "code"), [("check src", 1), ("check src --since=-", 2)])
def test_a_closed_standard_error_changes_no_exit_code(closed_pipe, arguments, code):
    assert run_with_streams(subprocess.DEVNULL, closed_pipe, arguments).returncode == code


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_standard_output_is_reported_in_one_line():
    with Path("/dev/full").open("wb") as full:
        result = run_with_streams(full, subprocess.PIPE, "check src")
    assert (result.returncode, result.stderr) == (2, b"glossator: no space left on device\n")
