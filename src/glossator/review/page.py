"""Streams the review page, with the data of one file at a time."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html.entities import name2codepoint

from glossator.annotate.results import Annotation
from glossator.check.repairing import FileRepair
from glossator.java.parsing import JavaFile, get_code_children, parse_leniently
from glossator.project.source_file import DecodedSource
from glossator.review.document import build_data_block, render_document
from glossator.review.fixes import build_fix_record, compute_fix_keys
from glossator.review.proposals import build_file_record
from glossator.review.storage_keys import compute_proposal_keys

#: The encoding of a file that was read as UTF-8 but is not valid UTF-8. Only ASCII is safe in it.
_UNKNOWN_ENCODING = "unknown"
#: The page encodes these without a table.
_UNICODE_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be")


def review_page(annotations: Iterable[tuple[str, Annotation]]) -> Iterator[bytes]:
    """Yields the page in chunks, and keeps only one file in memory at a time.

    Each of `annotations` is a file's path in the patch, and its annotation.
    """
    return render_document("review", "Glossator review", _build_blocks(annotations))


def render_fix_page(repairs: Iterable[tuple[str, FileRepair]]) -> Iterator[bytes]:
    """Like `review_page`, for the `repairs` of `check`."""
    return render_document("review", "Glossator review", _build_fix_blocks(repairs))


def _build_fix_blocks(repairs: Iterable[tuple[str, FileRepair]]) -> Iterator[bytes]:
    digest = hashlib.sha256()
    for name, repair in repairs:
        block = build_data_block("file", build_fix_record(name, repair))
        digest.update(block)
        yield block
        yield build_data_block("index", {"keys": compute_fix_keys(name, repair)})
    yield build_data_block(
        "run", {"id": digest.hexdigest(), "encodingTables": {}, "hasFixes": True}
    )


def _build_blocks(annotations: Iterable[tuple[str, Annotation]]) -> Iterator[bytes]:
    digest, encodings = hashlib.sha256(), set()
    for name, annotation in annotations:
        if annotation.comments:
            encoding = _get_edit_encoding(annotation.source)
            encodings.add(encoding)
            block = build_data_block(
                "file", build_file_record(name, annotation) | {"encoding": encoding}
            )
            digest.update(block)
            yield block
            keys = compute_proposal_keys(name, annotation)
            types = _find_resolvable_types(annotation.source.data)
            yield build_data_block("index", {"keys": keys, "types": types})
    tables = {encoding: _build_encoding_table(encoding) for encoding in sorted(encodings)}
    # The id identifies the source that saved patches apply to. Storage format 1 keyed decisions by
    # it, so they are migrated only while the bytes of the `file` blocks stay the same.
    run = {"id": digest.hexdigest(), "encodingTables": tables, "entityNames": list(name2codepoint)}
    yield build_data_block("run", run)


def _get_edit_encoding(source: DecodedSource) -> str:
    """Returns the encoding in which the page writes edits to `source`."""
    try:
        source.data.decode()
    except UnicodeDecodeError:
        return _UNKNOWN_ENCODING
    return source.encoding


def _build_encoding_table(encoding: str) -> dict[str, str] | None:
    """Maps each character that round-trips in `encoding` to its bytes in hex; None for Unicode.

    The page needs the table because browsers cannot encode text in a legacy encoding.
    """
    if encoding in _UNICODE_ENCODINGS:
        return None
    codec = "ascii" if encoding == _UNKNOWN_ENCODING else encoding
    table = {}
    for char in map(chr, range(0x10000)):
        with suppress(UnicodeError):
            # Shift-JIS encodes a yen sign as the byte that it decodes as a backslash.
            if (encoded := char.encode(codec)).decode(codec) == char:
                table[char] = encoded.hex()
    return table


def _find_resolvable_types(data: bytes) -> list[str]:
    """Returns the top-level types and the single-type imports of the UTF-8 source `data`.

    An edited comment may link to these, because javadoc is certain to resolve them.
    """
    file = JavaFile(data, parse_leniently(data), ())
    names = []
    for node in get_code_children(file.root):
        if node.type == "import_declaration":
            keywords = {child.type for child in node.children}
            if keywords.isdisjoint({"static", "asterisk"}) and "module " not in file.get_text(node):
                qualified_name = "".join(file.get_text(part) for part in get_code_children(node))
                names += [qualified_name, qualified_name.rpartition(".")[2]]
        elif node.type != "method_declaration" and (name := node.child_by_field_name("name")):
            names.append(file.get_text(name))
    return names
