"""Adds tags and text to a doc comment, using insertions only, even to split a line."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

from glossator.edit import rendering
from glossator.edit.insertions import Insertion, detect_line_ending, sort_insertions
from glossator.java.declarations import get_expected_tags
from glossator.java.doc_tags import DocComment, DocTag, find_doc_nodes
from glossator.java.javadoc import unqualify_tag
from glossator.java.sites import Site, Tag

_TAG_ORDER = ("param", "return", "throws")
#: Tags that follow those three by convention. Any other, such as `@author`, precedes them.
_TRAILING_TAGS = ("see", "since", "serial", "serialData", "serialField", "deprecated")
_INDENT = re.compile(rb"[ \t]*")
#: Javadoc treats leading asterisks as a margin on the first line too.
_OPENING = re.compile(rb"/\*+(?:[ \t\f]*\*+)?")
_STAR_MARGIN = re.compile(rb"[\r\n]([ \t]*\*)")
_EMPTY_LINE = re.compile(rb"[ \t\f]*+(?:///|\*++)?[ \t\f]*+(?:\r\n?|\n)?")
_REST_OF_LINE = re.compile(rb"[ \t\f]*+(?:\r\n?|\n)")


def insert_missing_tags(
    site: Site,
    doc: DocComment,
    texts: Sequence[tuple[Tag, str]],
    width: int,
    paragraph: str = "",
    notes: Sequence[tuple[DocTag, str]] = (),
) -> tuple[Insertion, ...]:
    """Returns the sorted insertions into the file's UTF-8 data that add `texts` to `doc`.

    They also add `paragraph` after its description, and each of `notes` to the text of its tag.
    """
    layout = _CommentLayout(site, doc, width)
    groups = {
        slot: layout.render_tags(group) for slot, group in _group_by_slot(site, doc, texts).items()
    }
    if paragraph:
        lines = layout.render_paragraph(paragraph)
        has_tags = doc.tags or groups
        groups[0] = [*lines, *([layout.margin] if has_tags else []), *groups.get(0, ())]
    insertions = []
    for slot, lines in groups.items():
        if not doc.tags:
            insertions.append(layout.insert_after(layout.text_end, [layout.margin, *lines]))
        elif slot:
            stop = doc.tags[slot].start if slot < len(doc.tags) else layout.text_end
            end = layout.find_text_end(doc.tags[slot - 1].start, stop)
            insertions.append(layout.insert_after(end, lines))
        else:
            is_adjacent = (
                paragraph
                and doc.has_description
                and not layout.follows_blank_line(doc.tags[0].start)
            )
            blank_lines = [layout.margin] if is_adjacent else []
            insertions.append(layout.insert_before(doc.tags[0].start, [*blank_lines, *lines]))
    appended = [layout.append_note(entry, note) for entry, note in notes]
    return sort_insertions([*appended, *layout.expand_one_line_comment(insertions)])


def _group_by_slot(
    site: Site, doc: DocComment, texts: Sequence[tuple[Tag, str]]
) -> dict[int, list[tuple[Tag, str]]]:
    """Groups `texts` by the number of written tags that stay above them."""
    signature_indexes = {
        unqualify_tag(tag): index for index, tag in enumerate(get_expected_tags(site))
    }

    def get_rank(tag: Tag) -> tuple[int, int]:
        return _TAG_ORDER.index(tag.name), signature_indexes.get(unqualify_tag(tag), -1)

    written = list(enumerate(entry.tag for entry in doc.tags))
    first_slot = next(
        (index for index, tag in written if tag.name in _TAG_ORDER + _TRAILING_TAGS), len(written)
    )
    ranked = sorted((get_rank(tag), index + 1) for index, tag in written if tag.name in _TAG_ORDER)
    # A new tag goes below every written tag of a lower rank.
    slots = list(accumulate((slot for _, slot in ranked), max, initial=first_slot))
    groups = defaultdict(list)
    for tag, text in texts:
        groups[slots[bisect_left(ranked, (get_rank(tag), 0))]].append((tag, text))
    return groups


class _CommentLayout:
    """The margin and line ending of one comment, used to build insertions into it."""

    def __init__(self, site: Site, doc: DocComment, width: int) -> None:
        data = self._data = site.file.data
        self._doc, self._width = doc, width
        self._first_line = site.file.get_line_start(find_doc_nodes(site)[0])
        self._ending = detect_line_ending(data, self._first_line).decode()
        indent = _INDENT.match(data, self._first_line)
        opening = _OPENING.match(data, doc.start)
        star = _STAR_MARGIN.search(data, doc.start, doc.end)
        assert indent
        self._text_start = opening.end() if opening else doc.start
        #: The prefix of each line, without the space that precedes its text.
        self.margin = indent[0].decode() + ("///" if doc.markdown else " *")
        if star and not doc.markdown:
            self.margin = star[1].decode()
        #: The end offset of the comment's last word.
        self.text_end = self.find_text_end(
            self._text_start,
            doc.end
            if doc.markdown
            else doc.start + len(data[doc.start : doc.end - 2].rstrip(b"*")),
        )

    def render_tags(self, texts: Sequence[tuple[Tag, str]]) -> list[str]:
        """Returns the lines of the block tags `texts`."""
        return self._render_lines(partial(rendering.render_tag_lines, texts))

    def render_paragraph(self, text: str) -> list[str]:
        """Returns the lines of a paragraph that ends the description, or that is all of it."""
        prefix = "<p>" if self._doc.has_description and not self._doc.markdown else ""
        return self._render_lines(partial(rendering.render_text_lines, text, prefix=prefix))

    def append_note(self, entry: DocTag, note: str) -> Insertion:
        """Returns the insertion of `note` after the text of `entry`, or as that text."""
        offset = entry.end
        line = self._data[self._find_line_start(offset) : offset].decode("utf-8", "replace")
        separator, text = ("", rendering.format_sentence(note)) if line[-1] == "." else (";", note)
        separator = separator if entry.has_text else ""
        render = partial(rendering.render_text_lines, text, prefix="    ", hanging_indent="    ")
        lines = self._render_lines(render)
        suffix = f"{separator} {lines[0].removeprefix(self.margin).lstrip()}"
        if len(lines) > 1 or len((line + suffix).expandtabs(rendering.TAB_WIDTH)) > self._width:
            suffix = self._ending.join([separator, *lines])
        return Insertion(offset, suffix.encode())

    def follows_blank_line(self, offset: int) -> bool:
        """Returns whether the line above `offset` has only a margin."""
        above = self._data[self._first_line : self._find_line_start(offset)].splitlines()
        return bool(above and _EMPTY_LINE.fullmatch(above[-1]))

    def find_text_end(self, start: int, stop: int) -> int:
        """Finds the end of the last word between the offsets `start` and `stop`."""
        for line in reversed(self._data[start:stop].splitlines(keepends=True)):
            if not _EMPTY_LINE.fullmatch(line):
                return stop - len(line) + len(line.rstrip())
            stop -= len(line)
        return stop

    def insert_before(self, tag_start: int, lines: list[str]) -> Insertion:
        """Returns the insertion of `lines` above the tag at the offset `tag_start`."""
        start = max(self._data.rfind(end, self._doc.start, tag_start) for end in b"\r\n") + 1
        if start or self._doc.markdown:
            return self._insert_lines(start or self._first_line, lines)
        return self._split_line(self._text_start, [*lines, self.margin])

    def insert_after(self, offset: int, lines: list[str]) -> Insertion:
        """Returns the insertion of `lines` below the word that ends at `offset`."""
        rest = _REST_OF_LINE.match(self._data, offset)
        if not rest:
            return self._split_line(offset, [*lines, self.margin[:-1].removesuffix(" ")])
        blank = _EMPTY_LINE.match(self._data, rest.end(), self._doc.end + 2)
        is_inner = rest.end() < self._doc.end and blank and blank[0].endswith((b"\n", b"\r"))
        if blank and is_inner and lines[0] == self.margin:
            return self._insert_lines(blank.end(), lines[1:])
        return self._insert_lines(rest.end(), lines)

    def expand_one_line_comment(self, insertions: list[Insertion]) -> list[Insertion]:
        """Extends `insertions` so that the delimiters of a one-line comment get their own lines."""
        doc = self._doc
        if not doc.markdown and len(self._data[doc.start : doc.end].splitlines()) == 1:
            offsets = {insertion.offset for insertion in insertions}
            if self._text_start not in offsets:
                insertions = [self._split_line(self._text_start, [self.margin]), *insertions]
            if self.text_end not in offsets:
                insertions = [*insertions, self.insert_after(self.text_end, [])]
        return insertions

    def _render_lines(self, render: Callable[[str, int, bool], list[str]]) -> list[str]:
        """Keeps the Markdown indent: a smaller one would turn the other lines into a code block."""
        margin, indent = self.margin, self._doc.markdown_indent or " "
        text_width = self._width - len(indent.expandtabs(rendering.TAB_WIDTH)) + 1
        lines = render(margin, text_width, self._doc.markdown)
        return [margin + indent + line.removeprefix(f"{margin} ") for line in lines]

    def _find_line_start(self, offset: int) -> int:
        ends = (self._data.rfind(end, self._first_line, offset) for end in b"\r\n")
        return max(*ends, self._first_line - 1) + 1

    def _insert_lines(self, offset: int, lines: list[str]) -> Insertion:
        return Insertion(offset, "".join(line + self._ending for line in lines).encode())

    def _split_line(self, offset: int, lines: list[str]) -> Insertion:
        """Breaks the line at `offset`. Its remainder follows the last of `lines`, after a space."""
        space = "" if self._data[offset] in b" \t" else " "
        return Insertion(offset, ("".join(self._ending + line for line in lines) + space).encode())
