"""The HTML elements and attributes that doclint 25 accepts, and how elements may nest."""

from typing import NamedTuple


def _split_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_INLINE = _split_names(
    "a abbr acronym address b bdi big br button cite code del dfn em font i img input ins kbd "
    "label link mark q s samp script select small span strike strong sub sup time tt u var wbr"
)
#: The block elements that can contain other blocks.
_CONTAINERS = _split_names(
    "article aside blockquote center details div figure footer header nav section template"
)
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK = (
    _CONTAINERS
    | {*HEADINGS}
    | _split_names("dl figcaption hr menu noscript ol p pre summary table ul")
)
_ITEMS = _split_names("caption col colgroup dd dt li tbody td tfoot th thead tr")
#: Elements of the page around a comment.
_PAGE = _split_names("body frame frameset head html iframe main meta noframes option style title")
_ALL = _INLINE | _BLOCK | _ITEMS | _PAGE
_FLOW = _INLINE | _BLOCK

#: The allowed children of each element for which those are not the inline elements.
_CHILDREN = {
    **dict.fromkeys(_CONTAINERS | {"dd", "li", "td", "th"}, _FLOW),
    **dict.fromkeys(_PAGE, _ALL),
    **dict.fromkeys(("header", "footer"), _FLOW - {"header", "footer"}),
    **dict.fromkeys(("menu", "ol", "ul"), _split_names("li")),
    **dict.fromkeys(("tbody", "tfoot", "thead"), _split_names("tr")),
    "colgroup": _split_names("col"),
    "dl": _split_names("dd dt"),
    "pre": _INLINE - {"big", "img", "small", "sub", "sup"},
    "table": _split_names("caption colgroup tbody tfoot thead tr"),
    "tr": _split_names("td th"),
}
_OBSOLETE = _split_names("acronym big center font frame frameset noframes strike tt")
_VOID = _split_names("br col frame hr img input link meta wbr")
_OPTIONAL_END = _split_names("dd dt li option p td th tr")
_NOT_NESTABLE = _split_names("abbr address b cite code del dfn em i ins kbd q s samp sub sup u")
_NEEDING_CONTENT = (_NOT_NESTABLE - {"em"}) | _split_names(
    "caption dd dl dt ol p pre small span strong table tbody ul"
)

GLOBAL_ATTRIBUTES = _split_names(
    "accesskey autocapitalize autofocus class contenteditable dir draggable enterkeyhint hidden id "
    "inert inputmode is itemid itemprop itemref itemscope itemtype lang nonce popover role "
    "spellcheck style tabindex title translate writingsuggestions"
) | {
    f"aria-{name}"
    for name in _split_names(
        "activedescendant controls describedby expanded label labelledby level multiselectable "
        "orientation owns posinset readonly required selected setsize sort"
    )
}
_ATTRIBUTES = {
    "a": "href target",
    "button": "form name type value",
    "del": "cite datetime",
    "img": "alt crossorigin height src width",
    "input": "name type value",
    "ins": "cite datetime",
    "li": "value",
    "link": "rel",
    "ol": "reversed start type",
    "option": "label selected value",
    "script": "src type",
    "select": "name size value",
    "table": "border",
    "td": "colspan headers rowspan",
    "th": "abbr colspan headers rowspan scope",
}


class HtmlElement(NamedTuple):
    """The rules for one element."""

    name: str
    children: frozenset[str]
    #: Its attributes besides `GLOBAL_ATTRIBUTES`.
    attributes: frozenset[str]
    is_inline: bool
    is_block: bool
    #: Whether it is a part of a list or a table.
    is_item: bool
    #: Whether HTML5 lacks it.
    is_obsolete: bool
    #: Whether it has neither content nor an end tag.
    is_void: bool
    has_optional_end: bool
    is_nestable: bool
    needs_content: bool

    @property
    def accepts_text(self) -> bool:
        """Whether text may be its direct child."""
        return "span" in self.children


ELEMENTS = {
    name: HtmlElement(
        name,
        _CHILDREN.get(name, _INLINE),
        _split_names(_ATTRIBUTES.get(name, "")),
        is_inline=name in _INLINE,
        is_block=name in _BLOCK,
        is_item=name in _ITEMS,
        is_obsolete=name in _OBSOLETE,
        is_void=name in _VOID,
        has_optional_end=name in _OPTIONAL_END,
        is_nestable=name not in _NOT_NESTABLE,
        needs_content=name in _NEEDING_CONTENT,
    )
    for name in _ALL
}
