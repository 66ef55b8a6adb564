"""Seeded fuzzing: random model output is checked with javac, and mutated source is processed."""

import random
import re
import shutil
import subprocess

import pytest
from lsprotocol import types

from glossator import SourceError
from glossator.lsp.buffers import Buffer
from glossator.lsp.code_actions import find_action_candidates
from glossator.lsp.diagnostics import compute_diagnostics
from glossator.lsp.projects import Project
from glossator.project.settings import Settings

#: It has a comment of every form, so that mutations reach each comment parser.
SOURCE = '''\
package mill;

/** Grinds {@code <grain>} into flour. */
public class Mill<G> {
    public static final String SIGN = """
        /* "open" // daily
        """;
    protected int sacks; // Full ones.

    /**
     * Grinds a load. See {@link #stop() stopping}.
     *
     * @param load the grain
     * @throws IllegalStateException if it is calm
     */
    public int grind(java.util.List<G> load, int turns) throws java.io.IOException {
        // Weigh the load
        int weight = load.size() * turns + 'a';

        for (G grain : load) {
            weight += grain instanceof String kind ? kind.length() : 1;
        }

        return weight - Math.min(weight, sacks);
    }

    /// Stops the wheel.
    /// @return whether it turned
    public boolean stop(long after) { return after > 0; }

    /** Oils it. */
    @Deprecated
    public <T> void oil(T can, int... drops) {}

    public record Sack(int weight) {}

    public enum Wind {
        CALM,
        GALE
    }
}
'''
TEXT_FRAGMENTS = [
    *("*/", "/*", "*", "/", "\\u000a", "\\u002a\\u002f", "\\uu000d", "\\", "u", "@deprecated"),
    *("@", "{@code", "}", "int x;", '"""', "'", "<", "&#92;", "`", "é", "\U0001f33e", "\ud800"),
    *" \n\r\t\f\0\x1a\x85\u2028\u202e",
    "word " * 20,
]
SOURCE_FRAGMENTS = [
    *(b"", b"", b"/**", b"*/", b"///", b"//", b"{@code", b"@param", b"@return", b'"""', b"class"),
    *(b"\\u000a", b"\r", b"\n", b"\n\n", b"\0", b"\xff", b"\xef\xbb\xbf", "é".encode(), b"..."),
    *(bytes([symbol]) for symbol in b"{}()<>[];,.@=\"'\\"),
]


def generate_mutants(count):
    rng = random.Random(0)
    for _ in range(count):
        tokens = re.findall(rb"\w+|\s+|.", SOURCE.encode())
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(tokens))
            tokens[start : start + rng.choice([0, 1, 1, 12])] = [rng.choice(SOURCE_FRAGMENTS)]
        source = b"".join(tokens)
        yield source[: rng.randrange(len(source))] if rng.random() < 0.15 else source


def write_sources(directory, sources):
    directory.mkdir()
    for index, source in enumerate(sources):
        (directory / f"Mill{index}.java").write_bytes(source)
    return directory


def compile_directory(directory):
    sources = sorted(path.name for path in directory.iterdir())
    command = [
        "javac",
        "-J-XX:TieredStopAtLevel=1",
        "-g:none",
        "-encoding",
        "utf-8",
        "-d",
        ".",
        *sources,
    ]
    subprocess.run(command, cwd=directory, check=True)
    return {path.name: path.read_bytes() for path in directory.rglob("*.class")}


@pytest.mark.skipif(not shutil.which("javac"), reason="needs javac")
def test_any_generated_text_leaves_the_class_files_unchanged(annotate_with, tmp_path):
    rng = random.Random(0)
    plain, annotated = [], []
    for index in range(100):
        text = "".join(rng.choices(TEXT_FRAGMENTS, k=rng.randint(0, 12)))
        source = SOURCE.replace("Mill", f"Mill{index}")
        # A file's new comments are in Markdown where most of its old ones are.
        source = re.sub(r"/\*\* (.*) \*/", r"/// \1", source) if index % 2 else source
        plain.append(source.encode())
        annotation = annotate_with(text, plain[-1], min_confidence=0, complete=True, width=40)
        assert {"snippet", "field", "method"} <= {comment.kind for comment in annotation.comments}
        annotated.append(annotation.content)
    classes = compile_directory(write_sources(tmp_path / "plain", plain))
    assert len(classes) == 300
    assert compile_directory(write_sources(tmp_path / "annotated", annotated)) == classes


def test_mutated_source_is_rejected_or_annotated_idempotently(annotate_with):
    annotated_count = 0
    for source in generate_mutants(300):
        try:
            first = annotate_with("does it", source, complete=True)
        except SourceError:
            continue
        annotated_count += 1
        assert not annotate_with("does it", first.content, complete=True).comments, source
    assert annotated_count > 100


def test_language_server_handles_mutated_source():
    for index, source in enumerate(generate_mutants(300)):
        buffer = Buffer.from_text(
            "untitled:Mill.java", 1, source.decode("utf-8", "replace"), "utf-16"
        )
        lines = len(source.splitlines()) + 1
        diagnostics = compute_diagnostics(buffer, Project(None, Settings()))
        assert all(0 <= diagnostic.range.start.line < lines for diagnostic in diagnostics)
        start, end = types.Position(index % lines, 0), types.Position(index % lines + 2, 0)
        assert bool(
            find_action_candidates(
                buffer.analyze_text(Project(None, Settings())), types.Range(start, end)
            )
        ) == bool(buffer.analyze_text(Project(None, Settings())).file)


@pytest.mark.parametrize(
    ("arguments", "count", "exit_code", "summary_word"),
    [
        ("check . --visibility private --format sarif", 500, 2, b"Checked"),
        ("mine . --out corpus --jobs 1", 500, 0, b"Wrote"),
        ("annotate . --min-confidence 0 --complete --format html", 10, 2, b"Proposed"),
    ],
)
def test_mutated_source_crashes_no_command(
    run, tmp_path, arguments, count, exit_code, summary_word
):
    # `mine` needs a project whose name hashes to a split other than `test`.
    result = run(*arguments.split(), cwd=write_sources(tmp_path / "depot", generate_mutants(count)))
    assert (result.returncode, result.stderr.splitlines()[-1].split()[0]) == (
        exit_code,
        summary_word,
    )
