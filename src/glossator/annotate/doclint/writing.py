"""Builds the comment, or the additions to a comment, that removes one omission."""

import re
from dataclasses import replace

from glossator.annotate.comment_builder import build_completed_comment, render_comment
from glossator.annotate.completion import Completion, build_completion
from glossator.annotate.content import SiteContent
from glossator.annotate.doclint.layout import FileLayout
from glossator.annotate.doclint.omissions import Omission
from glossator.annotate.doclint.promotion import Promotion, render_promotion
from glossator.annotate.results import Action, Comment
from glossator.backends.fallback import build_fallback_tag_text
from glossator.edit.rendering import TAB_WIDTH, format_sentence, strip_backticks
from glossator.generation.generator import GeneratedComment
from glossator.generation.scoring import RULE_CONFIDENCE
from glossator.java.doc_tags import DocComment, find_doc_nodes
from glossator.java.javadoc import read_javadoc
from glossator.java.sites import Kind, Site, Tag
from glossator.rules.name_summaries import describe_plainly

#: A `@return` text that can follow "Returns", and has no markup that plain text loses.
_RETURN_PHRASE = re.compile(
    r"(?:returns?:? )?(?P<first>the|an?|whether|this|all|its|(?:true|false),? (?:if|when)f?) "
    r"(?P<rest>[^{}<>\[\]\\\ufffd]*[^\W_]\)?)",
    re.IGNORECASE,
)


def list_requested_tags(omission: Omission) -> tuple[Tag, ...]:
    """Returns the tags of `omission` that need a text."""
    return tuple(dict.fromkeys((*omission.tags, *(entry.tag for entry in omission.empty_tags))))


def build_plain_comment(omission: Omission, content: SiteContent) -> GeneratedComment:
    """Returns texts that only restate names, for a site on which the model is not confident."""
    markup, tags = describe_plainly(omission.site), list_requested_tags(omission)
    texts = tuple((tag, build_fallback_tag_text(tag, content.excerpt)) for tag in tags)
    return GeneratedComment(strip_backticks(markup), 0.0, texts, source="fallback", markup=markup)


def build_repair(
    omission: Omission,
    content: SiteContent,
    generated: GeneratedComment,
    layout: FileLayout,
    width: int,
) -> Comment | None:
    """Returns the comment that `generated` gives `omission.site`; None if it cannot be written."""
    site = omission.site
    if omission.doc:
        completion = _build_additions(omission, omission.doc, content, generated)
        return build_completed_comment(site, omission.doc, completion, width)
    if omission.promotion:
        return _build_promoted_comment(omission.promotion, content, generated, layout, width)
    is_crowded = not site.file.starts_line(site.member)
    indent = layout.get_indent(site.member) if is_crowded else ""
    comment = render_comment(content, generated, width - len(indent.expandtabs(TAB_WIDTH)))
    lines = [indent + line for line in comment.text.split("\n")]
    # An empty comment is removed: javac warns of a doc comment that another one follows.
    empty_nodes = [
        node for node in find_doc_nodes(site) if not site.file.get_text(node).strip("/* \t\r\n")
    ]
    is_replacement = len(empty_nodes) == 1 and empty_nodes[0].type == "block_comment"
    action = Action.SPLIT_LINE if is_crowded else Action.PROMOTE if is_replacement else Action.ADD
    return replace(
        comment,
        text="\n".join(lines),
        action=action,
        insertions=layout.place_comment(site, lines, empty_nodes if is_replacement else ()),
    )


def _build_additions(
    omission: Omission, doc: DocComment, content: SiteContent, generated: GeneratedComment
) -> Completion:
    completion = build_completion(content, doc, generated, (), 0.0) or Completion(
        [], [], [], generated.confidence, generated.source, is_informative=False
    )
    texts = dict(completion.tags)
    completion = completion._replace(
        tags=[(tag, texts[tag]) for tag in omission.tags],
        notes=[(entry, texts[entry.tag]) for entry in omission.empty_tags],
    )
    if not omission.needs_summary:
        return completion
    summary = _derive_summary(omission.site, doc)
    if summary and (generated.source == "fallback" or not _has_parameters(omission.site)):
        return completion._replace(remarks=[summary], confidence=RULE_CONFIDENCE, source="rule")
    return completion._replace(
        remarks=content.compose_sentences(generated)[:1],
        confidence=generated.confidence,
        source=generated.source,
    )


def _has_parameters(site: Site) -> bool:
    parameters = site.member.child_by_field_name("parameters")
    return parameters is not None and parameters.named_child_count > 0


def _derive_summary(site: Site, doc: DocComment) -> str | None:
    """Returns a summary in the words of the `@return` tag of `doc`."""
    tags = read_javadoc(site.file.get_text_between(doc.start, doc.end)).tags
    phrase = _RETURN_PHRASE.fullmatch(tags.get(Tag("return"), ""))
    if not phrase or site.kind is not Kind.METHOD:
        return None
    return f"returns {phrase['first'].lower()} {phrase['rest']}"


def _build_promoted_comment(
    promotion: Promotion,
    content: SiteContent,
    generated: GeneratedComment,
    layout: FileLayout,
    width: int,
) -> Comment:
    site = content.site
    tags = content.compose_tags(generated.tags, (), "")
    lines = render_promotion(promotion, tags, layout.get_indent(site.member), width)
    text = "\n".join(lines).encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    return Comment(
        site.line,
        site.end_line,
        site.kind,
        site.name,
        format_sentence(read_javadoc(text.lstrip()).summary),
        RULE_CONFIDENCE,
        text,
        source="rule",
        informative=True,
        action=Action.PROMOTE,
        insertions=layout.place_comment(site, lines, promotion.nodes),
    )
