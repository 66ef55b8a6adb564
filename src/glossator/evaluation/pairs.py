"""Reads a file of outputs and a file of references, which must match line for line."""

import re
from collections.abc import Sized
from dataclasses import dataclass
from pathlib import Path

from glossator.corpus.readers import read_lines
from glossator.errors import GlossatorError

_LINE_WITH_ID = re.compile(r"(\d+)\t(.*)")


@dataclass(frozen=True)
class LineFile:
    """The lines of a text file. The file is read only once, so it may be a pipe."""

    path: Path
    lines: list[str]
    #: The id of each `id TAB text` line, or empty. Left in the text, ids would count as matches.
    ids: list[str]

    @classmethod
    def read(cls, path: Path) -> LineFile:
        """Reads `path`, in which either all lines or no lines must have an id."""
        lines = list(read_lines(path))
        matches = list(map(_LINE_WITH_ID.match, lines))
        id_matches = [match for match in matches if match]
        if not id_matches:
            return cls(path, lines, [])
        if None in matches:
            raise GlossatorError(
                f"{path}:{matches.index(None) + 1}: expected an id and a tab, as on other lines"
            )
        return cls(path, [match[2] for match in id_matches], [match[1] for match in id_matches])

    @property
    def is_json(self) -> bool:
        """Detected by content, since `--outputs` accepts any name. No summary starts with `{"`."""
        return next(filter(str.strip, self.lines), "").startswith('{"')

    def get_aligned_lines(self, references: LineFile) -> list[str]:
        """Returns the lines, after checking that each has a matching, nonempty reference."""
        for file in (self, references):
            if file.is_json:
                raise GlossatorError(f"{file.path}: expected plain text, got JSON")
        check_lengths(self.path, self.lines, references.path, references.lines)
        if not references.lines:
            raise GlossatorError(f"{references.path}: there is nothing to score")
        for line_number, (own_id, reference_id) in enumerate(
            zip(self.ids, references.ids, strict=False), 1
        ):
            if own_id != reference_id:
                raise GlossatorError(
                    f"{self.path}:{line_number}: the id is {own_id}, "
                    f"but {reference_id} in {references.path}"
                )
        for line_number, text in enumerate(references.lines, 1):
            if not text.strip():
                raise GlossatorError(f"{references.path}:{line_number}: the reference is empty")
        return self.lines


def read_pairs(outputs_path: Path, references_path: Path) -> tuple[list[str], list[str]]:
    """Returns the outputs and their references."""
    output_file, reference_file = LineFile.read(outputs_path), LineFile.read(references_path)
    return output_file.get_aligned_lines(reference_file), reference_file.lines


def check_lengths(path: Path, lines: Sized, other_path: Path, other_lines: Sized) -> None:
    """Raises `GlossatorError` unless both files have the same number of lines."""
    if len(lines) != len(other_lines):
        raise GlossatorError(
            f"the line counts differ: {path} has {len(lines):,}, "
            f"and {other_path} has {len(other_lines):,}"
        )
