"""Reads public data sets of methods: TL-CodeSum, and CodeSearchNet's or CodeXGLUE's JSON lines."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from glossator.corpus.examples import Example
from glossator.errors import GlossatorError, Problem, SourceError
from glossator.java.declarations import find_declarations
from glossator.java.excerpts import Excerpt, extract_excerpt
from glossator.java.javadoc import read_javadoc
from glossator.java.parsing import parse_java
from glossator.java.sites import Kind
from glossator.text.comment_tokens import decapitalize_sentence

_CODE_SUFFIX, _COMMENT_SUFFIX = ".code", ".nl"
_SOURCE_URL = re.compile(r"/blob/[^/]+/([^#]+)#L(\d{1,9})")
#: TL-CodeSum masks its literals. These replacements encode as the model's own placeholders.
_LITERAL_BY_MASK = {"_STR": '""', "_NUM": "1000"}
_SPLIT_SHIFT = re.compile(r"(?<=>) (?=>)")

#: Receives the file and the problem for each malformed row.
ProblemHandler = Callable[[Path, Problem], None]


def read_examples(path: Path, on_problem: ProblemHandler) -> Iterator[Example]:
    """Yields the examples of a data set's file, and passes each malformed row to `on_problem`.

    Summaries are not filtered, so that scores are comparable with published ones. If a row has no
    source location, the example's path is empty and its line is the row's line number.
    """
    if path.suffix in (_CODE_SUFFIX, _COMMENT_SUFFIX):
        code_path, comments_path = get_data_files(path)
        return _read_tl_codesum(code_path, comments_path, on_problem)
    if path.name.endswith((".jsonl", ".jsonl.gz")):
        return _read_json_lines(path, on_problem)
    raise GlossatorError(
        f"{path}: unsupported file type: expected a .jsonl or .jsonl.gz file, "
        f"or TL-CodeSum's {_CODE_SUFFIX} or {_COMMENT_SUFFIX} file"
    )


def get_data_files(path: Path) -> tuple[Path, ...]:
    """Returns the files that `read_examples(path)` reads: both files, for TL-CodeSum."""
    if path.suffix in (_CODE_SUFFIX, _COMMENT_SUFFIX):
        return path.with_suffix(_CODE_SUFFIX), path.with_suffix(_COMMENT_SUFFIX)
    return (path,)


def read_lines(path: Path) -> Iterator[str]:
    """Yields the lines of a UTF-8 file, which may be gzipped, without their terminators."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            yield from (line.removesuffix("\n") for line in file)
    except UnicodeDecodeError as error:
        raise GlossatorError(f"{path}: this is not UTF-8 text; save it as UTF-8") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GlossatorError(f"{path}: corrupt gzip file") from error


def _read_nonblank_lines(path: Path) -> Iterator[tuple[int, str]]:
    return (
        (line_number, line) for line_number, line in enumerate(read_lines(path), 1) if line.strip()
    )


def _read_json_lines(path: Path, on_problem: ProblemHandler) -> Iterator[Example]:
    for line_number, line in _read_nonblank_lines(path):
        try:
            yield _parse_json_example(line, line_number)
        except SourceError as error:
            on_problem(path, Problem(error.cause, line_number))


def _parse_json_example(line: str, line_number: int) -> Example:
    try:
        row = json.loads(line)
    except ValueError, RecursionError:
        row = None
    if not isinstance(row, dict):
        raise SourceError("not a JSON object")
    if (language := _get_string(row, "language", "java")).lower() != "java":
        raise SourceError(f"the language is {language}, not Java")
    url_match = _SOURCE_URL.search(_get_string(row, "url", ""))
    return Example(
        project=_get_string(row, "repo", ""),
        path=_get_string(row, "path", url_match[1] if url_match else ""),
        line=int(url_match[2]) if url_match else line_number,
        excerpt=_parse_method(_get_string(row, "code")),
        summary=_normalize_summary(_get_reference(row)),
    )


