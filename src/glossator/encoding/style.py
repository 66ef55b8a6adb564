"""Labels a comment by how many words it adds to the name, and how many of those the code lacks.

Training puts the label into the decoder prompt, so decoding can request a style.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from itertools import product, starmap

from glossator.text.identifiers import extract_words

#: Upper bounds of detail levels 0 to 2: the count of content words that are not in the name.
_DETAIL_BOUNDS = (0, 2, 5)
#: Upper bounds of novelty levels 0 and 1: the count of those words that are not in the input.
_NOVELTY_BOUNDS = (0, 2)
_STEM_LENGTH = 4
_STOP_WORD_LIST = """
a an the this that these those it its is are was be been being has have had do does of to in on at
by for from with as into and or but if then else when whether which not no any all each we so will
can should given specified new current true false otherwise null method class instance object
value returns return get gets set sets create creates constructs constructor s t
"""
_STOP_WORDS = frozenset(_STOP_WORD_LIST.split())


def format_style_token(detail: int, novelty: int) -> str:
    """Returns the vocabulary entry for `detail` in 0..3 and `novelty` in 0..2."""
    return f"<detail{detail}-novelty{novelty}>"


STYLE_TOKENS = tuple(starmap(format_style_token, product(range(4), range(3))))


def extract_stems(text: str) -> set[str]:
    """Returns a prefix of each subword of `text`, so that inflections compare equal."""
    return {word[:_STEM_LENGTH] for word in extract_words(text)}


def get_token_stems(values: Iterable[str]) -> set[str]:
    """Returns the stems of the token `values`, which are already subwords."""
    return {value[:_STEM_LENGTH] for value in values}


def classify_style(text: str, name_stems: Collection[str], input_stems: Collection[str]) -> str:
    """Returns the style token of `text`, given the stems of the name and of the input."""
    stems = {word[:_STEM_LENGTH] for word in extract_words(text) if word not in _STOP_WORDS}
    added = [stem for stem in stems if _is_absent(stem, name_stems)]
    novel_count = sum(_is_absent(stem, input_stems) for stem in added)
    return format_style_token(
        bisect_left(_DETAIL_BOUNDS, len(added)), bisect_left(_NOVELTY_BOUNDS, novel_count)
    )


def _is_absent(stem: str, stems: Collection[str]) -> bool:
    return stem not in stems and stem.rstrip("s") not in stems
