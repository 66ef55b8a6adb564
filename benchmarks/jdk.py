"""Stress-tests Glossator on the JDK's own sources, from a JDK's `lib/src.zip`.

    python benchmarks/jdk.py files SRC_ZIP [PREFIX]
    python benchmarks/jdk.py classes SRC_ZIP [PACKAGE] [--annotated DIR] [--thorough]

`files` sends every file through parsing, site selection, rendering and the safety check, with a
fixed text instead of the model. `classes` strips the comments from `java.base` or one of its
packages, runs `annotate --write`, and compares the class files. For that, the sources must match
the `javac` on the PATH.
"""

import argparse
import subprocess
import sys
import time
import zipfile
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from glossator import SourceError
from glossator.annotate.annotator import annotate_source
from glossator.generation.generator import GeneratedComment
from glossator.generation.scheduler import GenerationScheduler
from glossator.java.lexing import split_code_and_comments, strip_comments
from glossator.java.parsing import COMMENT_NODE_TYPES, parse_leniently
from glossator.presets.preset import Preset
from glossator.project.options import Options
from glossator.project.source_file import DecodedSource

ANNOTATE_COMMAND = [sys.executable, "-m", "glossator", "annotate", "."]
ALL_SITES_OPTIONS = ["--min-confidence", "0", "--visibility", "private"]
#: Each part would break the code or the Javadoc if it were written without escaping.
HOSTILE_TEXT = "ends */ at \\u000a <maxSize> & @deprecated"


class FixedTextGenerator:
    """Replaces the model, and generates `HOSTILE_TEXT` for every summary and tag."""

    llm = None
    max_snippet_confidence = 1.0
    preset = Preset.load("glossator")

    def generate_comments(self, jobs):
        return [self.generate_comment(*job) for job in jobs]

    def generate_comment(self, request, min_confidence):
        return GeneratedComment(
            HOSTILE_TEXT, 1.0, tuple((tag, HOSTILE_TEXT) for tag in request.tags), (), None
        )


def read_sources(archive, prefix):
    with zipfile.ZipFile(archive) as zip_file:
        for name in zip_file.namelist():
            if name.startswith(prefix) and name.endswith(".java"):
                yield name, zip_file.read(name)


def list_code_tokens(source):
    """Returns the code tokens from the parser, independently of the safety check's lexer."""
    tokens, cursor = [], parse_leniently(source).walk()
    while True:
        if not cursor.goto_first_child():
            if (node := cursor.node).type not in COMMENT_NODE_TYPES:
                tokens.append(source[node.start_byte : node.end_byte])
            while not cursor.goto_next_sibling():
                if not cursor.goto_parent():
                    return tokens


def verify_files(arguments):
    options = Options(visibility="private", min_confidence=0, complete=True)
    scheduler = GenerationScheduler(FixedTextGenerator())
    counts = Counter()
    for name, source in read_sources(arguments.archive, arguments.prefix):
        counts["files"] += 1
        try:
            annotation = annotate_source(scheduler, options, DecodedSource.decode(source))
        except SourceError as error:
            counts["refused"] += 1
            print(f"{name}: {error}", file=sys.stderr)
            continue
        for problem in annotation.problems:
            print(problem.at(name), file=sys.stderr)
        counts["partly read"] += bool(annotation.problems)
        counts["generated"] += bool(annotation.skipped)
        counts["changed"] += bool(annotation.comments)
        counts["completed comments"] += sum(
            bool(comment.added_tags) for comment in annotation.comments
        )
        counts["new comments"] += sum(not comment.added_tags for comment in annotation.comments)
        if annotation.comments and list_code_tokens(annotation.content) != list_code_tokens(source):
            counts["damaged"] += 1
            print(f"{name}: damaged", file=sys.stderr)
    print(", ".join(f"{count:,} {label}" for label, count in counts.items()))
    failure_count = counts["refused"] + counts["partly read"]
    return {
        "comments were written": counts["changed"] > 0,
        "every file was fully parsed and passed the safety check": not failure_count,
        "no file's tokens changed": not counts["damaged"],
    }


def extract_comments(source):
    return set(split_code_and_comments(source.decode())[1])


def compile_classes(directory, names):
    with TemporaryDirectory() as temp_directory:
        listing, output = Path(temp_directory, "sources"), Path(temp_directory, "classes")
        listing.write_text("\n".join(names))
        flags = ["-g:none", "-nowarn", "-encoding", "utf-8", "--patch-module", "java.base=."]
        command = ["javac", *flags, "-implicit:none", "-d", output, f"@{listing}"]
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"javac failed in {directory}:\n{result.stderr}")
        return {path.relative_to(output): path.read_bytes() for path in output.rglob("*.class")}


def run_annotate(directory, *options):
    start = time.perf_counter()
    result = subprocess.run(
        [*ANNOTATE_COMMAND, *options], cwd=directory, check=True, stdout=subprocess.PIPE
    )
    print(f"  {time.perf_counter() - start:.1f} s", file=sys.stderr)
    return result.stdout


def verify_classes(arguments):
    with TemporaryDirectory() as temp_directory:
        directory, original_comments, results = Path(temp_directory), {}, {}
        package = f"java.base/{arguments.package}/".replace("//", "/")
        for path, source in read_sources(arguments.archive, package):
            name = path.removeprefix("java.base/")
            original_comments[name] = extract_comments(source)
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(strip_comments(source.decode()), "utf-8")
        before = compile_classes(directory, original_comments)
        if arguments.thorough:
            apply_result = subprocess.run(
                ["git", "apply", "--check"], cwd=directory, input=run_annotate(directory)
            )
            results["the default run's diff applies"] = apply_result.returncode == 0
        if arguments.annotated:
            directory = arguments.annotated
        else:
            run_annotate(directory, "--write", *ALL_SITES_OPTIONS)
        are_equal = compile_classes(directory, original_comments) == before
        new_comments = [
            extract_comments((directory / name).read_bytes()) - old_comments
            for name, old_comments in original_comments.items()
        ]
        results[
            f"{sum(map(bool, new_comments)):,} of {len(new_comments):,} files gained comments"
        ] = any(new_comments)
        results[f"all {len(before):,} class files are the same"] = are_equal
        if arguments.thorough:
            results["a second run adds nothing"] = not run_annotate(directory, *ALL_SITES_OPTIONS)
    return results


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    modes = parser.add_subparsers(required=True, prog="jdk.py")
    for name, mode, filter_name in (
        ("files", verify_files, "prefix"),
        ("classes", verify_classes, "package"),
    ):
        subparser = modes.add_parser(name)
        subparser.add_argument("archive", metavar="SRC_ZIP")
        subparser.add_argument(filter_name, nargs="?", default="")
        subparser.set_defaults(mode=mode)
    subparser.add_argument(
        "--annotated", type=Path, metavar="DIR", help="an already annotated java.base"
    )
    subparser.add_argument(
        "--thorough", action="store_true", help="also check the diff and a second run"
    )
    arguments = parser.parse_args()
    results = arguments.mode(arguments)
    for description, has_passed in results.items():
        print(f"{'yes' if has_passed else 'NO '}  {description}")
    sys.exit(0 if all(results.values()) else 1)


if __name__ == "__main__":
    main()
