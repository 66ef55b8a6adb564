"""English word lists, stemming and conjugation, for comparing and writing comment text."""

import re
from collections.abc import Iterable
from functools import lru_cache

from glossator.text.identifiers import classify_case, extract_words, split_subwords

_COMMON = """
    a an the this that these its it of to for from in on at by with into as and or if when whether
    is are be been has have was will should can which given specified provided new current
    get gets set sets return returns returned create creates created construct constructs
    constructor instance object value true false otherwise use used using test tests unit method
    class interface implementation impl type error occurs exception thrown i o checks represents
"""
_ANTONYMS = """
    min,minimum,lowest,smallest/max,maximum,highest,largest first/last start,begin/end,stop
    add/remove,subtract enable/disable open/close read/write input/output left/right top/bottom
    upper/lower before/after next/previous,prev source/target,destination encode/decode
    encrypt/decrypt serialize/deserialize lock/unlock register/unregister connect/disconnect
    increment,increase/decrement,decrease push/pop show/hide width/height row/column x/y
    horizontal/vertical foreground/background ascending/descending positive/negative
    include/exclude plus/minus send/receive request/response success/failure valid/invalid
    less/greater public/private
"""
_SCOPE_PREFIX = re.compile(r"^(?:[pm]_?|an?|the)(?=[A-Z])|^[pm]_(?=[a-z])")
_SUFFIX = re.compile(r"(?:ations?|ions?|ings?|ie[sd]|ers?|e[sd]?|y|(?<!s)s)$")

#: Generic words that a comment may use even if the code does not contain them.
COMMON_WORDS = frozenset(_COMMON.split())
_VERBS = """
    abort accept acquire activate add adjust allocate allow analyze append apply assert assign
    attach attempt begin bind build calculate call cancel change check choose clean clear clone
    close collect combine commit compare compile compute concatenate configure connect construct
    convert copy count create declare decode decrement define delete describe deserialize destroy
    detect determine disable disconnect dispatch display dispose divide do draw dump emit enable
    encode ensure escape evaluate execute expand export extract fetch fill filter find finish fire
    flush format generate get give handle hide implement import increment indicate initialise
    initialize insert inspect install instantiate invalidate invoke iterate join launch load locate
    lock log look make mark match merge modify move multiply normalize notify obtain open override
    paint parse perform pick populate prepare print process produce provide publish push put read
    receive record refresh register release reload remove rename render replace report request reset
    resize resolve restore resume retrieve return rewrite rotate run save scale scan schedule search
    select send serialize set show shut skip sort specify split start stop store submit subtract
    swap take tell test throw transform translate trim try turn unregister unwrap update use
    validate verify visit wait walk wrap write
"""
VERBS = frozenset(_VERBS.split())


@lru_cache(maxsize=50_000)
def stem_word(word: str) -> str:
    """Removes the suffix of the lowercase `word`: `copies`, `copied` and `copy` have one stem."""
    root = _SUFFIX.sub("", word)
    if len(root) < 3:
        return word
    return root[:-1] if root[-1] == root[-2] and len(root) > 3 else root


def extract_stems(text: str) -> set[str]:
    """Returns the stems of the subwords of `text`."""
    return set(map(stem_word, extract_words(text)))


def is_abbreviation_of(abbreviation: str, word: str) -> bool:
    """Whether `abbreviation` is a prefix of `word` or has the same stem."""
    return stem_word(abbreviation) == stem_word(word) or word.startswith(abbreviation)


def strip_variable_prefix(name: str) -> str:
    """Removes a naming-convention prefix from `name`, as in `pWidth` or `theWidth`."""
    return _SCOPE_PREFIX.sub("", name)


def has_antonym(word: str) -> bool:
    """Whether the lowercase `word` is one side of a pair such as `min` and `max`."""
    return any(stem_word(word) in first for first, _ in _ANTONYM_PAIRS)


def split_identifier(name: str) -> list[str]:
    """Splits `name` into lowercase words. The acronyms of a mixed-case name keep their case."""
    keeps_acronyms = not name.isupper()
    return [
        word if keeps_acronyms and classify_case(word) == "upper" else word.lower()
        for word in split_subwords(strip_variable_prefix(name))
    ] or [name]


def has_antonym_conflict(text: Iterable[str], name: Iterable[str]) -> bool:
    """Whether `text` has only one word of an antonym pair, and `name` has only the other."""
    text_stems, name_stems = set(map(stem_word, text)), set(map(stem_word, name))
    return any(
        name_stems & first
        and text_stems & second
        and not (text_stems & first or name_stems & second)
        for first, second in _ANTONYM_PAIRS
    )


def conjugate_third_person(verb: str) -> str:
    """Returns the third person singular of `verb`, such as `copies` for `copy`."""
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "zz", "o")) else "s")


def _build_antonym_pairs() -> list[tuple[set[str], set[str]]]:
    pairs = (
        [set(map(stem_word, side.split(","))) for side in pair.split("/")]
        for pair in _ANTONYMS.split()
    )
    return [sides for first, second in pairs for sides in ((first, second), (second, first))]


_ANTONYM_PAIRS = _build_antonym_pairs()
