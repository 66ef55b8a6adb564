import json
import random
import re
import subprocess
import sys

import pytest
from editor import CODECS, COMMAND_CAPABILITIES, LITERAL_CAPABILITIES, Editor
from lsprotocol import types

from glossator.annotate.results import format_confidence
from glossator.java.lexing import split_code_and_comments

CART = """\
package shop;

/** Holds what a customer has chosen. */
public class Cart {
    private int total; private Cart() {}

    @Deprecated
    public int add(int price, int count) {
        int cost = price * count;
        total += cost;
        return total;
    }

    /**
     * Takes an amount off the total.
     *
     * @param percent how much
     */
    public void discount(int amount) {
        total -= amount;
    }

    public void clear() {
        total = 0;
    }

    @Override
    public String toString() {
        return "cart";
    }
}
"""
FINDINGS = [
    ("missing-comment", "add"),
    ("stale-tag", "@param percent"),
    ("missing-tag", "discount"),
    ("missing-comment", "clear"),
]
FILE_ACTION = "Document this file"
REPAIR = "Change @param percent to amount"


@pytest.fixture(scope="module")
def editor():
    with Editor("--stdio") as editor:
        yield editor


@pytest.fixture
def uri(tmp_path):
    """A file that was never saved, in a directory whose name needs percent-encoding."""
    (tmp_path / "my shöp").mkdir()
    return (tmp_path / "my shöp" / "Cart.java").as_uri()


def get_titles(actions):
    return [action.title for action in actions]


def find_added_comments(before, after):
    """Asserts that the code is unchanged, and returns the new comments."""
    (old_code, old), (new_code, new) = (
        split_code_and_comments(before),
        split_code_and_comments(after),
    )
    assert new_code == old_code
    return [comment for comment in new if comment not in old]


def test_diagnostics_are_the_findings_of_check(editor, uri, tmp_path, run):
    (tmp_path / "Cart.java").write_text(CART)
    lines = run("check", "Cart.java", "--format", "json", cwd=tmp_path).stdout.splitlines()
    expected = [item["message"] for item in map(json.loads, lines) if item["record"] == "finding"]
    diagnostics = editor.wait_for_diagnostics(editor.open_document(uri, CART))
    assert [item.message for item in diagnostics] == expected
    assert editor.get_marked_text(uri) == FINDINGS
    assert [item.severity for item in diagnostics] == [2, 1, 2, 2]
    editor.close_document(uri)
    assert editor.wait_for_diagnostics(uri) == []


@pytest.mark.parametrize(
    ("start_text", "end_text", "expected"),
    [
        ("@Deprecated", None, ["Document method add"]),
        ("cost = price", None, ["Document method add"]),
        ("total;", None, ["Document field total"]),
        ("clear", "clear", ["Document method clear"]),
        ("int cost", "+= cost;", ["Comment the selected statements", "Document method add"]),
        ("    public void clear", "    }\n", ["Document method clear"]),
        ("    private int", "total = 0;", [REPAIR, "Document the 3 selected declarations"]),
        ("Takes an", None, [REPAIR]),
        ("-= amount", None, [REPAIR]),
        ("package", None, []),
        ("class Cart", None, []),
        ("\n    @Override", None, []),
        ("toString", None, []),
    ],
)
def test_actions_listed_for_each_selection(editor, uri, start_text, end_text, expected):
    actions = editor.list_actions(editor.open_document(uri, CART), start_text, end_text)
    assert get_titles(actions) == [*expected, FILE_ACTION]
    assert not any(item.edit or item.command for item in actions if item.title != REPAIR)


def test_declaration_action_matches_explain_at_any_confidence(editor, uri, tmp_path, glossator):
    (tmp_path / ".glossator.toml").write_text("min-confidence = 1.0\n")
    comment = glossator.explain(CART, 7).comment
    [missing, *_] = editor.wait_for_diagnostics(editor.open_document(uri, CART))
    [action] = editor.list_actions(uri, "add(", diagnostics=[missing], only=["quickfix"])
    assert list(action.diagnostics) == [missing]
    confidence = f"confidence {format_confidence(comment.confidence)}"
    assert editor.run_action(action).title == "Document method add"
    assert editor.texts[uri] == CART.replace("    @Depr", f"{comment.text}\n    @Depr")
    assert editor.messages[-1] == f"Glossator: Wrote 1 comment with {confidence}."
    assert editor.get_marked_text(uri) == FINDINGS[1:]
    assert get_titles(editor.list_actions(uri, "add(int")) == [FILE_ACTION]