def _get_string(row: dict[str, Any], key: str, default: str | None = None) -> str:
    value = default if row.get(key) is None else row[key]
    if not isinstance(value, str):
        raise SourceError(f'"{key}" is missing or is not a string')
    return _replace_surrogates(value)


def _replace_surrogates(text: str) -> str:
    """JSON can represent a lone surrogate, but UTF-8 cannot."""
    return text.encode("utf-8", "replace").decode()


def _get_reference(row: dict[str, Any]) -> str:
    if "reference" in row:
        return _get_string(row, "reference")
    # CodeXGLUE's leaderboard scores against `docstring_tokens`, not `docstring`.
    if (tokens := row.get("docstring_tokens")) is not None:
        if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
            raise SourceError('"docstring_tokens" is not a list of strings')
        return _replace_surrogates(" ".join(tokens))
    if "docstring" in row:
        return read_javadoc(_get_string(row, "docstring")).summary
    raise SourceError('there is no "reference", "docstring_tokens" or "docstring"')


def _read_tl_codesum(
    code_path: Path, comments_path: Path, on_problem: ProblemHandler
) -> Iterator[Example]:
    """Joins both files by id. Rows are buffered only where the files' orders differ."""
    comment_rows = _read_rows_with_ids(comments_path, on_problem)
    pending_comments: dict[str, tuple[int, str]] = {}
    for key, (line_number, tokens) in _read_rows_with_ids(code_path, on_problem):
        while key not in pending_comments and (row := next(comment_rows, None)):
            pending_comments[row[0]] = row[1]
        if key not in pending_comments:
            on_problem(code_path, Problem(f"id {key} is not in {comments_path.name}", line_number))
            continue
        comment_line_number, text = pending_comments.pop(key)
        try:
            summary = _normalize_summary(text)
        except SourceError as error:
            on_problem(comments_path, Problem(error.cause, comment_line_number))
            continue
        try:
            method = _parse_method(_detokenize_code(tokens))
        except SourceError as error:
            on_problem(code_path, Problem(error.cause, line_number))
        else:
            yield Example("", "", line_number, method, summary)
    for key, (line_number, _) in chain(pending_comments.items(), comment_rows):
        on_problem(comments_path, Problem(f"id {key} is not in {code_path.name}", line_number))


def _detokenize_code(tokens: str) -> str:
    """Restores valid Java: TL-CodeSum masks literals, and splits `>>` into two tokens."""
    return _SPLIT_SHIFT.sub(
        "", " ".join(_LITERAL_BY_MASK.get(word, word) for word in tokens.split())
    )


def _read_rows_with_ids(
    path: Path, on_problem: ProblemHandler
) -> Iterator[tuple[str, tuple[int, str]]]:
    """Yields `(id, (line_number, text))` for each `id TAB text` row."""
    line_numbers: dict[str, int] = {}
    for line_number, line in _read_nonblank_lines(path):
        key, tab, text = line.partition("\t")
        if not tab:
            on_problem(path, Problem("expected an id, a tab and text", line_number))
        elif key in line_numbers:
            on_problem(path, Problem(f"id {key} is on line {line_numbers[key]} too", line_number))
        else:
            line_numbers[key] = line_number
            yield key, (line_number, text)


def _parse_method(code: str) -> Excerpt:
    """Returns the excerpt of `code`, a method or constructor without its class."""
    try:
        file = parse_java(f"class Around {{\n{code}\n}}".encode())
    except SourceError as error:
        raise SourceError("the code does not parse as Java") from error
    if file.problems:
        raise SourceError("the code does not parse as Java")
    _, *sites = find_declarations(file)
    if len(sites) != 1 or sites[0].kind not in (Kind.METHOD, Kind.CONSTRUCTOR):
        raise SourceError("the code is not one method or constructor")
    return replace(extract_excerpt(sites[0]), owner="")


def _normalize_summary(text: str) -> str:
    if summary := decapitalize_sentence(" ".join(text.split()).rstrip(" .")):
        return summary
    raise SourceError("the comment is empty")
