"""Reads the phrase with which an author describes a field or a parameter.

A phrase counts only if it says more than the names of its declaration. `is_source_text` is that
test, and no generated text that could be read as a phrase passes it. So a generated comment is
never a source of another one.
"""

import re
from functools import lru_cache

from glossator.corpus.filters import get_summary_rejection_reason
from glossator.java.comment_cleaning import clean_summary
from glossator.java.comments import get_doc_comment_text
from glossator.java.excerpts import extract_code_excerpt
from glossator.java.javadoc import read_javadoc
from glossator.java.sites import Site, Tag
from glossator.text.comment_tokens import decapitalize_sentence
from glossator.text.identifiers import extract_words
from glossator.text.information import adds_information
from glossator.text.lexicon import VERBS

_MAX_PHRASE_LENGTH = 160
#: Facts follow a semicolon. Authors often start a second sentence without a period.
_PHRASE_END = re.compile(
    r";(?: |$)|(?<=[a-z)]) (?=(?:The|This|If|It|When|Note|Must|May|Can|Should|Defaults?) )"
)
_MARKDOWN_LINK = re.compile(r"\[#?([A-Za-z][\w.]*(?:\(\))?)\](?![(\[])")
#: Literals and addresses, which can be secrets of a private member; markup that was not resolved;
#: notes to maintainers; references to the surrounding text; and a truncated sentence.
_UNSUITABLE_PHRASE = re.compile(
    r"""["{}@\\*?=]|(?<!\w)'|\w*\d{4}|://|<[a-zA-Z/]|\]\(|\b(?:TODO|FIXME|XXX|I)\b"""
    r"|(?i:\b(?:we|our|us|my|see|above|below|ditto|guarded by|this (?:field|variable|member))\b)"
    r"|(?:[:(-]|\b(?:the|an?|of|and|or|following|follows|e\.g|i\.e))$"
)
_FIELD_PREAMBLE = re.compile(
    r"^(?:this is|(?:this )?(?:holds|stores|contains|represents|specifies|defines|tracks"
    r"|keeps track of)) (?=(?:the|an?|whether) )"
)
_CONDITION = re.compile(
    r"(?:(?:(?:an?|the) )?(?:boolean )?flag )?(?:(?:to |that )?(?:indicat|determin|control|specif"
    r"|tell)\w* )?(?:(?:whether(?: or not)?|true (?:iff?|when))|(?<= )if) "
    r"(?P<clause>(?:(?!\b(?:true|false|or not|otherwise)\b).)+?)"
    r"(?: or not|,? (?:and |or )?(?:false otherwise|otherwise false))?"
)
_NOUN_PHRASE_START = re.compile(
    r"(?:number|amount|count|total|max(?:imum)?|min(?:imum)?|current|default|initial|last|first"
    r"|name|size|length|index|position|offset|time|type|(?:list|map|set|array|collection) of)\b"
)
#: Up to three words, of which the first has no verb's or adverb's ending, and then a qualifier.
_QUALIFIED_NOUN = re.compile(
    r"(?!(?:for|to|if|in|on|only|not|non|true|false|null|this|whether|when|how|all|always|never"
    r"|keep|hold|track|built|kept|flag)\b)"
    r"[\w-]+(?<!s)(?<!ed)(?<!ly)(?<!ing) (?:[\w-]+ ){0,2}(?:of|for|at|that|used|indicating)\b"
)
_CLAUSE_START = re.compile(
    r"\b(?:that|which|who|whose|where|when|whether|if|how|until|before|after|while)\b|[,(]"
)
_FINITE_VERB = re.compile(
    r"\b(?:is|are|was|were|will|should|must|can|may|has|have|does"
    r"|[a-z]+[^su]s (?:the|an?|this|it))\b"
)


def is_source_text(text: str, site: Site) -> bool:
    """Returns whether `text`, at `site`, says enough to be carried to another declaration."""
    # What describes the command line does not describe the arguments of a caller.
    return site.name != "main" and adds_information(
        _PHRASE_END.split(text, 1)[0], get_signature_text(site)
    )


@lru_cache(maxsize=4)
def get_signature_text(site: Site) -> str:
    """Returns the name of the type around `site`, and its declaration up to the body."""
    return f"{site.owner} {site.name} {extract_code_excerpt(site).header}"


def read_clean_summary(site: Site) -> str | None:
    """Returns the summary in the Javadoc of `site`, if a corpus would keep it."""
    if not (comment := get_doc_comment_text(site)):
        return None
    summary = clean_summary(read_javadoc(comment).summary, site.kind, site.name)
    return None if get_summary_rejection_reason(summary) else summary


def read_parameter_phrase(site: Site, name: str) -> str | None:
    """Returns the start of the `@param` text for `name` in the Javadoc of `site`, if suitable."""
    comment = get_doc_comment_text(site)
    text = read_javadoc(comment).tags.get(Tag("param", name)) if comment else None
    return _extract_phrase(text.lstrip("-: "), site) if text else None


def read_field_phrase(site: Site) -> str | None:
    """Returns the summary of the field `site` as a noun phrase, or as a `whether` clause."""
    comment = get_doc_comment_text(site) if "," not in site.name else None
    if not (phrase := comment and _extract_phrase(read_javadoc(comment).summary, site)):
        return None
    phrase = _FIELD_PREAMBLE.sub("", phrase)
    if condition := _CONDITION.fullmatch(phrase):
        return f"whether {condition['clause']}"
    if _FINITE_VERB.search(_CLAUSE_START.split(phrase, 1)[0]):
        return None
    first_word = phrase.partition(" ")[0]
    if first_word in ("the", "a", "an"):
        return phrase
    is_own_noun = first_word in extract_words(site.name) and first_word not in VERBS
    is_noun_phrase = (
        is_own_noun
        or _NOUN_PHRASE_START.match(phrase)
        or (first_word not in VERBS and _QUALIFIED_NOUN.match(phrase))
    )
    return f"the {phrase}" if is_noun_phrase else None


def _extract_phrase(sentence: str, site: Site) -> str | None:
    phrase = _MARKDOWN_LINK.sub(r"\1", _PHRASE_END.split(sentence, 1)[0]).rstrip(" .,")
    is_suitable = (
        len(phrase) <= _MAX_PHRASE_LENGTH
        # Other characters can be another language, or absent from the encoding of the target.
        and phrase.isascii()
        and phrase.count("(") == phrase.count(")")
        and not _UNSUITABLE_PHRASE.search(phrase)
        and is_source_text(phrase, site)
    )
    return decapitalize_sentence(phrase) if is_suitable else None
