"""Assigns projects to splits: from a table, which may also pin commits, or by a hash."""

import csv
import shlex
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from glossator.corpus.examples import SPLITS
from glossator.errors import GlossatorError


class SplitRow(NamedTuple):
    """One row of the `--splits` table. `commit` may be empty."""

    repository: str
    split: str
    commit: str


def assign_splits(project_names: Iterable[str]) -> dict[str, str]:
    """Returns the split of each of `project_names`, which depends on that name alone.

    If no name hashes to `train`, the first that hashes to `valid` is promoted. One that hashes to
    `test` never is, since a corpus with more projects would then test a model on its training data.
    """
    splits = {name: _hash_to_split(name) for name in project_names}
    if not splits or "train" in splits.values():
        return splits
    if validation_names := [name for name, split in splits.items() if split == "valid"]:
        return splits | {min(validation_names): "train"}
    first_name = min(splits)
    raise GlossatorError(
        "no project is left for training: every project's name hashes to the test split; "
        f"to train on {first_name}, add {_format_splits_option(splits | {first_name: 'train'})}"
    )


def _format_splits_option(splits: dict[str, str]) -> str:
    """Returns a `--splits` option, in the syntax of bash and zsh, whose table holds `splits`."""
    cells = ["repository", "split"]
    for name, split in splits.items():
        # `read_splits` takes a leading double quote for CSV quoting.
        cells += ['"' + name.replace('"', '""') + '"' if name.startswith('"') else name, split]
    return rf"--splits <(printf '%s\t%s\n' {shlex.join(cells)})"


def _hash_to_split(project_name: str) -> str:
    decile = zlib.crc32(project_name.encode(errors="surrogateescape")) * 10 >> 32
    return {0: "valid", 1: "test"}.get(decile, "train")


def read_splits(table_path: Path) -> dict[str, SplitRow]:
    """Returns the rows of a tab-separated table, keyed by repository."""
    table_rows = iter(_read_table_rows(table_path))
    # Skip any title above the header.
    for line_number, cells in table_rows:  # noqa: B007 (used after the loop)
        columns = [cell.lower() for cell in cells]
        if {"repository", "split"} <= set(columns):
            break
    else:
        raise GlossatorError(
            f"{table_path}: expected a header with the tab-separated columns repository and split"
        )
    if duplicate_columns := [column for column in SplitRow._fields if columns.count(column) > 1]:
        raise GlossatorError(
            f"{table_path}:{line_number}: two columns are named {duplicate_columns[0]}"
        )
    rows: dict[str, SplitRow] = {}
    for line_number, cells in table_rows:
        cell_by_column = dict(zip(columns, cells, strict=False))
        repository, split, commit = (cell_by_column.get(column, "") for column in SplitRow._fields)
        row = SplitRow(repository, split.lower(), commit)
        if not repository:
            raise GlossatorError(f"{table_path}:{line_number}: the repository column is empty")
        if row.split not in SPLITS:
            raise GlossatorError(
                f"{table_path}:{line_number}: split must be train, valid or test, got {split!r}"
            )
        if rows.setdefault(repository, row) != row:
            raise GlossatorError(
                f"{table_path}:{line_number}: "
                f"{repository} has another split or commit in an earlier row"
            )
    return rows


def _read_table_rows(table_path: Path) -> list[tuple[int, list[str]]]:
    """Returns the line number and the cells of each nonblank row."""
    try:
        with table_path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, delimiter="\t", strict=True)
            table_rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except UnicodeDecodeError as error:
        raise GlossatorError(f"{table_path}: not UTF-8 text; save the table as UTF-8") from error
    except csv.Error as error:
        raise GlossatorError(
            f"{table_path}:{reader.line_num}: not a tab-separated table: {error}"
        ) from error
    return [(line_number, cells) for line_number, cells in table_rows if any(cells)]
