"""Opens a locally installed WordNet database, for METEOR's synonym matching."""

import io
import os
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from glossator.errors import GlossatorError

#: WordNet's standard environment variable.
_ENVIRONMENT_VARIABLE = "WNSEARCHDIR"
_DEBIAN_DIRECTORY = "/usr/share/wordnet"
_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
_REQUIRED_FILES = [
    pattern.format(part)
    for part in _PARTS_OF_SPEECH
    for pattern in ("index.{}", "data.{}", "{}.exc")
]
#: A synset refers to its lexicographer file by a two-digit number.
_LEXICOGRAPHER_FILE_COUNT = 100


class _SynonymReader(WordNetCorpusReader):  # type: ignore[misc]
    """NLTK's reader without `lexnames` and the version map, which Debian's package lacks."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO(
                "".join(f"{index} {index} 0\n" for index in range(_LEXICOGRAPHER_FILE_COUNT))
            )
        return super().open(file)

    def map_wn(self, version: str = "") -> None:
        """Does nothing: the map is for other languages, and requires NLTK's own download."""


def load_wordnet() -> Any:
    """Returns NLTK's reader for the database, or raises `GlossatorError` if it is missing."""
    directory = Path(os.environ.get(_ENVIRONMENT_VARIABLE) or _DEBIAN_DIRECTORY)
    if missing_name := next(
        (name for name in _REQUIRED_FILES if not (directory / name).is_file()), None
    ):
        raise GlossatorError(
            f"METEOR needs WordNet, and {directory} has no {missing_name}: install wordnet-base "
            f"(Debian, Ubuntu), or set {_ENVIRONMENT_VARIABLE} "
            "to a directory with WordNet 3.0's database"
        )
    return _open_reader(str(directory.resolve()))


@cache
def _open_reader(directory: str) -> Any:
    nltk.data.path.append(directory)  # NLTK reads only from the directories in this list.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return _SynonymReader(directory, None)
