"""Decides which files and comments are usable for training, and gives the reason otherwise."""

import re
from functools import lru_cache

from glossator.java.comments import DIRECTIVE, LICENSE_PATTERN

MIN_WORDS, MAX_WORDS = 2, 30

_COPYLEFT = re.compile(
    rb"General Public Licen|Mozilla Public|Eclipse Public|Common Development and Distribution"
    rb"|European Union Public|\b(?:[AL]?GPL(?:v?\d)?|CDDL|EUPL)\b|\b[EM]PL-",
    re.IGNORECASE,
)
_HEADER_END = re.compile(rb"\n\s*(?:import|public)\s")
_TEST_PATH = re.compile(
    r"(?:^|/|-)(?:tests?|testing|it|\w+Test|testFixtures)/|(?:Tests?|IT)\.java$"
)
_CODE_LINE = re.compile(
    r"[;{}]\s*(?://.*)?$|^\s*(?:if|for|while|switch|catch)\s*\(.*\)\s*$|^\s*\.?[\w.]+\(.*[(),]\s*$"
    r"|^\s*[\w.\[\]]+\s*[-+*|&]?=\s|^\s*@[A-Z]\w+\S*\s*$",
    re.MULTILINE,
)


class _TextFilter:
    """Matches `anywhere` in a text, `at_start` of the text, or `at_word`, the start of any word.

    `re` tries every alternative at every character, which is mining's main cost after parsing, so
    each pattern runs only where it can match. If `prefilter` is given and does not match the
    lowercased text, only `at_start` is tried.
    """

    def __init__(
        self, anywhere: str = "", at_start: str = "", at_word: str = "", prefilter: str = ""
    ) -> None:
        self._anywhere, self._at_start, self._at_word, self._prefilter = (
            re.compile(pattern) if pattern else None
            for pattern in (anywhere, at_start, at_word and rf"\W(?:{at_word})", prefilter)
        )

    def matches(self, text: str) -> bool:
        if self._at_start and self._at_start.match(text):
            return True
        if self._prefilter and not self._prefilter.search(text.lower()):
            return False
        if self._at_word and self._at_word.search(f" {text}"):
            return True
        return bool(self._anywhere and self._anywhere.search(text))


#: Applied to the whole comment. Each key is the reason recorded in the manifest.
_COMMENT_FILTERS = {
    "TODO": _TextFilter(
        at_start=r"\W*(?:[Tt]o-?[Dd]o|fixme)\b", at_word=r"(?:TODO|FIXME|XXX|HACK|TBD)\b"
    ),
    "licence text": _TextFilter(f"(?i){LICENSE_PATTERN.pattern}", prefilter="right|licen|hereby"),
}
#: Applied only to the sentence that would become the training target.
_SUMMARY_FILTERS = {
    "directive": _TextFilter(DIRECTIVE.pattern),
    "IDE template": _TextFilter(
        r"(?i)auto-?generated (?:method|constructor|catch)|\$\{"
        r"|non-javadoc|created (?:by|with|on)\b.*(?:\d|IDEA)"
        r"|to change (?:this|body|the) .*template|document me|insert the \w+'s description",
        prefilter=r"generated|\$|javadoc|created|template|document|description",
        at_start=r"(?i)description of the \w+$|(?:method|field|constructor|class) description$"
        r"|the (?:class|interface|enum|constant) \w+$|(?:method|field) \w+$"
        r"|[gs]ets the value of the \w+ property$|the meta-(?:property|bean) for\b"
        r"|tests? of \w+ method, of class\b",
    ),
    "inherited or hidden text": _TextFilter(
        r"\{@|[-,;:(] ?(?i:see)\b",
        prefilter="@|see",
        at_start=r"(?i)\W*@|see\b|same as\b|deprecated\b|based on \w+\.\w+$",
        at_word=r"(?i:see (?:above|below|also))\b",
    ),
    "non-English text": _TextFilter(
        r"[^\x00-\x7f]",
        at_word=r"(?:und|nicht|wird|eine[nr]?|der|une|pour|avec|dans|est|una|que|del|los|por"
        r"|uma|della|een|het|voor|ist|les)\b",
    ),
    "history, ticket or link": _TextFilter(
        r"#\d\d|https?:|www\.",
        prefilter="[0-9]|http|www|workaround|no longer|d from|n from",
        at_word=r"[A-Z]{3,}-\d{2,}\b(?<!UTF-16)(?<!UTF-32)(?<!SHA-256)(?<!ISO-8859)"
        r"|(?:19|20)\d\d[-/]\d|(?i:(?:bug|issue|ticket|jira|bugzilla)\W{0,2}\d|b/\d"
        r"|(?:since|as of|added in|until|prior to) (?:version |v)?\d+\.\d|workaround\b"
        r"|no longer (?:used|supported)\b|(?:copied|taken|adapted|borrowed) from\b)",
    ),
    "opinion or first person": _TextFilter(
        r"\?|!(?!=)",
        at_word=r"I\b(?![/-])|(?i:we|our|us|my|me|you|your|let's|maybe|probably|hopefully"
        r"|ugly|hacky?|weird|stupid|sorry|unfortunately|please|for now|not sure)\b",
    ),
    "not a sentence": _TextFilter(
        r"[-=*_#~/+]{3}|\.\.|[<>{}\\|$^]|[,:;(-]$",
        at_start=r"\W|\d|(?i:given|when|then|arrange|act|assert|and)\W*(?i:when|then|assert)?$"
        r"|(?i:note|nb|warning|step \d)\b"
        # A label, only identifiers, or an end-of-block marker.
        r"|[\w-]+: |(?!.*\b[A-Z]?[a-z]+\b).* |end (?:of )?(?:if|else|for|while|loop|switch|try)\b",
        at_word=r"([a-z]{2,}+) \1\b(?!-)",  # A doubled word.
    ),
}


def is_copyleft(source: bytes) -> bool:
    """Returns whether the header of the file `source` names a copyleft license."""
    return _mentions_copyleft(_HEADER_END.split(b"\n" + source[:6000], 1)[0])


@lru_cache(maxsize=16)
def _mentions_copyleft(header: bytes) -> bool:
    """Cached, because the files of a package usually have the same header."""
    # A license name may span a line break and the next line's comment prefix.
    return bool(_COPYLEFT.search(re.sub(rb"[\s*/]+", b" ", header)))


def is_test_path(path: str) -> bool:
    """Returns whether `path` is test code, by its directory and file name."""
    return bool(_TEST_PATH.search(path))


def get_comment_rejection_reason(text: str) -> str | None:
    """Returns why the inline comment `text` does not describe the code below it, or None."""
    if _CODE_LINE.search(text):
        return "commented-out code"
    return "directive" if DIRECTIVE.search(text) else _find_matching_filter(_COMMENT_FILTERS, text)


@lru_cache(maxsize=1024)
def get_summary_rejection_reason(sentence: str) -> str | None:
    """Returns why `sentence` is unusable for training, or None. Cached, since tag texts repeat."""
    if reason := _find_matching_filter(_COMMENT_FILTERS, sentence) or _find_matching_filter(
        _SUMMARY_FILTERS, sentence
    ):
        return reason
    if sentence.count("(") != sentence.count(")") or sentence.count('"') % 2:
        return "not a sentence"
    return None if MIN_WORDS <= len(sentence.split()) <= MAX_WORDS else "too short or too long"


def _find_matching_filter(filters: dict[str, _TextFilter], text: str) -> str | None:
    return next(
        (reason for reason, text_filter in filters.items() if text_filter.matches(text)), None
    )
