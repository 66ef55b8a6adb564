"""The changes that `mutations.py` makes. Each returns None for a member that it does not suit."""

import re
from functools import partial
from typing import NamedTuple

from glossator.annotate.comment_builder import render_comment
from glossator.annotate.content import ContentCache
from glossator.edit.insertions import Insertion, Replacement, apply_insertions
from glossator.generation.generator import GeneratedComment
from glossator.java.declarations import find_declarations, get_expected_tags
from glossator.java.doc_tags import parse_attached_doc
from glossator.java.lexing import scan_tokens
from glossator.java.parsing import find_descendants, get_code_children, parse_java
from glossator.rules.facts import select_facts

NEW_NAMES = ("value", "argument", "item", "subject", "operand", "given")
UNCHECKED = ("IllegalArgumentException", "IllegalStateException", "UnsupportedOperationException")
CHECKED = ("CloneNotSupportedException", "InterruptedException")
GENERAL_EXCEPTIONS = ("Exception", "RuntimeException", "Throwable", "Error")
LITERAL = re.compile(r"(?<![\w.])(?:true|false|\d+)(?![\w.])")
NULL_DENIAL = re.compile(r"(?:never|not|non|cannot)\W+(?:\w+\W+){0,2}null", re.IGNORECASE)


class Change(NamedTuple):
    """Two versions of a file."""

    old_data: bytes
    data: bytes
    #: The first line of the changed member in `data`.
    line: int
    #: Each version of `data` that has a right repair.
    answers: tuple[bytes, ...] = ()


def find_tokens(site, word):
    """Returns the byte ranges of `word` in the code of `site`, except as a member's name."""
    start = site.member.start_byte
    code = site.file.data[start : site.member.end_byte].decode("latin-1")
    return [
        (start + token.start(), start + token.end())
        for token in scan_tokens(code)
        if token[0] == word
        and not re.fullmatch(r"[^.]\.|::", code[token.start() - 2 : token.start()])
    ]


def replace_ranges(data, ranges, text):
    return apply_insertions(
        data, [Replacement(start, text.encode(), end) for start, end in sorted(ranges)]
    )


def build_renaming(site, entry, new_name):
    """Renames the subject of the tag `entry` in the code. Comments may follow where it is code."""
    data, name, doc = site.file.data, entry.tag.subject, parse_attached_doc(site)
    ranges = find_tokens(site, name)
    tag_ranges = [(it.head_end - len(name), it.head_end) for it in doc.tags if it.tag == entry.tag]
    # A plain lowercase word is English unless it is marked as code.
    markup = "" if name != name.lower() else r"(?:\{@code |<code>|<tt>|<i>|<em>|`)"
    pattern = re.compile(rf"{markup}(?<![\w#])({re.escape(name)})\b".encode())
    mentions = [match.span(1) for match in pattern.finditer(data, doc.start, site.member.end_byte)]
    code_ranges = find_code_ranges(site)
    mentions = [span for span in mentions if not any(a <= span[0] < b for a, b in code_ranges)]
    answers = ({*ranges, *tag_ranges}, {*ranges, *tag_ranges, *mentions})
    return Change(
        data,
        replace_ranges(data, ranges, new_name),
        site.line,
        tuple(replace_ranges(data, answer, new_name) for answer in answers),
    )


def find_code_ranges(site):
    """Returns the byte ranges of all tokens in the code of `site` that are not comments."""
    start = site.member.start_byte
    tokens = scan_tokens(site.file.data[start : site.member.end_byte].decode("latin-1"))
    return [(start + it.start(), start + it.end()) for it in tokens if it.lastgroup != "comment"]


def select_tag(site, rng, predicate):
    entries = [
        entry for entry in parse_attached_doc(site).tags if entry.has_text and predicate(entry.tag)
    ]
    return rng.choice(entries) if entries else None


def rename_parameter(site, resolver, rng):
    """Gives a documented parameter a longer name, or an unrelated one."""
    expected, code = get_expected_tags(site), site.file.get_text(site.member)
    entry = select_tag(
        site,
        rng,
        lambda tag: (
            tag.name == "param"
            and tag in expected
            and tag.subject.isidentifier()
            and not re.search(rf"\b{tag.subject}\(", code)
        ),
    )
    if not entry:
        return None
    name = entry.tag.subject
    new_name = rng.choice([f"given{name[0].upper()}{name[1:]}", rng.choice(NEW_NAMES)])
    return None if re.search(rf"\b{new_name}\b", code) else build_renaming(site, entry, new_name)


def replace_exception(site, resolver, rng, is_checked):
    expected, text = (
        get_expected_tags(site),
        site.file.get_text_between(parse_attached_doc(site).start, site.member.end_byte),
    )

    def is_suitable(tag):
        if tag.name != "throws" or tag.subject in GENERAL_EXCEPTIONS or "." in tag.subject:
            return False
        if resolver.resolve_exception(tag.subject, site).is_unchecked:
            return not is_checked and f"throw new {tag.subject}(" in text
        return is_checked and tag in expected

    entry = select_tag(site, rng, is_suitable)
    names = [name for name in (CHECKED if is_checked else UNCHECKED) if name not in text]
    return build_renaming(site, entry, rng.choice(names)) if entry and names else None