@pytest.mark.parametrize("name", ["A", "A<T>"])
@pytest.mark.parametrize(
    "license_header",
    ["/** Copyright 2020. */", "/**\n * Copyright 2020.\n */", "/// Copyright 2020."],
)
def test_type_below_a_license_header_gets_a_separate_comment(
    editor, uri, glossator, license_header, name
):
    code = f"public class {name} {{}}\n"
    editor.open_document(uri, f"{license_header}\n{code}")
    [action] = editor.list_actions(uri, "class", only=["quickfix"])
    editor.run_action(action)
    assert (
        editor.texts[uri] == f"{license_header}\n{glossator.explain(code, 1).comment.text}\n{code}"
    )


@pytest.mark.parametrize(
    "javadoc", ["/** Zéro 😀. */", "/**\n     * Zéro.\n     * @since 2 */", "/// Zéro."]
)
def test_missing_tags_are_added_as_annotate_adds_them(editor, uri, glossator, javadoc):
    method = "public int f(int b) { return ~b; }"
    text = f"/** A. */\npublic enum A {{;\n    {javadoc}\n    {method}\n}}\n"
    missing = editor.wait_for_diagnostics(editor.open_document(uri, text))
    [action] = editor.list_actions(uri, "f(", diagnostics=missing, only=["quickfix"])
    assert list(action.diagnostics) == missing
    editor.run_action(action)
    assert editor.texts[uri] == glossator.annotate(text, complete=True, only="headers").text
    assert (editor.messages[-1], editor.wait_for_diagnostics(uri)) == (
        "Glossator: Added 2 tags.",
        [],
    )


def test_a_markdown_file_gets_markdown_at_the_width_of_its_editorconfig(
    editor, uri, tmp_path, glossator
):
    text = "/// A.\nclass A {\n    void f(int theNumberOfSeatsInTheLongestRow) {}\n}\n"
    for width in (200, 40):
        (tmp_path / ".editorconfig").write_text(f"[*.java]\nmax_line_length = {width}\n")
        editor.run_action(editor.list_actions(editor.open_document(uri, text), "f(")[0])
        comment = glossator.explain(text, 3, width=width).comment.text
        assert comment.startswith("    /// ")
        assert editor.texts[uri] == text.replace("    void", f"{comment}\n    void")
    (tmp_path / ".editorconfig").write_text("[*.java]\nnonsense\n")
    assert (
        editor.run_action(editor.list_actions(editor.open_document(uri, text), "f(")[0]).edit
        is None
    )
    expected = f"Glossator: cannot read line 2 of {tmp_path / '.editorconfig'}; fix it"
    assert editor.messages[-1] == expected


def test_selected_statements_get_one_inline_comment(editor, uri, glossator):
    editor.run_action(
        editor.list_actions(editor.open_document(uri, CART), "        int cost", "+= cost;\n")[0]
    )
    text = glossator.explain(CART, (9, 10)).comment.text
    assert editor.texts[uri] == CART.replace("        int cost", f"{text}\n        int cost")
    assert get_titles(editor.list_actions(uri, "int cost", "+= cost;")) == [
        "Document method add",
        FILE_ACTION,
    ]


def test_selected_declarations_each_get_a_comment(editor, uri):
    editor.run_action(
        editor.list_actions(editor.open_document(uri, CART), "    private int", "total = 0;")[1]
    )
    assert len(find_added_comments(CART, editor.texts[uri])) == 3
    assert editor.get_marked_text(uri) == FINDINGS[1:3]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        total += cost;", "        //noinspection all\n        total += cost;"),
        ("        int cost", "        // CHECKSTYLE:OFF\n        int cost"),
        ("count;\n        total += cost;", "\n            count; total += cost;"),
        ("@Deprecated", "@Generated"),
    ],
)
def test_statements_that_must_not_get_a_comment(editor, uri, old, new):
    actions = editor.list_actions(
        editor.open_document(uri, CART.replace(old, new)), "total += cost;", "cost;"
    )
    assert "Comment the selected statements" not in get_titles(actions)
    assert FILE_ACTION in get_titles(actions)


@pytest.mark.parametrize(
    "settings",
    [{}, {"min-confidence": 0, "visibility": "private", "width": 40, "complete": True}],
)
def test_file_action_matches_annotate(editor, uri, tmp_path, glossator, settings):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    (tmp_path / ".glossator.toml").write_text("".join(lines))
    [action] = editor.list_actions(editor.open_document(uri, CART), "package", only=["source"])
    editor.run_action(action)
    options = {key.replace("-", "_"): value for key, value in settings.items()}
    assert editor.texts[uri] == glossator.annotate(CART, **options).text


def test_stale_action_edits_nothing(editor, uri):
    [action, _] = editor.list_actions(editor.open_document(uri, CART), "clear")
    editor.replace_text(uri, "package shop;", "package shop;\n\n\n")
    assert editor.run_action(action).edit is None
    assert "has changed" in editor.messages[-1]


