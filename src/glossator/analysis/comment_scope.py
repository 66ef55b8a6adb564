"""Predicts which statements an inline comment describes (SCGen, section 3.1).

For each gap between two statements, a logistic regression gives the probability that the scope
ends there, given that it has not ended earlier. The result is the most probable scope.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from glossator.java import lexing, snippets
from glossator.java.parsing import JavaFile, get_first_line, get_last_line
from glossator.java.snippets import Statement
from glossator.text.identifiers import compute_jaccard, split_subwords

SCOPE_WEIGHTS_PATH = Path(__file__).with_name("scope.json")
#: The number of lines read from a statement. Its words are only compared with its neighbors'.
_MAX_STATEMENT_LINES = 5
_NAME = re.compile(r"[^\W\d][\w$]*")
_TARGET = re.compile(r"(?<![\w$])([\w$]++)\s*+(?:[-+*|&]?=|;)")
_LOG = re.compile(r"(?i:\w?log)|System\.(?:out|err)")
_EXITS = frozenset({"return", "throw", "break", "continue"})
_KEYWORDS = frozenset(
    _NAME.findall(
        "if else for while try catch new return throw final this null true false "
        "boolean byte char int long float double String"
    )
)
_STOP_WORDS = frozenset(
    _NAME.findall("the an to of is in and for if it we this be that on with as not or are from by")
)
_ROLES = {
    "method_invocation": "call",
    "explicit_constructor_invocation": "call",
    "local_variable_declaration": "declaration",
    "assignment_expression": "assignment",
    "update_expression": "assignment",
    "if_statement": "if",
    **{f"{kind}_statement": "loop" for kind in ("for", "enhanced_for", "while", "do")},
    **{f"{kind}_statement": "exit" for kind in _EXITS},
}


@dataclass(frozen=True)
class ScopeModel:
    """The regression weight of each gap feature."""

    weights: Mapping[str, float]

    def predict_scope(
        self, file: JavaFile, block: list[Statement], statements: list[Statement]
    ) -> list[Statement]:
        """Returns the prefix of `statements` that the comment above the first one describes.

        `statements` is one of the groups of `split_at_comments(block)`.
        """
        best_length, best_probability, remaining_probability = 0, 0.0, 1.0
        for length, features in enumerate(extract_gap_features(file, block, statements), 1):
            logit = sum(self.weights.get(name, 0.0) * value for name, value in features.items())
            probability = remaining_probability / (1 + math.exp(-logit))
            if probability > best_probability:
                best_length, best_probability = length, probability
            remaining_probability -= probability
            if remaining_probability <= best_probability:
                return statements[:best_length]
        return statements


@cache
def load_scope_model() -> ScopeModel:
    """Loads the bundled scope model."""
    return ScopeModel(json.loads(SCOPE_WEIGHTS_PATH.read_bytes()))


class _StatementFeatures(NamedTuple):
    role: str
    first_word: str
    names: frozenset[str]
    stems: frozenset[str]
    #: The variable that the statement declares or assigns.
    target: str
    line_count: int
    exits: bool
    logs: bool
    calls: bool


def extract_gap_features(
    file: JavaFile, block: list[Statement], statements: list[Statement]
) -> Iterator[dict[str, float]]:
    """Yields the features of each gap between `statements`. `scope.json` stores their names."""
    if len(statements) == 1:
        return
    head = statements[0]
    words = [word for comment in head.comments for word in _NAME.findall(file.get_text(comment))]
    comment_stems = frozenset().union(*map(_extract_stems, words))
    has_next_comment = statements[-1] is not block[-1]
    # For each statement, the number of statements from it to the next blank line.
    remaining_counts = [
        count
        for paragraph in snippets.split_at_blank_lines(statements)
        for count in range(len(paragraph), 0, -1)
    ]
    first = None
    matched_stems: set[str] = set()
    targets: set[str] = set()
    roles: set[str] = set()
    is_past_blank_line = False
    features = (_extract_statement_features(file, statement) for statement in statements)
    for index, (above, below) in enumerate(pairwise(features), 1):
        first = first or above
        matched_stems |= above.stems & comment_stems
        targets.add(above.target)
        roles.add(above.role)
        yield {
            "bias": 1,
            "blank line": 3 * statements[index].after_blank_line,
            "past a blank line": is_past_blank_line,
            "after one statement": index == 1,
            "statements passed": min(index, 5) / 3,
            "one statement left": index + 1 == len(statements),
            "left in the paragraph": min(remaining_counts[index], 5) / 3,
            "a comment follows": has_next_comment,
            "a comment follows the paragraph": has_next_comment
            and index + remaining_counts[index] == len(statements),
            "comment opens the block": head is block[0],
            "comment follows a blank line": head.after_blank_line,
            "comment of several lines": get_first_line(head.node) - get_first_line(head.comments[0])
            > 1,
            "comment is short": 1 < len(words) <= 3,
            "comment is long": len(words) > 12,
            # One word, such as a mask token that replaces the text, is too little to compare.
            "no word of it met yet": len(words) > 1 and not matched_stems,
            "a new word of it below": len(words) > 1
            and bool((below.stems & comment_stems) - matched_stems),
            "no word of it below": bool(matched_stems) and not below.stems & comment_stems,
            f"first: {first.role}": 1,
            f"above: {above.role}": 1,
            f"below: {below.role}": 1,
            "above: lines": math.log2(min(above.line_count, 32)) / 2,
            "above: names": math.log2(min(len(above.names), 16) + 1) / 2,
            "above: can leave": above.exits,
            "above: logs": above.logs,
            "above: declares with no call": above.role == "declaration" and not above.calls,
            "above: has an else": bool(
                statements[index - 1].node.child_by_field_name("alternative")
            ),
            "below: logs": below.logs,
            "below: like the first": below.role == first.role,
            "below: uses what was set": not targets.isdisjoint(below.names),
            "past a compound statement": not roles.isdisjoint(("if", "loop", "other")),
            "same opening": above.first_word == below.first_word,
            "shared names": 3 * compute_jaccard(above.names, below.names),
            "shared words": 3 * compute_jaccard(above.stems, below.stems),
        }
        is_past_blank_line |= statements[index].after_blank_line


def _extract_statement_features(file: JavaFile, statement: Statement) -> _StatementFeatures:
    node, role = statement.node, _ROLES.get(statement.kind, "other")
    code = lexing.strip_comments("\n".join(file.get_text(node).splitlines()[:_MAX_STATEMENT_LINES]))
    names = _NAME.findall(code)
    target = _TARGET.search(code) if role in ("declaration", "assignment") else None
    identifiers = frozenset(names) - _KEYWORDS
    return _StatementFeatures(
        role=role,
        first_word=names[0] if names else "",
        names=identifiers,
        stems=frozenset().union(*map(_extract_stems, identifiers)),
        target=target[1] if target else "",
        line_count=get_last_line(node) - get_first_line(node) + 1,
        exits=not _EXITS.isdisjoint(names),
        logs=bool(_LOG.match(code)),
        calls="(" in code,
    )


@lru_cache(maxsize=50_000)
def _extract_stems(name: str) -> frozenset[str]:
    """Returns four letters of each subword of `name`, so that "sorting" matches `sortedKeys`."""
    words = (word.lower() for word in split_subwords(name))
    return frozenset(word[:4] for word in words if len(word) > 1 and word not in _STOP_WORDS)
