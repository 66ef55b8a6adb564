"""The input of the placement model: integer measures of a statement's context, and its words.

No feature depends on a comment, a line number or an absolute offset. Writing comments therefore
changes no feature, and a second run selects the same sites.
"""

import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import eq
from typing import NamedTuple

from tree_sitter import Node

from glossator.java import lexing
from glossator.java.sites import Kind, Site
from glossator.java.snippets import Statement, split_at_blank_lines
from glossator.text.identifiers import extract_words

BUCKET_COUNT = 2**14
#: The number of tokens read from the start of a statement, and from the start of a paragraph.
_STATEMENT_TOKEN_LIMIT, _PARAGRAPH_TOKEN_LIMIT = 24, 200
#: Maps each non-ASCII byte to a letter, so a name stays one token and offsets match the tree's.
_ASCII_TABLE = bytes(range(128)).ljust(256, b"x")
_LITERAL_MASKS = {"string": '"', "number": "0"}
_STATEMENT_KINDS = (
    "local_variable_declaration assignment_expression update_expression method_invocation "
    "if_statement for_statement enhanced_for_statement while_statement do_statement try_statement "
    "try_with_resources_statement switch_expression synchronized_statement block return_statement "
    "throw_statement break_statement continue_statement assert_statement "
    "explicit_constructor_invocation"
)
_PARENT_KEYWORDS = "> if else : catch finally try synchronized for while do"
_KIND_IDS = {kind: index for index, kind in enumerate(_STATEMENT_KINDS.split(), 1)}
_PARENT_KEYWORD_IDS = {keyword: index for index, keyword in enumerate(_PARENT_KEYWORDS.split(), 1)}
#: The groups of tokens that are counted in a paragraph.
_TOKEN_GROUPS = (
    "(",
    '"',
    "0",
    "+ - * / %",
    "< > & | ^ ~",
    "=",
    "new",
    "if case ?",
    "[",
    ".",
    "return",
)
_TOKEN_GROUP_IDS = {
    token: index for index, group in enumerate(_TOKEN_GROUPS) for token in group.split()
}


class StatementFeatures(NamedTuple):
    """Integer features for the decision trees, and the hash buckets of the subwords."""

    measures: tuple[int, ...]
    words: tuple[int, ...]


class MemberTokens:
    """The tokens of a member, without comments and with each literal masked."""

    def __init__(self, member: Site) -> None:
        self._base = member.member.start_byte
        text = (
            member.file.data[self._base : member.member.end_byte].translate(_ASCII_TABLE).decode()
        )
        matches = [token for token in lexing.scan_tokens(text) if token.lastgroup != "comment"]
        self.tokens = [_LITERAL_MASKS.get(token.lastgroup or "") or token[0] for token in matches]
        self._starts = [token.start() for token in matches]

    def get_span(self, first: Node, last: Node) -> range:
        """Returns the token indexes from the start of `first` to the end of `last`."""
        return range(
            bisect_left(self._starts, first.start_byte - self._base),
            bisect_left(self._starts, last.end_byte - self._base),
        )

    def get_prefix(self, span: range, limit: int) -> list[str]:
        """Returns the first `limit` tokens of `span`."""
        return self.tokens[span.start : min(span.stop, span.start + limit)]


class _StatementSummary(NamedTuple):
    """The properties of a statement that the features of its neighbors also use."""

    kind: int
    span: range
    prefix: list[str]
    names: set[str]
    #: The variable that it declares or assigns.
    target: str


_NO_STATEMENT = _StatementSummary(-1, range(0), [], set(), "")


def extract_statement_features(
    member: Site, member_tokens: MemberTokens, blocks: Sequence[list[Statement]]
) -> Iterator[StatementFeatures]:
    """Yields the features of each statement in `blocks`, which are those of `member`."""
    summaries = [
        [_summarize_statement(member_tokens, statement) for statement in block] for block in blocks
    ]
    starts = sorted(summary.span.start for block in summaries for summary in block)
    prefix_counts = Counter(tuple(summary.prefix[:3]) for block in summaries for summary in block)
    blank_line_count = sum(statement.after_blank_line for block in blocks for statement in block)
    member_measures = (
        member.kind is Kind.METHOD,
        member.visibility.rank,
        len(member_tokens.tokens),
        len(starts),
        blank_line_count,
        100 * blank_line_count // max(len(starts) - len(blocks), 1),
    )
    for block, block_summaries in zip(blocks, summaries, strict=True):
        block_span = member_tokens.get_span(block[0].node, block[-1].node)
        nested_count = bisect_left(starts, block_span.stop) - bisect_left(starts, block_span.start)
        surroundings = _measure_surroundings(member_tokens, block, block_summaries)
        parent_id = _find_parent_keyword_id(member_tokens, block_span.start)
        for summary, local_measures in zip(block_summaries, surroundings, strict=True):
            percentile = 100 * bisect_left(starts, summary.span.start) // len(starts)
            block_measures = (
                parent_id,
                nested_count,
                percentile,
                prefix_counts[tuple(summary.prefix[:3])],
                *member_measures,
            )
            # A statement that the parser inserted during error recovery has no token.
            buckets = {word for token in summary.prefix or [";"] for word in _hash_subwords(token)}
            yield StatementFeatures((*local_measures, *block_measures), tuple(sorted(buckets)))


