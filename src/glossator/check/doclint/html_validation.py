"""Validates the nesting and the attributes of the HTML elements in one doc comment."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from glossator.check.doclint.html_elements import ELEMENTS, GLOBAL_ATTRIBUTES, HEADINGS, HtmlElement

type Span = tuple[int, int]

#: What `java.net.URI` rejects: an excluded character, a bad escape or a second fragment.
_INVALID_URI = re.compile(r"""[\s"<>\\^`{|}]|%(?![0-9a-fA-F]{2})|#.*#|^:|^[a-z]+:(?://)?$""")
#: It keeps the time linear. A valid comment implies at most three end tags at once.
_MAX_IMPLIED_END_COUNT = 32
_DOC_ROOT = re.compile(r"^\{@docRoot *\}/?", re.IGNORECASE)
#: The values that an attribute may have, by element and attribute.
_VALUE_PATTERNS = {
    ("li", "value"): re.compile(r"-?[0-9]+"),
    ("table", "border"): re.compile(r"(?:\+?0*1)?"),
    ("img", "border"): re.compile(r"0*"),
}


class Attribute(NamedTuple):
    """An attribute of a start tag."""

    #: In lower case.
    name: str
    #: Without quotes; None if there is no `=`.
    value: str | None
    span: Span


@dataclass(slots=True)
class _OpenElement:
    element: HtmlElement
    span: Span
    #: Whether it stands for the label of a `{@link}`, which has no tags of its own.
    is_link_label: bool = False
    has_content: bool = False
    #: Whether a table has a caption or needs none, or a section has a heading.
    has_title: bool = False
    has_reported_text: bool = False