@pytest.mark.parametrize("encoding", CODECS)
def test_positions_after_random_edits(uri, encoding):
    """Only CR, LF and CRLF end a line, and a character may take one to four units."""
    characters = ["a", "é", "語", "😀", "\f", "\u2028", "\x85", "\t", "\r\n", "\n", "\r"]
    rng = random.Random(encoding)
    text = '\ufeffpublic class Größe { /*<>*/ @A("😀") public int 𠮷;\r\n'
    text += "  public int y; private Größe() {}\r\n}"
    with Editor(encoding=encoding) as editor:
        assert editor.server.capabilities.position_encoding == encoding
        editor.open_document(uri, text)
        inserted, first = [], text.index("<") + 1
        for _ in range(3):
            for _ in range(20):
                replacements = []
                for _ in range(rng.randint(1, 3)):
                    start = rng.randint(0, len(inserted))
                    end = rng.randint(start, min(start + 2, len(inserted)))
                    # The period keeps a CR and an LF from forming a CRLF.
                    new = [
                        f"{character}."
                        for character in rng.choices(characters, k=rng.randint(0, 3))
                    ]
                    offsets = (first + len("".join(inserted[:index])) for index in (start, end))
                    replacements.append((*offsets, "".join(new)))
                    inserted[start:end] = new
                editor.change_document(uri, *replacements)
            assert [name for _, name in editor.get_marked_text(uri)] == ["Größe", "𠮷", "y"]
        before = editor.texts[uri]
        editor.run_action(editor.list_actions(uri, "public int y")[0])
        editor.run_action(editor.list_actions(uri, "public class")[0])
        head, field = find_added_comments(before[1:], editor.texts[uri][1:])
        assert editor.texts[uri].startswith(f"\ufeff{head}")
        assert f";\r\n\r\n  {field}\r\n  public int y;" in editor.texts[uri]
        assert editor.get_marked_text(uri) == [("missing-comment", "𠮷")]


def test_crlf_gives_the_same_comment(editor, uri):
    results = []
    for text in (CART, CART.replace("\n", "\r\n")):
        editor.run_action(editor.list_actions(editor.open_document(uri, text), "add(")[0])
        results.append(editor.texts[uri])
    assert results[1] == results[0].replace("\n", "\r\n") != CART.replace("\n", "\r\n")


def test_lone_surrogate_does_not_shift_positions(editor, uri):
    editor.open_document(uri, CART.replace("public void clear", "/*\ud83d*/ public void clear"))
    assert editor.get_marked_text(uri)[-1] == ("not-javadoc", "clear")


@pytest.mark.parametrize(
    "typed",
    ["total -= ", 'log("so far', "if (amount > 0) {", "}", "char c = '", "call(1, () -> {"],
)
def test_incomplete_member_does_not_affect_other_members(editor, uri, tmp_path, typed):
    (tmp_path / ".glossator.toml").write_text("min-confidence = 0\nonly = 'headers'\n")
    editor.open_document(uri, CART)
    editor.replace_text(uri, "total -= amount;", typed)
    incomplete_text = editor.texts[uri]
    *findings, (code, _) = editor.get_marked_text(uri)
    assert (findings, code) == ([FINDINGS[0], FINDINGS[3]], "unchecked")
    assert get_titles(editor.list_actions(uri, "discount")) == [FILE_ACTION]
    editor.run_action(editor.list_actions(uri, "clear")[0])
    editor.run_action(editor.list_actions(uri, "package")[0])
    assert len(find_added_comments(incomplete_text, editor.texts[uri])) == 2
    assert [code for code, _ in editor.get_marked_text(uri)] == ["unchecked"]


def test_edit_that_fails_the_safety_check_is_rejected(editor, uri):
    text = CART.replace("    public void clear", "    /* Empties\n\n\n    public void clear")
    assert (
        editor.run_action(editor.list_actions(editor.open_document(uri, text), "clear")[0]).edit
        is None
    )
    assert "cannot prove" in editor.messages[-1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("// Generated by a tool. DO NOT EDIT.\n" + CART, []),
        (
            CART.replace("    private", "<<<<<<< ours\n=======\n>>>>>>> theirs\n    private"),
            ["Javadoc is not checked in this file: an unresolved merge conflict"],
        ),
        (
            CART + " " * 10**7,
            ["Javadoc is not checked in this file: the file is larger than the limit of 10 MB"],
        ),
    ],
    ids=["generated", "conflict", "huge"],
)
def test_skipped_files_have_no_actions(editor, uri, text, expected):
    assert [
        diagnostic.message
        for diagnostic in editor.wait_for_diagnostics(editor.open_document(uri, text))
    ] == expected
    assert editor.list_actions(uri, "clear") == []