def _measure_surroundings(
    member_tokens: MemberTokens, block: list[Statement], summaries: list[_StatementSummary]
) -> Iterator[tuple[int, ...]]:
    """Yields the measures of each statement, its neighbors and the rest of its paragraph."""
    paragraphs = split_at_blank_lines(block)
    statement_counts = [0, *map(len, paragraphs), 0]
    token_counts = [
        0,
        *(
            len(member_tokens.get_span(paragraph[0].node, paragraph[-1].node))
            for paragraph in paragraphs
        ),
        0,
    ]
    padded = [_NO_STATEMENT, *summaries, _NO_STATEMENT]
    for paragraph_index, stop in enumerate(accumulate(map(len, paragraphs))):
        start, last = stop - len(paragraphs[paragraph_index]), summaries[stop - 1]
        for index in range(start, stop):
            previous, current, following = padded[index : index + 3]
            rest = range(current.span.start, last.span.stop)
            group_counts = Counter(
                map(_TOKEN_GROUP_IDS.get, member_tokens.get_prefix(rest, _PARAGRAPH_TOKEN_LIMIT))
            )
            yield (
                block[index].after_blank_line if index else 2,
                *(previous.kind, current.kind, following.kind, last.kind),
                *(
                    index,
                    len(block) - index,
                    index - start,
                    stop - index,
                    paragraph_index,
                    len(paragraphs),
                ),
                *(
                    statement_counts[paragraph_index],
                    statement_counts[paragraph_index + 2],
                    token_counts[paragraph_index],
                    token_counts[paragraph_index + 2],
                ),
                *(len(previous.span), len(current.span), len(following.span), len(rest)),
                *_measure_similarity(previous, current),
                *_measure_similarity(current, following),
                sum(map(len, current.names)) // max(len(current.names), 1),
                *(group_counts.get(group_id, 0) for group_id in range(len(_TOKEN_GROUPS))),
            )


def _summarize_statement(member_tokens: MemberTokens, statement: Statement) -> _StatementSummary:
    span = member_tokens.get_span(statement.node, statement.node)
    prefix = member_tokens.get_prefix(span, _STATEMENT_TOKEN_LIMIT)
    is_assignment = statement.kind.startswith(("local_variable", "assignment")) and "=" in prefix
    target = prefix[prefix.index("=") - 1] if is_assignment else ""
    names = set(filter(str.isidentifier, prefix))
    return _StatementSummary(_KIND_IDS.get(statement.kind, 0), span, prefix, names, target)


def _measure_similarity(
    preceding: _StatementSummary, following: _StatementSummary
) -> tuple[int, int, int]:
    return (
        len(preceding.names & following.names),
        sum(map(eq, preceding.prefix[:4], following.prefix, strict=False)),
        preceding.target in following.names,
    )


def _find_parent_keyword_id(member_tokens: MemberTokens, start: int) -> int:
    """Returns the ID of the keyword that opens a block, scanning backwards from the token `start`.

    The tree is slower for this, since it finds a node's parent by descending from the root.
    """
    depth = 0
    for token in reversed(member_tokens.tokens[max(start - _PARAGRAPH_TOKEN_LIMIT, 0) : start]):
        depth += (token == ")") - (token == "(")
        if depth <= 0 and token not in ("{", "("):
            return _PARENT_KEYWORD_IDS.get(token, 0)
    return 0


@lru_cache(maxsize=50_000)
def _hash_subwords(token: str) -> tuple[int, ...]:
    return tuple(
        zlib.crc32(word.encode()) % BUCKET_COUNT for word in extract_words(token) or [token]
    )
