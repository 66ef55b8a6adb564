"""Resolves the maximum line length of a file's comments."""

import os
import re
from pathlib import Path

from glossator.errors import SourceError
from glossator.project.options import DEFAULT_WIDTH, MIN_WIDTH

_INLINE_COMMENT = re.compile(r"\s[#;].*")


def resolve_line_width(configured_width: int | None, path: Path | None = None) -> int:
    """Returns `configured_width`, else the `.editorconfig` value for `path`, else the default."""
    if configured_width or path is None:
        return configured_width or DEFAULT_WIDTH
    try:
        value = _read_max_line_length(Path(os.path.abspath(path)))  # noqa: PTH100 (no link is resolved)
    except (UnicodeError, re.error) as error:
        raise SourceError(
            f"cannot read its .editorconfig ({error}); fix it or pass --width"
        ) from error
    # EditorConfig requires a tool to ignore a value that it does not support, such as `off`.
    is_valid = re.fullmatch(r"[1-9][0-9]{0,5}", value)
    return max(int(value), MIN_WIDTH) if is_valid else DEFAULT_WIDTH


def _read_max_line_length(path: Path) -> str:
    """Returns `max_line_length` for the absolute `path`, or the empty string.

    The library matches the section globs. Its own parser rejects indented comments, which the
    specification allows.
    """
    from editorconfig.ini import EditorConfigParser

    matcher = EditorConfigParser(str(path))
    for config_file in (directory / ".editorconfig" for directory in path.parents):
        if not (config_file.is_file() and os.access(config_file, os.R_OK)):
            continue
        value, is_root, is_matching = None, False, None
        for line_number, text in enumerate(config_file.read_text("utf-8-sig").split("\n"), 1):
            line = text.strip()
            if not line or line.startswith(("#", ";")):
                continue
            if section := matcher.SECTCRE.match(line):
                is_matching = matcher.matches_filename(str(config_file), section["header"])
            elif pair := matcher.OPTCRE.match(_INLINE_COMMENT.sub("", line)):
                key, setting = pair["option"].strip().lower(), pair["value"].strip().lower()
                if key == "root" and is_matching is None:
                    is_root = setting == "true"
                elif key == "max_line_length" and is_matching:
                    value = setting
            else:
                raise SourceError(
                    f"cannot read line {line_number} of {config_file}; fix it or pass --width"
                )
        if value is not None or is_root:
            return value or ""
    return ""
