"""Extracts the examples of one Java file."""

import zlib
from collections import Counter
from collections.abc import Iterator

from glossator.analysis.comment_scope import load_scope_model
from glossator.corpus.examples import Example
from glossator.corpus.filters import (
    get_comment_rejection_reason,
    get_summary_rejection_reason,
    is_copyleft,
    is_test_path,
)
from glossator.errors import SourceError
from glossator.java import lexing, snippets
from glossator.java.comment_cleaning import (
    clean_summary,
    clean_tag_text,
    truncate_at_second_sentence,
)
from glossator.java.comments import get_comments_above, get_doc_comment_text, is_generated
from glossator.java.declarations import find_members, get_expected_tags
from glossator.java.excerpts import extract_excerpt
from glossator.java.javadoc import (
    extract_first_sentence,
    read_javadoc,
    strip_comment_delimiters,
    unqualify_tag,
)
from glossator.java.parsing import JavaFile, parse_java
from glossator.java.sites import Kind, Site, Tag

MAX_MEMBER_BYTES = 12_000
#: The fraction of test files to keep. Their many comments would outnumber those of main code.
TEST_FILE_FRACTION = 1 / 8
#: A syntax tree is tens of times as large as its file, and most large files are generated.
_LARGE_FILE_BYTES = 50_000

_Comment = tuple[Site, str, tuple[tuple[Tag, str], ...]]


def extract_source_examples(
    project: str, path: str, source: bytes, drop_counts: Counter[str]
) -> list[Example]:
    """Parses and filters a file for a corpus. Counts each rejection in `drop_counts`, by reason."""
    if is_copyleft(source):
        drop_counts["file: copyleft header"] += 1
        return []
    if is_test_path(path) and zlib.crc32(path.encode()) / 2**32 >= TEST_FILE_FRACTION:
        drop_counts["file: surplus test code"] += 1
        return []
    try:
        file = None if _is_large_generated_file(source) else parse_java(source)
    except SourceError:
        drop_counts["file: cannot be parsed"] += 1
        return []
    if file is None or is_generated(file):
        drop_counts["file: generated"] += 1
        return []
    return extract_file_examples(project, path, file, drop_counts)


def extract_file_examples(
    project: str, path: str, file: JavaFile, drop_counts: Counter[str]
) -> list[Example]:
    """Returns the usable comments of `file`, without the filters on license and test code."""
    examples = []
    for member in find_members(file):
        comments = (
            *_extract_header_comment(member, drop_counts),
            *_extract_snippet_comments(member, drop_counts),
        )
        for site, summary, tag_texts in comments:
            size = site.member.end_byte - site.member.start_byte
            if site.kind is not Kind.TYPE and size > MAX_MEMBER_BYTES:
                drop_counts["member too long"] += 1
            else:
                examples.append(
                    Example(project, path, site.line, extract_excerpt(site), summary, tag_texts)
                )
    return examples


def _is_large_generated_file(source: bytes) -> bool:
    """Parses only the header comments, which precede the package or the first import."""
    if len(source) < _LARGE_FILE_BYTES:
        return False
    text = source.decode("utf-8-sig", "replace")
    first_token = next(
        (token for token in lexing.scan_tokens(text) if token.lastgroup != "comment"), None
    )
    if first_token is None or first_token[0] not in ("package", "import"):
        return False
    return is_generated(parse_java(text[: first_token.start()].encode()))


def _extract_header_comment(site: Site, drop_counts: Counter[str]) -> Iterator[_Comment]:
    comment = get_doc_comment_text(site)
    if comment is None or not site.name:
        return
    doc = read_javadoc(comment)
    return_text = clean_tag_text(doc.tags.get(Tag("return"), ""))
    is_noun_phrase = return_text.startswith(("the ", "a ", "an ", "true "))
    implied_summary = f"returns {return_text}" if is_noun_phrase else ""
    summary = clean_summary(doc.summary or implied_summary, site.kind, site.name)
    if reason := get_summary_rejection_reason(summary):
        drop_counts[reason] += 1
        return
    tag_texts = []
    for tag in get_expected_tags(site):
        text = clean_tag_text(doc.tags.get(unqualify_tag(tag), ""))
        if text and not get_summary_rejection_reason(text):
            tag_texts.append((tag, text))
    yield site, summary, tuple(tag_texts)


def _extract_snippet_comments(member: Site, drop_counts: Counter[str]) -> Iterator[_Comment]:
    if member.kind is Kind.TYPE:
        return
    file, node = member.file, member.member
    if all(file.data.find(start, node.start_byte, node.end_byte) < 0 for start in (b"//", b"/*")):
        return
    for block in snippets.find_blocks(member):
        for statements in snippets.split_at_comments(block):
            if not statements[0].comments:
                continue
            comments = get_comments_above(snippets.build_snippet_site(member, statements[:1]))
            if not comments:
                continue
            text = "\n".join(strip_comment_delimiters(file.get_text(node)) for node in comments)
            sentence = extract_first_sentence(truncate_at_second_sentence(text))
            summary = clean_summary(sentence.rstrip(":. "), Kind.SNIPPET)
            reason = get_comment_rejection_reason(text) or get_summary_rejection_reason(summary)
            if reason:
                drop_counts[reason] += 1
            else:
                scope = load_scope_model().predict_scope(file, block, statements)
                yield snippets.build_snippet_site(member, scope), summary, ()