def test_documents_without_a_file_and_of_other_languages(editor, tmp_path):
    assert editor.get_marked_text(editor.open_document("untitled:Untitled-1", CART)) == FINDINGS
    assert editor.wait_for_diagnostics(editor.open_document("untitled:Untitled-2", "")) == []
    markdown_uri = editor.open_document((tmp_path / "notes.md").as_uri(), CART, "markdown")
    editor.replace_text(markdown_uri, "shop", "store")
    assert editor.list_actions(markdown_uri, "clear") == []


def test_settings_are_reloaded_and_an_invalid_file_is_reported_once(editor, uri, tmp_path):
    settings = tmp_path / ".glossator.toml"
    settings.write_text("visibilty = 'private'\n")
    assert editor.get_marked_text(editor.open_document(uri, CART)) == FINDINGS
    assert editor.run_action(editor.list_actions(uri, "clear")[0]).edit
    [message] = [message for message in editor.messages if str(settings) in message]
    assert "unknown key 'visibilty'" in message
    settings.write_text("visibility = 'private'\n")
    editor.wait_for_diagnostics(uri)
    editor.save_document(uri)
    assert editor.get_marked_text(uri) == [
        ("missing-comment", "total"),
        ("missing-comment", "Cart"),
        *FINDINGS[:3],
    ]
    settings.write_text("exclude = ['my shöp/']\n")
    editor.save_document(uri)
    assert (editor.wait_for_diagnostics(uri), editor.list_actions(uri, "add(")) == ([], [])


def test_missing_model_is_reported_and_actions_are_still_listed(editor, uri, tmp_path):
    (tmp_path / ".glossator.toml").write_text("model = 'voice'\n")
    expected_message = f"Glossator: {tmp_path / 'voice'}: no such model directory"
    assert editor.get_marked_text(editor.open_document(uri, CART)) == FINDINGS
    editor.wait_until(lambda: expected_message in editor.messages)
    [action, _] = editor.list_actions(uri, "clear")
    assert editor.run_action(action).edit is None
    assert editor.messages.count(expected_message) == 2


def test_the_model_option_overrides_the_settings(uri, tmp_path):
    (tmp_path / ".glossator.toml").write_text("model = 'voice'\n")
    with Editor("--model", tmp_path, capabilities=LITERAL_CAPABILITIES) as editor:
        assert editor.list_actions(editor.open_document(uri, CART), "clear") == []
        [message] = editor.messages
        assert "model.json" in message or "model directory" in message
        assert "voice" not in message


def test_a_client_that_cannot_resolve_gets_edits_and_commands(uri, tmp_path):
    (tmp_path / ".glossator.toml").write_text("min-confidence = 0\nonly = 'headers'\n")
    with Editor(capabilities=LITERAL_CAPABILITIES | COMMAND_CAPABILITIES) as editor:
        method_action, file_action = editor.list_actions(editor.open_document(uri, CART), "clear")
        assert re.fullmatch(r"Document method clear \(confidence \d\.\d\d\)", method_action.title)
        assert method_action.edit.changes and isinstance(file_action, types.Command)
        editor.run_action(file_action)
        assert editor.get_marked_text(uri) == FINDINGS[1:3]
        assert editor.messages[-1].startswith("Glossator: Wrote 2 comments with confidence")


def test_a_client_that_only_accepts_literals_gets_edits(uri, tmp_path):
    (tmp_path / ".glossator.toml").write_text("min-confidence = 0\nonly = 'headers'\n")
    with Editor(capabilities=LITERAL_CAPABILITIES) as editor:
        trigger_kind = types.CodeActionTriggerKind.Automatic
        assert (
            editor.list_actions(
                editor.open_document(uri, CART), "package", trigger_kind=trigger_kind
            )
            == []
        )
        editor.run_action(editor.list_actions(uri, "package")[0])
        assert editor.get_marked_text(uri) == FINDINGS[1:3]


def test_stdout_contains_only_the_protocol_and_eof_stops_the_server():
    """Holds even if a library prints, and if a message is not JSON."""
    start = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}
    bodies = (b"{not json", json.dumps(start).encode())
    script = (
        "import os, sys; from glossator.cli.main import main; "
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'pygls' "
        "and os.write(1, b'noise')); main()"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, "lsp"],
        input=b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies),
        capture_output=True,
        check=True,
    )
    assert b"noise" in result.stderr
    assert result.stdout.startswith(b"Content-Length") and b"noise" not in result.stdout
    assert json.loads(result.stdout.rpartition(b"\r\n")[2])["result"]["serverInfo"]["name"]
