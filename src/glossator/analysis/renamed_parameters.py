"""Matches the `@param` tags that name no parameter with the parameters that have no tag."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from glossator.java.declarations import get_expected_tags
from glossator.java.doc_tags import DocComment
from glossator.java.sites import Site
from glossator.text.identifiers import extract_words
from glossator.text.lexicon import is_abbreviation_of, strip_variable_prefix

#: Names are compared pairwise. The JVM allows no more parameters than this.
_MAX_NAME_COUNT = 255
_MIN_TYPO_SIMILARITY = 0.8


class ParameterMatch(NamedTuple):
    """The parameters that a stale `@param` can describe."""

    #: Empty if the parameter was removed. A type parameter is in angle brackets.
    candidates: tuple[str, ...]
    #: Whether the tag and the only candidate have no other match, by position or by name.
    is_unique: bool = False


def match_stale_parameters(site: Site, doc: DocComment) -> dict[str, ParameterMatch]:
    """Returns a match for each name in a `@param` of `doc` that `site` does not declare."""
    declared = list_parameter_names(site)
    written = [entry.tag.subject for entry in doc.tags if entry.tag.name == "param"]
    written = list(dict.fromkeys(written))
    if max(len(declared), len(written)) > _MAX_NAME_COUNT:
        return {}
    stale = [name for name in written if name not in declared]
    missing = [name for name in declared if name not in written]
    renames: dict[str, str] = {}
    for is_match in (_lacks_angle_brackets, _has_equal_spelling, are_similar_names):
        pairs = [
            (old, new)
            for old in stale
            for new in missing
            if old not in renames and new not in renames.values() and is_match(old, new)
        ]
        old_names, new_names = [old for old, _ in pairs], [new for _, new in pairs]
        renames |= {
            old: new for old, new in pairs if old_names.count(old) == new_names.count(new) == 1
        }
    matches = {old: ParameterMatch((new,), True) for old, new in renames.items()}
    for old, match in _match_by_position(written, declared):
        # A similar name and the position suggest different parameters.
        is_disputed = old in renames and match.is_unique and match.candidates != (renames[old],)
        if is_disputed and not _lacks_angle_brackets(old, renames[old]):
            matches[old] = ParameterMatch((renames[old], *match.candidates))
    written = [renames.get(name, name) for name in written]
    for is_type_parameter in (False, True):
        written_part, declared_part = (
            [name for name in names if name.startswith("<") == is_type_parameter]
            for names in (written, declared)
        )
        matches.update(_match_by_position(written_part, declared_part))
    return matches


def list_parameter_names(site: Site) -> list[str]:
    """Returns the subject of each `@param` that `site` calls for, in order."""
    return [tag.subject for tag in get_expected_tags(site) if tag.name == "param"]


def are_similar_names(first: str, second: str) -> bool:
    """Whether the parameter names differ by a typo, by abbreviations, or by added modifiers."""
    if first.startswith("<") or second.startswith("<"):
        return False
    shorter, longer = sorted(
        (extract_words(strip_variable_prefix(name)) for name in (first, second)), key=len
    )
    has_all_words = all(
        any(_are_equivalent_words(word, other) for other in longer) for word in shorter
    )
    # The last word is the noun: `connectTimeout` is no `connection`.
    has_noun = any(_are_equivalent_words(word, longer[-1]) for word in shorter)
    similarity = SequenceMatcher(None, first.lower(), second.lower()).ratio()
    return (has_noun and has_all_words) or similarity >= _MIN_TYPO_SIMILARITY


def _are_equivalent_words(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    return shorter == longer or (len(shorter) > 2 and is_abbreviation_of(shorter, longer))


def _lacks_angle_brackets(written: str, declared: str) -> bool:
    return f"<{written}>" == declared


def _has_equal_spelling(written: str, declared: str) -> bool:
    """Whether the names differ only by case or by punctuation."""
    is_same_kind = written.startswith("<") == declared.startswith("<")
    return is_same_kind and "".join(extract_words(written)) == "".join(extract_words(declared))


def _match_by_position(
    written: Sequence[str], declared: Sequence[str]
) -> Iterator[tuple[str, ParameterMatch]]:
    """Matches the unmatched names that follow the same matched name in both lists."""
    stale_runs, missing_runs = (
        _group_unmatched(written, declared),
        _group_unmatched(declared, written),
    )
    for predecessor, stale_run in list(stale_runs.items()):
        if len(stale_run) == len(missing_runs.get(predecessor, ())):
            for old, new in zip(
                stale_runs.pop(predecessor), missing_runs.pop(predecessor), strict=True
            ):
                yield old, ParameterMatch((new,), True)
    missing = [name for run in missing_runs.values() for name in run]
    for predecessor, stale_run in stale_runs.items():
        for old in stale_run:
            yield old, ParameterMatch(tuple(missing_runs.get(predecessor, missing)))


def _group_unmatched(names: Sequence[str], others: Sequence[str]) -> dict[str | None, list[str]]:
    """Groups the `names` that `others` lacks by the closest preceding name that it has."""
    runs, predecessor = defaultdict(list), None
    for name in names:
        if name in others:
            predecessor = name
        else:
            runs[predecessor].append(name)
    return runs
