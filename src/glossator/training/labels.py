"""The labels file: generated texts, each with its location and whether it is true."""

import json
import re
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, fields
from pathlib import Path, PurePosixPath
from typing import get_type_hints

from glossator.errors import GlossatorError
from glossator.java.sites import Tag
from glossator.storage import read_manifest, write_file_atomically

FORMAT_VERSION = 1
_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class Label:
    """One labelled text. `docs/training.md` defines the fields."""

    repository: str
    commit: str
    path: str
    line: int
    text: str
    is_true: bool
    tag: str = ""
    end_line: int = 0
    exemplar_path: str = ""
    exemplar_line: int = 0

    def __post_init__(self) -> None:
        for name, expected in get_type_hints(Label).items():
            if type(value := getattr(self, name)) is not expected:
                raise ValueError(f"{name} must be of type {expected.__name__}, got {value!r}")
        for name in ("repository", "path", "exemplar_path"):
            path = PurePosixPath(value := getattr(self, name))
            if path.is_absolute() or ".." in path.parts or not value.isprintable():
                raise ValueError(f"{name} must be a relative path without '..', got {value!r}")
        if not _COMMIT_ID.fullmatch(self.commit):
            raise ValueError(f"commit must be a full commit id, got {self.commit!r}")


def format_tag(tag: Tag | None) -> str:
    """Returns the value of `Label.tag` for `tag`, which is None for a summary."""
    return " ".join(tag).strip() if tag else ""


def read_labels(path: Path) -> list[Label]:
    """Reads and validates the labels file at `path`."""
    if not path.is_file():
        raise GlossatorError(f"{path}: no such labels file")
    rows = read_manifest(path, FORMAT_VERSION, "labels file").get("labels")
    if not isinstance(rows, list):
        raise GlossatorError(f'{path}: not a labels file: it has no "labels" array')
    labels = []
    for index, row in enumerate(rows):
        try:
            labels.append(Label(**row))
        except (TypeError, ValueError) as error:
            raise GlossatorError(f"{path}: labels[{index}] is invalid: {error}") from error
    return labels


def write_labels(path: Path, labels: Iterable[Label], labelled_by: str) -> None:
    """Writes one label on each line, sorted and without default values, so that diffs are small."""
    defaults = {
        (field.name, field.default) for field in fields(Label) if field.default is not MISSING
    }
    rows = ",\n".join(
        json.dumps(dict(item for item in vars(label).items() if item not in defaults))
        for label in sorted(labels, key=lambda label: tuple(vars(label).values()))
    )
    header = f'"format": {FORMAT_VERSION}, "labelled_by": {json.dumps(labelled_by)}'
    with write_file_atomically(path) as temp_path:
        temp_path.write_text(f'{{{header}, "labels": [\n{rows}\n]}}\n', "utf-8")
