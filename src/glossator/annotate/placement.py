"""Selects the runs of statements that get an inline comment.

Runs are selected from the code alone, and those that already have a comment are removed afterwards.
Writing a comment can therefore remove a run, but never add or change one.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import chain, islice

from glossator.annotate.placement_features import MemberTokens, extract_statement_features
from glossator.annotate.placement_model import load_placement_model
from glossator.java import snippets
from glossator.java.comments import DIRECTIVE
from glossator.java.declarations import find_members
from glossator.java.parsing import COMMENT_NODE_TYPES, JavaFile, find_descendants, get_first_line
from glossator.java.sites import Site
from glossator.java.snippets import Statement
from glossator.rules.actions.detection import find_action_snippets
from glossator.rules.idioms.detection import find_idiom_snippets

#: A run with fewer tokens, such as `return count;` or `items.clear();`, needs no comment.
_MIN_TOKEN_COUNT = 8


class PlacementStrategy(Enum):
    """Which runs of statements are selected. Each strategy includes the previous ones."""

    #: The runs that a rule describes: idioms, and summaries of loops and paragraphs.
    RULES = auto()
    #: The runs that reach the threshold of the placement model.
    LIKELY = auto()
    #: Every paragraph of a block that contains blank lines.
    PARAGRAPHS = auto()


def find_snippet_sites(
    file: JavaFile, strategy: PlacementStrategy = PlacementStrategy.LIKELY
) -> Iterator[Site]:
    """Yields the runs of statements that `strategy` selects and that contain no comment."""
    return (site for site, _ in select_snippets(file, strategy))


def select_snippets(file: JavaFile, strategy: PlacementStrategy) -> Iterator[tuple[Site, bool]]:
    """Yields each site of `find_snippet_sites`, and whether a rule selected it."""
    for member in find_members(file):
        if not (blocks := list(snippets.find_blocks(member))):
            continue
        runs = _find_rule_runs(member, blocks)
        in_rule_runs = set(chain.from_iterable(runs))
        likely_runs = _select_scored_runs(member, blocks, strategy)
        runs += (run for run in likely_runs if run[0] not in in_rule_runs)
        if runs:
            for run, site in filter_uncommented_runs(member, blocks, runs):
                yield site, run[0] in in_rule_runs


def find_likely_runs(member: Site) -> list[list[Statement]]:
    """Returns the runs of `member` that only the placement model selects, commented or not."""
    blocks = list(snippets.find_blocks(member))
    in_rule_runs = set(chain.from_iterable(_find_rule_runs(member, blocks)))
    runs = _select_scored_runs(member, blocks, PlacementStrategy.LIKELY)
    return [run for run in runs if run[0] not in in_rule_runs]


def _find_rule_runs(member: Site, blocks: list[list[Statement]]) -> list[list[Statement]]:
    runs = list(find_idiom_snippets(member, blocks))
    return [*runs, *find_action_snippets(member, blocks, set(chain.from_iterable(runs)))]


def _select_scored_runs(
    member: Site, blocks: list[list[Statement]], strategy: PlacementStrategy
) -> Iterator[list[Statement]]:
    if strategy is PlacementStrategy.RULES:
        return
    model, tokens = load_placement_model(), MemberTokens(member)
    member_scores = model.compute_scores(extract_statement_features(member, tokens, blocks))
    for block in blocks:
        scores = list(islice(member_scores, len(block)))
        if (
            strategy is PlacementStrategy.PARAGRAPHS
            and len(paragraphs := snippets.split_at_blank_lines(block)) > 1
        ):
            starts = {paragraph[0] for paragraph in paragraphs}
            scores = [
                math.inf if statement in starts else score
                for statement, score in zip(block, scores, strict=True)
            ]
        yield from select_runs(tokens, block, scores, model.threshold)


def filter_uncommented_runs(
    member: Site, blocks: list[list[Statement]], runs: Iterable[list[Statement]]
) -> Iterator[tuple[list[Statement], Site]]:
    """Yields those of the `runs` of `member` that no comment describes, each with its site."""
    comments = list(find_descendants(member.file, member.member, COMMENT_NODE_TYPES))
    # A directive can apply to any number of the lines after it.
    if any(DIRECTIVE.search(member.file.get_text(node)) for node in (*member.comments, *comments)):
        return
    comment_lines = sorted(map(get_first_line, comments))
    # An existing comment describes the rest of its paragraph.
    scopes = chain.from_iterable(map(snippets.split_at_blank_lines_and_comments, blocks))
    described = {statement for scope in scopes if scope[0].comments for statement in scope}
    for run in runs:
        site = snippets.build_snippet_site(member, run)
        comment_count = bisect_left(comment_lines, site.end_line + 1) - bisect_left(
            comment_lines, site.line
        )
        if not comment_count and run[0] not in described:
            yield run, site


def select_runs(
    tokens: MemberTokens, block: list[Statement], scores: Sequence[float], threshold: float
) -> list[list[Statement]]:
    """Returns the runs of `block` that have at least `_MIN_TOKEN_COUNT` tokens.

    A run starts at a score of at least `threshold`, and ends before the next one or a blank line.
    """
    runs: list[list[Statement]] = []
    is_open = False
    for statement, score in zip(block, scores, strict=True):
        if score >= threshold:
            runs.append([])
        is_open = score >= threshold or (is_open and not statement.after_blank_line)
        if is_open:
            runs[-1].append(statement)
    return [
        run for run in runs if len(tokens.get_span(run[0].node, run[-1].node)) >= _MIN_TOKEN_COUNT
    ]
