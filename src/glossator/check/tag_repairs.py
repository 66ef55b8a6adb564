"""Decides how a stale tag is repaired: by a new name, by its removal, or not at all."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from glossator.analysis.renamed_parameters import (
    ParameterMatch,
    are_similar_names,
    list_parameter_names,
    match_stale_parameters,
)
from glossator.check.findings import Repair
from glossator.check.violations import CheckContext
from glossator.edit.tag_editing import has_several_paragraphs, remove_tag, rename_tag
from glossator.java.declarations import get_annotation_names, get_expected_tags, get_type_name
from glossator.java.doc_tags import DocComment, DocTag, find_doc_nodes
from glossator.java.javadoc import format_tag, unqualify_tag
from glossator.java.lexing import scan_tokens
from glossator.java.parsing import find_descendants, get_code_children
from glossator.java.sites import Kind, Site, Tag
from glossator.text.identifiers import extract_words
from glossator.text.lexicon import extract_stems, has_antonym_conflict, stem_word

#: Each stale tag is compared with all others, so a longer comment is not repaired.
_MAX_TAG_COUNT = 255
_MAX_INSERTED_MEMBERS = 3
_UNIT_BY_WORD = {
    word: unit
    for unit in (
        *("ns nanos nanoseconds", "us micros microseconds", "ms millis msec milliseconds"),
        *("sec secs seconds", "minutes", "hours", "days", "ticks", "degrees", "radians"),
        *("bits", "bytes", "kb kilobytes", "mb megabytes", "px pixels", "dp"),
    )
    for word in unit.split()
}
#: A text rarely names such a type, so its absence does not suggest another parameter.
_VALUE_TYPE = re.compile(
    r"(?:(?i:boolean|byte|short|int|long|float|double|char)|Integer|String|Object|[A-Z])[\[\].]*"
)
_CLASS_NAME = re.compile(r"\b(?:[A-Z][a-z]++){2,}+\b")
#: As the subject of a `@param`, these start the text of a tag that lacks its name.
_OPENING_WORDS = frozenset({"the", "an", "if", "whether", "true", "this", "how", "what", "which"})
_GENERIC_EXCEPTION_STEMS = extract_stems("exception error not no such illegal invalid")


class TagRepairer:
    """Repairs the `stale_entries` in `doc`, the Javadoc of `site`."""

    def __init__(
        self, context: CheckContext, site: Site, doc: DocComment, stale_entries: list[DocTag]
    ) -> None:
        self._context, self._site, self._doc = context, site, doc
        self._stale_entries = stale_entries

    def repair_tag(self, entry: DocTag) -> Repair | None:
        """Returns the repair of the stale `entry`, if it is certain."""
        if len(self._doc.tags) > _MAX_TAG_COUNT or self._is_displaced:
            return None
        if entry not in self._doc.tags:  # The text of `{@return}` is also the summary.
            return None
        if entry.tag.name == "param":
            return self._repair_parameter(entry)
        if self._site.kind in (Kind.TYPE, Kind.FIELD):  # The text may be its only description.
            return None
        if entry.tag.name == "return":
            return self._remove_tag(entry)
        return self._repair_exception(entry)

    def _repair_parameter(self, entry: DocTag) -> Repair | None:
        name = entry.tag.subject
        if not (match := self._matches.get(name)):
            return None
        if " " in name:
            new_name = f"<{name[1:-1].strip()}>"
            return self._rename_tag(entry, new_name) if match.candidates == (new_name,) else None
        old_names = list_parameter_names(self._old_site) if self._old_site else []
        if name in old_names and all(other in old_names for other in match.candidates):
            return self._remove_tag(entry)
        if name not in old_names and name.lower() in _OPENING_WORDS:
            return self._insert_name(entry, match.candidates[0]) if match.is_unique else None
        if name not in old_names and self._may_merge_parameters:
            return None
        if match.is_unique and self._is_renamed(entry, match.candidates[0], name in old_names):
            return self._rename_tag(entry, match.candidates[0])
        return self._remove_tag(entry) if self._is_removed(entry, match) else None

    def _is_renamed(self, entry: DocTag, new_name: str, was_declared: bool) -> bool:
        """Whether the text of `entry` can be assumed to describe the parameter `new_name`."""
        old_name, text = entry.tag.subject, self._get_text(entry)
        if sum(other.tag == entry.tag for other in self._doc.tags) > 1:
            return False
        if _has_conflict(old_name, new_name) or _has_conflict(text, new_name):
            return False
        if new_name.startswith("<"):
            return True
        is_similar = are_similar_names(old_name, new_name)
        if not is_similar and _find_uses(self._site, old_name):
            return False  # The old value is now computed from the new parameter.
        new_type = _get_type(self._site, new_name)
        old_site = self._old_site if was_declared else None
        if old_site and _get_type(old_site, old_name) == new_type:
            old_uses, new_uses = _find_uses(old_site, old_name), _find_uses(self._site, new_name)
            return is_similar or old_uses <= new_uses or new_uses <= old_uses
        if _has_other_noun(old_name, new_name, text):
            return False
        is_described = _describes_parameter(text, new_name, new_type)
        if old_site:
            return is_similar and is_described
        if not is_similar and (old_name.istitle() or text.split()[:1] == ["of"]):
            return False  # As in `@param Number of rows`, the name can be the start of the text.
        if is_similar or self._old_site:  # A tag that was stale before is often a sibling's copy.
            return is_similar
        has_other_class = any(word not in new_type for word in _CLASS_NAME.findall(text))
        return not has_other_class and (is_described or bool(_VALUE_TYPE.fullmatch(new_type)))

    def _is_removed(self, entry: DocTag, match: ParameterMatch) -> bool:
        if match.candidates:
            return False
        if entry.tag.subject.startswith("<"):
            return True
        # On a class or a field, or in place of `@return`, the text describes something else.
        is_record = self._site.member.type == "record_declaration"
        is_executable = self._site.kind in (Kind.METHOD, Kind.CONSTRUCTOR)
        return (is_record or is_executable) and Tag("return") not in self._unwritten_tags

    def _repair_exception(self, entry: DocTag) -> Repair | None:
        if "SneakyThrows" in get_annotation_names(self._site):
            return None
        candidates = [tag.subject for tag in self._unwritten_tags if tag.name == "throws"]
        candidates = candidates or list(dict.fromkeys(self._find_undocumented_throws()))
        if self._old_site:  # An exception that the old code had too did not replace this one.
            old_tags = get_expected_tags(self._old_site)
            if unqualify_tag(entry.tag) in map(unqualify_tag, old_tags):
                old_names = {*(tag.subject for tag in old_tags), *_find_throws(self._old_site)}
                candidates = [name for name in candidates if name not in old_names]
        if not candidates:
            return self._remove_tag(entry)
        stale_count = sum(other.tag.name == "throws" for other in self._stale_entries)
        if len(candidates) == stale_count == 1 and self._is_replaced(entry, candidates[0]):
            return self._rename_tag(entry, candidates[0])
        return None

    def _is_replaced(self, entry: DocTag, new_name: str) -> bool:
        """Whether the text of `entry` can be assumed to describe the exception `new_name`."""
        old_name = unqualify_tag(entry.tag).subject
        if old_name in (thrown := dict(_find_wrappers(self._site))):
            return thrown[old_name] == new_name
        if Tag("throws", new_name) not in self._unwritten_tags:
            old_tags = map(unqualify_tag, get_expected_tags(self._old_site or self._site))
            if Tag("throws", old_name) not in old_tags:
                return False
        own_stems = extract_stems(old_name) - extract_stems(new_name) - _GENERIC_EXCEPTION_STEMS
        return own_stems.isdisjoint(extract_stems(self._get_text(entry).replace("I/O", "IO")))

    def _find_undocumented_throws(self) -> Iterator[str]:
        for name in _find_throws(self._site):
            if unqualify_tag(Tag("throws", name)) not in self._written_tags:
                yield name

    def _rename_tag(self, entry: DocTag, subject: str) -> Repair:
        replacement = rename_tag(self._site.file.data, entry, subject)
        return Repair(f"Change {format_tag(entry.tag)} to {subject}", (replacement,))

    def _insert_name(self, entry: DocTag, name: str) -> Repair:
        """Repairs a tag whose subject is the first word of its text."""
        replacement = rename_tag(self._site.file.data, entry, f"{name} {entry.tag.subject}")
        return Repair(f"Add the name {name} to @param", (replacement,))

    def _remove_tag(self, entry: DocTag) -> Repair | None:
        data, doc = self._site.file.data, self._doc
        if has_several_paragraphs(data, entry) or not (doc.has_description or len(doc.tags) > 1):
            return None
        return Repair(f"Remove {format_tag(entry.tag)}", (remove_tag(data, doc, entry),))

    def _get_text(self, entry: DocTag) -> str:
        return self._site.file.get_text_between(entry.head_end, entry.end)

    @cached_property
    def _is_displaced(self) -> bool:
        """Whether the comment seems to be that of a later member, above which code was inserted."""
        members, start = self._context.members, self._site.member.start_byte
        index = bisect_right(members, start, key=lambda site: site.member.start_byte)
        written = {tag for tag in self._written_tags if tag.name in ("param", "return")}
        return (
            bool(written)
            and any(
                written == {tag for tag in get_expected_tags(site) if tag.name != "throws"}
                for site in members[index : index + _MAX_INSERTED_MEMBERS]
                if not find_doc_nodes(site)
            )
            and not (self._old_site and find_doc_nodes(self._old_site))
        )

    @cached_property
    def _may_merge_parameters(self) -> bool:
        """Whether one object can stand for several tags, as an address does for host and port."""
        matches = self._matches.values()
        names = [name for match in matches for name in match.candidates if name[0] != "<"]
        return any(not match.candidates for match in matches) and not all(
            _VALUE_TYPE.fullmatch(_get_type(self._site, name)) for name in names
        )

    @cached_property
    def _matches(self) -> dict[str, ParameterMatch]:
        return match_stale_parameters(self._site, self._doc)

    @cached_property
    def _old_site(self) -> Site | None:
        return self._context.previous_sites.get(self._site.member.start_byte)

    @cached_property
    def _written_tags(self) -> set[Tag]:
        return {unqualify_tag(entry.tag) for entry in (*self._doc.tags, *self._doc.inline_returns)}

    @cached_property
    def _unwritten_tags(self) -> list[Tag]:
        expected = get_expected_tags(self._site)
        return [tag for tag in expected if unqualify_tag(tag) not in self._written_tags]


def _has_conflict(text: str, name: str) -> bool:
    """Whether `text` and `name` have opposite words or different units."""
    text_words, name_words = extract_words(text), extract_words(name)
    text_units, name_units = (
        {_UNIT_BY_WORD[word] for word in words if word in _UNIT_BY_WORD}
        for words in (text_words, name_words)
    )
    has_other_unit = bool(text_units and name_units) and text_units.isdisjoint(name_units)
    return has_other_unit or has_antonym_conflict(text_words, name_words)


def _has_other_noun(old_name: str, new_name: str, text: str) -> bool:
    """Whether the names differ in their last word alone, and `text` has only the old one."""
    old_words, new_words, words = map(extract_words, (old_name, new_name, text))
    if not (old_words and new_words) or old_words[:-1] != new_words[:-1]:
        return False
    old_noun, new_noun = old_words[-1], new_words[-1]
    is_related = len(old_words) > 1 or stem_word(old_noun) == stem_word(new_noun)
    return is_related and old_noun in words and new_noun not in words


def _describes_parameter(text: str, name: str, type_text: str) -> bool:
    """Whether `text` has all words of `name`, or the last word of the class in `type_text`."""
    stems, class_words = extract_stems(text), extract_words(type_text.partition("<")[0])
    return extract_stems(name) <= stems or any(
        stem_word(word) in stems for word in class_words[-1:]
    )


def _get_type(site: Site, name: str) -> str:
    """Returns the type of the parameter `name`, without white space; empty if there is none."""
    for parameter in get_code_children(site.member.child_by_field_name("parameters")):
        first = next(node for node in get_code_children(parameter) if node.type != "modifiers")
        tokens = _list_tokens(site.file.get_text_between(first.start_byte, parameter.end_byte))
        if name in tokens[1:]:
            return "".join([tokens[0], *(token for token in tokens[1:] if token != name)])
    return ""


def _list_tokens(code: str) -> list[str]:
    return [token[0] for token in scan_tokens(code) if token.lastgroup != "comment"]


def _find_uses(site: Site, name: str) -> set[tuple[str, str]]:
    """Returns the tokens before and after each use of the variable `name` in the body of `site`."""
    body = site.member.child_by_field_name("body") if site.kind is not Kind.TYPE else None
    tokens = _list_tokens(site.file.get_text(body)) if body else []
    return {
        (before, after)
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if token == name and before != "."
    }


def _find_throws(site: Site) -> Iterator[str]:
    """Yields the type of each `throw new` in `site`."""
    return _find_thrown_types(site, site.member)


def _find_wrappers(site: Site) -> Iterator[tuple[str, str]]:
    """Yields the simple name of each caught exception, with a type that its `catch` throws."""
    for clause in find_descendants(site.file, site.member, ("catch_clause",)):
        parameter = get_code_children(clause)[0]
        for catch_type in (node for node in parameter.children if node.type == "catch_type"):
            for caught in get_code_children(catch_type):
                for thrown in _find_thrown_types(site, clause):
                    yield get_type_name(site.file, caught).rpartition(".")[2], thrown


def _find_thrown_types(site: Site, root: Node) -> Iterator[str]:
    for statement in find_descendants(site.file, root, ("throw_statement",)):
        expression = get_code_children(statement)[0]
        if expression.type == "object_creation_expression":
            yield get_type_name(site.file, expression.child_by_field_name("type") or expression)