@dataclass
class HtmlValidator:
    """Receives the parts of a comment in order, and passes each fault to `report`."""

    #: Receives a phrase that can follow "has", and the offending span.
    report: Callable[[str, Span], None]
    #: The rank of the heading above the comment on its page.
    page_heading_rank: int
    #: The `id` values that the page already has. This comment's are added.
    anchors: set[str]
    _stack: list[_OpenElement] = field(default_factory=list)
    _open_counts: Counter[str] = field(default_factory=Counter)
    _heading_rank: int = 0

    @property
    def has_open_element(self) -> bool:
        """Whether text has any effect on the result."""
        return bool(self._stack)

    @property
    def ignores_text(self) -> bool:
        """Whether more text or `{@code}` can no longer change the result."""
        if not self._stack:
            return True
        parent = self._stack[-1]
        return parent.has_content and parent.element.accepts_text and not self.is_open("code")

    def is_open(self, name: str) -> bool:
        """Returns whether an element named `name` encloses the current position."""
        return self._open_counts.get(name, 0) > 0

    def add_text(self, span: Span) -> None:
        """Adds text that is not only white space, or an entity."""
        if not self._stack:
            return
        parent = self._stack[-1]
        parent.has_content = True
        if not (parent.element.accepts_text or parent.has_reported_text):
            parent.has_reported_text = True
            self.report(f"text directly inside <{parent.element.name}>", span)

    def add_inline_tag(self) -> None:
        """Adds a tag such as `{@code}`, which any element may contain."""
        if self._stack:
            self._stack[-1].has_content = True

    def open_link_label(self, is_code: bool, span: Span) -> None:
        """Starts the label of a link, which is rendered in `<code>` if `is_code`."""
        self._push(_OpenElement(ELEMENTS["code" if is_code else "span"], span, True, True))

    def close_link_label(self) -> None:
        """Ends the label that `open_link_label` started."""
        if self._stack:
            self._pop()

    def open_element(
        self, name: str, attributes: Sequence[Attribute], is_self_closing: bool, span: Span
    ) -> None:
        """Adds a start tag."""
        if not (element := self._find_element(name, span)):
            return
        opened = _OpenElement(element, span)
        if element.is_obsolete:
            self.report(f"<{name}>, which HTML5 does not have", span)
        else:
            self._close_implicitly(element)
            self.add_inline_tag()
            for fault in self._find_placement_faults(element):
                self.report(fault, span)
            if is_self_closing and not element.is_void:
                self.report(f"<{name}/>, but that element cannot close itself", span)
            if attributes or element.name == "img":
                self._check_attributes(opened, attributes)
        if self._stack and _is_title_of(element.name, self._stack[-1].element.name):
            self._stack[-1].has_title = True
        if not element.is_void:
            self._push(opened)

    def close_element(self, name: str, span: Span) -> None:
        """Adds an end tag."""
        if not (element := self._find_element(f"/{name}", span)):
            return
        if element.is_void:
            self.report(f"</{name}>, but <{name}> takes no end tag", span)
            return
        while self._stack and (innermost := self._stack[-1]).element is not element:
            if innermost.element.has_optional_end:
                self._pop_and_check(innermost.span)
            elif self.is_open(element.name) and not innermost.is_link_label:
                self._pop()
                self.report(f"<{innermost.element.name}> without its end tag", innermost.span)
            else:
                break
        if not self._stack or self._stack[-1].element is not element:
            self.report(f"</{name}> without its start tag", span)
            return
        if not self._stack[-1].has_title and element.name in ("table", "section", "article"):
            title = "<caption>" if element.name == "table" else "a heading"
            self.report(f"<{element.name}> without {title}", span)
        self._pop_and_check(span)

    def close_all(self) -> None:
        """Ends the description or a block tag. No element continues past either."""
        while self._stack:
            opened = self._stack[-1]
            self._pop_and_check(opened.span)
            if not (opened.element.has_optional_end or opened.is_link_label):
                self.report(f"<{opened.element.name}> without its end tag", opened.span)

    def discard_all(self) -> None:
        """Forgets the open elements, whose end tags an unclosed inline tag has hidden."""
        self._stack.clear()
        self._open_counts.clear()

    def _find_element(self, tag_text: str, span: Span) -> HtmlElement | None:
        element = ELEMENTS.get(tag_text.removeprefix("/").lower())
        if not element:
            self.report(f"<{tag_text}>, which is no HTML element; use {{@code}} or &lt;", span)
        return element

    def _push(self, opened: _OpenElement) -> None:
        self._stack.append(opened)
        self._open_counts[opened.element.name] += 1

    def _pop(self) -> _OpenElement:
        opened = self._stack.pop()
        self._open_counts[opened.element.name] -= 1
        return opened

    def _pop_and_check(self, span: Span) -> None:
        opened = self._pop()
        if opened.element.needs_content and not opened.has_content:
            self.report(f"an empty <{opened.element.name}>", span)

    def _close_implicitly(self, element: HtmlElement) -> None:
        """Closes the elements whose end tag the start of `element` implies, as `<li>` does."""
        depth = len(self._stack)
        while depth and element.name not in self._stack[depth - 1].element.children:
            is_too_deep = len(self._stack) - depth > _MAX_IMPLIED_END_COUNT
            if is_too_deep or not self._stack[depth - 1].element.has_optional_end:
                return
            depth -= 1
        while len(self._stack) > depth:
            self._pop_and_check(self._stack[-1].span)

    def _find_placement_faults(self, element: HtmlElement) -> Iterator[str]:
        name, parent = element.name, self._stack[-1] if self._stack else None
        if parent and element.is_item:
            parent.has_reported_text = False
        if not (element.is_inline or element.is_block or element.is_item):
            yield f"<{name}>, which a comment may not contain"
        elif parent and name not in parent.element.children:
            yield f"<{name}> inside " + (
                "a link" if parent.is_link_label else f"<{parent.element.name}>"
            )
        elif element.is_item and not parent:
            yield f"<{name}> outside a list or table"
        if not element.is_nestable and self.is_open(name):
            yield f"<{name}> inside another <{name}>"
        if name in HEADINGS:
            rank, lowest = int(name[1]), self.page_heading_rank + 1
            highest = (self._heading_rank or self.page_heading_rank) + 1
            self._heading_rank = rank
            if not lowest <= rank <= highest:
                yield f"<{name}> where the page needs <h{lowest if rank < lowest else highest}>"

    def _check_attributes(self, opened: _OpenElement, attributes: Sequence[Attribute]) -> None:
        element, seen_names = opened.element, set()
        for name, value, span in attributes:
            if name in seen_names:
                self.report(f"the attribute {name} twice in <{element.name}>", span)
            seen_names.add(name)
            is_known = name in element.attributes or name in GLOBAL_ATTRIBUTES
            if not (is_known or name.startswith(("on", "data-"))):
                self.report(f"the attribute {name}, which <{element.name}> lacks in HTML5", span)
            if not _is_valid_value(element.name, name, value):
                self.report(f"an invalid value for {name} in <{element.name}>", span)
            if name == "id" and value is not None:
                if value in self.anchors:
                    self.report(f'id="{value}", which its page already has', span)
                self.anchors.add(value)
            if element.name == "table":
                opened.has_title |= name == "summary" or (name, value) == ("role", "presentation")
        if element.name == "img" and "alt" not in seen_names:
            self.report("<img> without an alt attribute", opened.span)


def _is_title_of(name: str, parent_name: str) -> bool:
    if parent_name == "table":
        return name == "caption"
    return name in HEADINGS


def _is_valid_value(element_name: str, attribute_name: str, value: str | None) -> bool:
    if attribute_name == "id":
        return value is not None and value.split() == [value]
    if (element_name, attribute_name) == ("a", "href"):
        if not value:
            return False
        return value.startswith("javascript:") or not _INVALID_URI.search(_DOC_ROOT.sub("", value))
    pattern = _VALUE_PATTERNS.get((element_name, attribute_name))
    return not pattern or (value is not None and bool(pattern.fullmatch(value)))
