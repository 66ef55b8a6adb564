"""Finds the statements of a member that have a summary, at most one run in each paragraph."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter

from tree_sitter import Node

from glossator.java.parsing import get_code_children
from glossator.java.sites import Site
from glossator.java.snippets import Statement
from glossator.rules.actions import sequences
from glossator.rules.actions.branches import describe_conditional
from glossator.rules.actions.context import Action, Context, parse_assignments
from glossator.rules.actions.repetitions import describe_repetition
from glossator.rules.actions.steps import LOOP_TYPES
from glossator.rules.actions.terms import Call, LimitError, Subscript, Term
from glossator.rules.actions.traversals import (
    describe_pairs,
    describe_traversal,
)
from glossator.rules.actions.wording import UnprintableError

#: A member with fewer statements is short enough for its own name and Javadoc to describe it.
MIN_MEMBER_STATEMENT_COUNT = 6
#: The statements that a member must have outside a run, for the run to be only a part of it.
MIN_OTHER_STATEMENT_COUNT = 2
_CIRCULAR = re.compile(r"\bthe (\w+) of the \1\b")
_MAX_TEXT_LENGTH = 110
_MAX_INITIALIZER_COUNT = 4
_RULES: dict[str, tuple[Callable[[Context], Action | None], ...]] = {
    **dict.fromkeys(LOOP_TYPES, (describe_traversal, describe_pairs, describe_repetition)),
    "if_statement": (describe_conditional,),
    "expression_statement": (sequences.describe_copying, sequences.describe_byte_order),
    "local_variable_declaration": (sequences.describe_saving, sequences.describe_unpacking),
    "try_statement": (sequences.describe_try,),
}


def find_action_snippets(
    member: Site, blocks: Sequence[list[Statement]], taken: Collection[Statement] = ()
) -> Iterator[list[Statement]]:
    """Yields the runs of `member` that have a summary, given its `blocks` in pre-order.

    A paragraph yields its first such run, or none if it has one of the statements `taken`. No run
    lies inside another, and no two have the same summary.
    """
    offsets = sorted(statement.node.start_byte for block in blocks for statement in block)
    if len(offsets) < MIN_MEMBER_STATEMENT_COUNT:
        return
    runs: dict[str, list[Statement]] = {}
    covered_offsets: set[int] = set()
    for block in blocks:
        if block[0].node.start_byte in covered_offsets:
            continue
        for run, text in _find_block_actions(member, block, taken):
            start, end = run[0].node.start_byte, run[-1].node.end_byte
            own_offsets = offsets[bisect_left(offsets, start) : bisect_left(offsets, end)]
            covered_offsets.update(own_offsets)
            is_part = len(offsets) - len(own_offsets) >= MIN_OTHER_STATEMENT_COUNT
            is_first = text not in runs or start < runs[text][0].node.start_byte
            if is_part and is_first and member.file.starts_line(run[0].node):
                runs[text] = run
    yield from runs.values()


def _find_block_actions(
    member: Site, block: list[Statement], taken: Collection[Statement]
) -> Iterator[tuple[list[Statement], str]]:
    nodes = [statement.node for statement in block]
    paragraph_numbers = list(accumulate(statement.after_blank_line for statement in block))
    pairs = zip(paragraph_numbers, block, strict=True) if taken else ()
    described = {number for number, statement in pairs if statement in taken}
    for index, node in enumerate(nodes):
        if node.type not in _RULES or paragraph_numbers[index] in described:
            continue
        context = Context(member.file, member.member, nodes, index)
        if action := _describe_anchor(context):
            end = index + action.statement_count
            paragraph_start = bisect_left(paragraph_numbers, paragraph_numbers[index])
            start = max(paragraph_start, index - _count_leading_statements(context, action))
            if described.isdisjoint(paragraph_numbers[index:end]):
                yield block[start:end], action.text
            described.update(paragraph_numbers[index:end])


def describe_action(snippet: Site) -> str | None:
    """Returns the summary of `snippet`, if it is exactly the statements of one action."""
    nodes = _list_block_nodes(snippet.nodes[0].parent)
    start = bisect_left(nodes, snippet.nodes[0].start_byte, key=attrgetter("start_byte"))
    if nodes[start : start + 1] != [snippet.nodes[0]]:
        return None
    for leading_count in range(min(len(snippet.nodes), _MAX_INITIALIZER_COUNT + 1)):
        context = Context(snippet.file, snippet.member, nodes, start + leading_count)
        if action := _describe_anchor(context):
            is_whole = leading_count + action.statement_count == len(snippet.nodes)
            is_own = leading_count <= _count_leading_statements(context, action)
            return action.text if is_whole and is_own else None
    return None


@lru_cache(maxsize=4)
def _list_block_nodes(block: Node | None) -> list[Node]:
    return [node for node in get_code_children(block) if node.type != "switch_label"]


def _describe_anchor(context: Context) -> Action | None:
    """Returns the result of the first rule that applies to the anchor and has a short text."""
    for rule in _RULES.get(context.anchor.type, ()):
        try:
            action = rule(context)
        except UnprintableError:
            continue
        except LimitError:
            break
        if action and len(action.text) <= _MAX_TEXT_LENGTH and not _CIRCULAR.search(action.text):
            return action
    return None


def _count_leading_statements(context: Context, action: Action) -> int:
    """Counts the statements directly above the anchor that belong to `action`."""
    if action.leading_count is not None:
        return action.leading_count
    fragment = context.fragment
    changed: set[Term] = set(fragment.write_counts)
    changed |= {term.operands[0] for term in changed if isinstance(term, Subscript)}
    for step in fragment.steps:
        effect = step.effect
        while isinstance(effect, Call):
            changed.add(effect := effect.operands[0])
    changed |= {
        term.operands[0]
        for loop in fragment.loops
        for term in loop.conditions
        if isinstance(term, Call)
    }
    for count in range(_MAX_INITIALIZER_COUNT):
        statement = context.get_neighbour(-count - 1)
        with suppress(LimitError):
            if statement and not changed.isdisjoint(parse_assignments(context.file, statement)):
                continue
        return count
    return _MAX_INITIALIZER_COUNT
