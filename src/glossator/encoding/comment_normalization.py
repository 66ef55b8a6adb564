"""Normalizes comments to the form in which the published systems are trained and scored."""

import re
from functools import lru_cache

from glossator.presets.preset import Preset
from glossator.text.comment_tokens import CASE_MARKERS, tokenize_text

#: A long number can be a secret, and with a `<` a text could spell a placeholder such as `<unk>`.
_DISALLOWED_OUTPUT = re.compile(r"[^ -~]|<|\d{4}")
_CLITICS = frozenset({"t", "s", "d", "m", "ll", "re", "ve"})


def normalize_comment(comment: str, preset: Preset) -> str:
    """Converts `comment` to the form that `preset` trains on, for scoring.

    For a word-level preset, that is the result of `tokenize_comment`, joined with spaces.
    """
    return " ".join(tokenize_comment(comment, preset)) if preset.units == "words" else comment


def tokenize_comment(comment: str, preset: Preset) -> list[str]:
    """Returns the target words of `comment` for `preset`. SCGen's are lemmas (section 4.5.3)."""
    words = split_comment_words(comment)
    return _lemmatize_words(words) if preset.lemmas else words


def split_comment_words(comment: str) -> list[str]:
    """Returns the lowercase subwords and punctuation of `comment`, without a final period."""
    return [word for word in tokenize_text(comment.rstrip(" .")) if word not in CASE_MARKERS]


def is_allowed_output(text: str) -> bool:
    """Whether a word-level model may write `text` into a comment."""
    return not _DISALLOWED_OUTPUT.search(text)


def _lemmatize_words(words: list[str]) -> list[str]:
    """Lemmatizes `words`, except contractions: the `won` of `won't` is not a form of `win`."""
    apostrophes = (
        index
        for index, word in enumerate(words[:-1])
        if word == "'" and words[index + 1] in _CLITICS
    )
    contraction_indexes = {index + offset for index in apostrophes for offset in (-1, 1)}
    return [
        word if index in contraction_indexes else _lemmatize_word(word)
        for index, word in enumerate(words)
    ]


@lru_cache(maxsize=100_000)
def _lemmatize_word(word: str) -> str:
    """Lemmatizes `word` to a fixed point, so that normalizing an output does not change it."""
    # Only training and scoring need the `train` extra.
    from simplemma import lemmatize

    seen = []
    while word.isalpha() and word not in seen:
        seen.append(word)
        word = lemmatize(word, "en").lower()
    if word in seen:
        return min(seen[seen.index(word) :])
    return seen[-1] if seen else word