def remove_null_result(site, resolver, rng):
    """Throws where a method returned the null that its `@return` mentions."""
    entry = select_tag(site, rng, lambda tag: tag.name == "return")
    text = site.file.get_text_between(entry.start, entry.end) if entry else ""
    if not re.search(r"\bnull\b", text) or NULL_DENIAL.search(text):
        return None
    statements = [
        node
        for node in find_descendants(site.file, site.member, ["return_statement"])
        if b"null" in node.text
    ]
    if not statements or any(node.text != b"return null;" for node in statements):
        return None
    ranges = [node.byte_range for node in statements]
    data = replace_ranges(site.file.data, ranges, "throw new java.util.NoSuchElementException();")
    return Change(site.file.data, data, site.line)


def write_own_comment(site, resolver):
    """Returns the file with Glossator's comment for `site`, which has a fixed summary."""
    doc, tags = parse_attached_doc(site), tuple((tag, "it") for tag in get_expected_tags(site))
    content = ContentCache(resolver).get_content(site)
    content.summary = None
    text = render_comment(content, GeneratedComment("does its work", 1.0, tags), 100).text
    return replace_ranges(site.file.data, [(doc.start, doc.end)], text.lstrip())


def change_fact_literal(site, resolver, rng):
    """Changes a literal that occurs once in the code, and that one of Glossator's facts states."""
    literals = (
        LITERAL.findall(site.file.get_text(site.member)) if site.end_line - site.line < 15 else []
    )
    stated = (
        LITERAL.findall(" ".join(fact.text for fact in select_facts(site, resolver)))
        if literals
        else []
    )
    if not (candidates := [word for word in stated if len(find_tokens(site, word)) == 1]):
        return None
    literal = rng.choice(candidates)
    new_literal = {"true": "false", "false": "true"}.get(literal) or str(int(literal) + 7)
    index = [other.member for other in find_declarations(site.file)].index(site.member)

    def get_site(data):
        return list(find_declarations(parse_java(data)))[index]

    old_site = get_site(write_own_comment(site, resolver))
    doc = parse_attached_doc(old_site)
    if not doc or literal not in LITERAL.findall(
        old_site.file.get_text_between(doc.start, doc.end)
    ):
        return None
    data = replace_ranges(old_site.file.data, find_tokens(old_site, literal), new_literal)
    new_site = get_site(data)
    answer = write_own_comment(new_site, resolver.replace_file(new_site.file))
    return Change(old_site.file.data, data, new_site.line, (answer,))


def reformat_file(site, resolver, rng):
    """Indents with tabs, moves braces and arguments to new lines, and rewraps Javadoc."""

    def reformat_token(token):
        if token.lastgroup == "comment" and token[0].startswith("/**") and "<pre" not in token[0]:
            return re.sub(
                r"(?<=\w) (?=[a-z])", lambda _: rng.choice([" "] * 5 + ["\n * "]), token[0]
            )
        return {"{": "\n{", ",": " ,\n", "(": " ( "}.get(token[0], token[0])

    code = site.file.data.decode("latin-1")
    splices = [
        Replacement(token.start(), reformat_token(token).encode("latin-1"), token.end())
        for token in scan_tokens(code)
    ]
    data = re.sub(rb"(?m)^ +", b"\t", apply_insertions(site.file.data, splices))
    return Change(site.file.data, data, site.line)


def move_member(site, resolver, rng):
    """Moves a member and its Javadoc to the end of its class."""
    body, start, end = site.member.parent, parse_attached_doc(site).start, site.member.end_byte
    if body.type != "class_body" or site.member == get_code_children(body)[-1]:
        return None
    data = site.file.data
    splices = [
        Replacement(start, b"", end),
        Insertion(body.end_byte - 1, b"\n%s\n" % data[start:end]),
    ]
    return Change(data, apply_insertions(data, splices), site.line)


def add_statement(site, resolver, rng):
    """Adds a statement that no comment concerns, after a statement or at the start of the body."""
    if not (body := site.member.child_by_field_name("body")):
        return None
    statements = get_code_children(body)
    offsets = [node.end_byte for node in statements[:-1]]
    if not any(node.type == "explicit_constructor_invocation" for node in statements):
        offsets.append(body.start_byte + 1)
    if not offsets:
        return None
    line_end = site.file.data.find(b"\n", offset := rng.choice(offsets), body.end_byte - 1)
    statement = rng.choice(
        [b"long traceStart = System.nanoTime();", b'System.err.println("trace");']
    )
    is_last_on_line = line_end > 0 and site.file.data[offset:line_end].strip()[:2] in (b"", b"//")
    insertion = Insertion(line_end if is_last_on_line else offset, b"\n%s" % statement)
    return Change(site.file.data, apply_insertions(site.file.data, [insertion]), site.line)


MUTATIONS = {
    "parameter renamed": rename_parameter,
    "checked exception replaced": partial(replace_exception, is_checked=True),
    "unchecked exception replaced": partial(replace_exception, is_checked=False),
    "null result removed": remove_null_result,
    "literal of a fact changed": change_fact_literal,
}
REFACTORINGS = {
    "file reformatted": reformat_file,
    "member moved": move_member,
    "unrelated statement added": add_statement,
}
