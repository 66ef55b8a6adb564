"""`check --fix` and `--diff`: the repairs of tags, the safety check, and the written bytes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from repositories import commit_files

from glossator.analysis.type_resolver import TypeResolver
from glossator.check.findings import Repair
from glossator.check.repairing import repair_source
from glossator.check.rules import check_file
from glossator.edit.insertions import Replacement, apply_insertions
from glossator.edit.repair_verification import verify_repairs
from glossator.errors import SourceError
from glossator.java.parsing import parse_java
from glossator.project.source_file import DecodedSource

HEADER = "import java.io.*;\nimport java.sql.*;\n/** A cart. */\npublic class Cart {\n"


def build_source(tags, code):
    """`tags` are separated by `|`."""
    lines = "".join(f"   * {tag}".rstrip() + "\n" for tag in tags.split("|")) if tags else ""
    return f"{HEADER}  /**\n   * Text.\n{'   *\n' * bool(tags)}{lines}   */\n  public {code}\n}}\n"


def repair_text(text, old_text=None, propose_repair=None):
    source = DecodedSource.decode(text.encode())
    old_resolver = old_text and TypeResolver(parse_java(old_text.encode()))
    report = check_file(
        parse_java(source.data), old_resolver=old_resolver, propose_repair=propose_repair
    )
    repair = repair_source(source, report, lambda file: check_file(file, old_resolver=old_resolver))
    return apply_insertions(
        source.raw, [fix.splice for fix in repair.fixes] if repair else []
    ).decode()


@pytest.mark.parametrize(
    ("tags", "code", "expected"),
    [
        ("@param amount how many", "void f(int count) {}", "@param count how many"),
        ("@param a A|@param b B", "void f(int p, int q) {}", "@param p A|@param q B"),
        ("@param a A|@param old B", "void f(int a, int b) {}", "@param a A|@param b B"),
        ("@param loc the location", "void f(Location target) {}", "@param target the location"),
        ("@param The limit", "void f(int count) {}", "@param count The limit"),
        ("@param nmae A", "void f(int id, int nmaes) {}", "@param nmaes A"),
        ("@param T the type", "<T> void f(T t) {}", "@param <T> the type"),
        ("@param < T > the type", "<T> void f(T t) {}", "@param <T> the type"),
        ("@param <E> the type", "<T> void f() {}", "@param <T> the type"),
        ("@param old A", "record R(int x) {}", "@param x A"),
        (
            "@param b B|    more|@param a A",
            "void f(int a, int b) {}",
            "@param a A|@param b B|    more",
        ),
        ("@param a A|@param gone B|    more", "void f(int a) {}", "@param a A"),
        ("@param gone B|@param a A", "void f(int a) {}", "@param a A"),
        ("@param gone A|@param lost B|@return C", "void f() {}", ""),
        (
            "@param y Y|@param gone G|@param xPos X",
            "void f(int xPosition, int y) {}",
            "@param xPosition X|@param y Y",
        ),
        ("@throws IOException on failure|@since 2", "void f() {}", "@since 2"),
        (
            "@exception IOException on failure",
            "void f() throws SQLException {}",
            "@exception SQLException on failure",
        ),
        (
            "@throws IOException on an I/O error",
            "void f() { try { g(); } catch (IOException e) { throw new IOError(e); } }",
            "@throws IOError on an I/O error",
        ),
    ],
)
def test_certain_repairs(tags, code, expected):
    assert repair_text(build_source(tags, code)) == build_source(expected, code)


@pytest.mark.parametrize(
    ("tags", "code"),
    [
        ("@param point A", "void f(int x, int y) {}"),
        ("@param <K, V> the types", "<K> void f(K key) {}"),
        ("@param x A|@param y B", "void f(Object point) {}"),
        ("@param path the full path", "void f(Location target) {}"),
        ("@param depth bits per pixel", "void f(int format) { int depth = g(format); }"),
        ("@param lengthMillis the length", "void f(long lengthUs) {}"),
        ("@param columnName the name", "void f(int columnIndex) {}"),
        ("@param name the name", "void f(String... names) {}"),
        ("@param Number of rows", "void f(int count) {}"),
        ("@param a A|@return B", "void inserted(int b) {}\n  public int f(int a) { return a; }"),
        ("@param size A|@param b B", "void f(int limit, int b, int maxSize) {}"),
        ("@param host A|@param port B", "void f(HostSpec hostSpec) {}"),
        ("@param parser an OptionParser", "void f(OptionSet options) {}"),
        ("@param connectTimeout A", "void f(Connection connection, Duration limit) {}"),
        ("@param min the lowest", "void f(int max) {}"),
        ("@param timeout in seconds", "void f(long timeoutMillis) {}"),
        ("@param size the size", "int size() { return 0; }"),
        ("@param name an argument of the constructor", "class Item {}"),
        ("@param a A|@param gone B||A remark about the method.", "void f(int a) {}"),
        ("@param b B|@param a A|<p>A remark about the method.", "void f(int a, int b) {}"),
        ("@param a A|@param <T> B", "<T> void f(T a) {}"),
        ("@throws IOException on an I/O error", "void f() throws SQLException {}"),
        ("@throws IOException on failure", "void f() { throw new IllegalStateException(); }"),
        ("@throws IOException on failure", "@SneakyThrows void f() { g(); }"),
    ],
)
def test_uncertain_repairs_change_nothing(tags, code):
    source = build_source(tags, code)
    assert repair_text(source) == source


@pytest.mark.parametrize(
    ("old_code", "code", "expected"),
    [
        ("void f(int a) { g(a); }", "void f(int b) { g(b); }", "@param b A"),
        ("void f(int a) { g(a); }", "void f(File b) { g(b); }", "@param a A"),
        ("void f(int a) { g(a - 1); }", "void f(int b) { g(1 + b); }", "@param a A"),
        ("void f(int a, int b) {}", "void f(int b) {}", ""),
        ("void f(int b) {}", "void f(int b) { g(); }", "@param a A"),
    ],
)
def test_old_version_tells_a_rename_from_a_replacement(old_code, code, expected):
    old_source, source = (build_source("@param a A", text) for text in (old_code, code))
    assert repair_text(source, old_source) == build_source(expected, code)


@pytest.mark.parametrize(
    ("doc", "expected"),
    [
        ("/** Text.\n   * @param gone A */", "/** Text. */"),
        ("/** @param gone A\n   * @since 2 */", "/** @since 2 */"),
        ("/** @param gone A */", "/** @param gone A */"),
        ("/// Text.\n  ///\n  /// @param gone A\n  ///     more", "/// Text."),
        ("/// @param gone A\n  /// @deprecated B", "/// @deprecated B"),
    ],
)
def test_removal_in_each_layout(doc, expected):
    source = f"{HEADER}  {doc}\n  public void f() {{}}\n}}"
    assert repair_text(source) == source.replace(doc, expected)


@given(
    st.lists(st.sampled_from("abcxy"), unique=True), st.lists(st.sampled_from("abcd"), unique=True)
)
def test_repairs_keep_the_text_of_valid_tags_and_reach_a_fixed_point(written, declared):
    tags = "|".join(f"@param {name} text of {name}" for name in written)
    result = repair_text(
        build_source(tags, f"void f({', '.join(f'int {n}' for n in declared)}) {{}}")
    )
    assert all(f"@param {name} text of {name}\n" in result for name in {*written} & {*declared})
    names = re.findall(r"@param (\w)", result)
    assert len(names) == len(set(names))
    assert not {*names} <= {*declared} or names == [name for name in declared if name in names]
    assert repair_text(result) == result


def test_proposed_repair_is_applied_only_where_the_rules_have_none():
    def propose_repair(context, violation):
        start, end = violation.span or (0, 0)
        return violation.span and Repair("Replace", (Replacement(start, b"@param max", end),))

    code = "void f(int max, int count) {}"
    source = build_source("@param min A|@param amount B", code)
    assert repair_text(source, None, propose_repair) == build_source(
        "@param max A|@param count B", code
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Text.", "*/ int x; /*"),
        ("Text.", "C:\\users"),
        ("Text.", "@deprecated"),
        ("@deprecated", "deprecated"),
        ("note", "note\nint y;"),
        ("note\n", "note"),
        ("// literal", "// changed"),
    ],
)
def test_safety_check_rejects_a_change_that_javac_sees(old, new):
    text = '/** Text. */ class A { // note\n/** @deprecated */ String s = "// literal"; }'
    source, start = DecodedSource.decode(text.encode()), text.index(old)
    with pytest.raises(SourceError, match="safety check"):
        verify_repairs(source, [Replacement(start, new.encode(), start + len(old))])


def test_fix_and_diff_agree_in_every_encoding(run, tmp_path, git_apply):
    code = "void f(int a, int count) {} // 表"
    before = build_source("@param gone é|@param a 表|@param amount B", code)
    after = build_source("@param a 表|@param count B", code)
    variants = {
        "utf-8": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        "utf-16": lambda text: text.encode("utf-16"),
        "shift_jis": lambda text: text.replace("é", "e").encode("shift_jis"),
        "latin-1": lambda text: text.replace("表", "ü").replace("\n", "\r").encode("latin-1"),
        "UTF8": lambda text: text.replace("表", "ü").encode("latin-1"),
    }
    for directory in ("fixed", "patched"):
        for index, (encoding, encode) in enumerate(variants.items()):
            (tmp_path / directory / str(index)).mkdir(parents=True)
            (tmp_path / directory / f"{index}/.glossator.toml").write_text(f'encoding="{encoding}"')
            (tmp_path / directory / f"{index}/Cart.java").write_bytes(encode(before))
    preview = run("check", ".", "--diff", "--select", "stale-tag", cwd=tmp_path / "patched")
    assert (preview.returncode, b"--fix repairs 10" in preview.stderr) == (1, True)
    git_apply(preview.stdout, tmp_path / "patched")
    result = run("check", ".", "--fix", "--select", "stale-tag", cwd=tmp_path / "fixed")
    assert b"0/Cart.java:10: fixed: Change @param amount to count [stale-tag]" in result.stderr
    assert (result.returncode, b"fixed 10; 0 findings" in result.stderr) == (0, True)
    for directory in ("fixed", "patched"):
        for index, encode in enumerate(variants.values()):
            assert (tmp_path / directory / f"{index}/Cart.java").read_bytes() == encode(after)


@pytest.mark.parametrize("is_committed", [False, True])
def test_previous_version_decides_a_repair_without_since(run, tmp_path, is_committed):
    doc = "  /** Text.\n   * @param a A */\n"
    old_source = f"{HEADER}{doc}  public void f(File a) {{}}\n{doc}  public void g(File a) {{}}\n}}"
    commit_files(tmp_path, {"Cart.java": old_source})
    source = old_source.replace("f(File a", "f(File b").replace("g(File a", "g(int b")
    (tmp_path / "Cart.java").write_text(source)
    if is_committed:
        commit_files(tmp_path, {})
    run("check", ".", "--fix", cwd=tmp_path)
    assert (tmp_path / "Cart.java").read_text() == source.replace("@param a", "@param b", 1)


def test_file_that_cannot_be_written_keeps_its_findings(run, tmp_path):
    source = build_source("@param gone A", "void f() {}")
    (tmp_path / "Cart.java").write_text(source)
    (tmp_path / "Cart.java").chmod(0o444)
    result = run("check", ".", "--fix", cwd=tmp_path)
    assert (result.returncode, b"[stale-tag]" in result.stdout) == (2, True)
    assert b"Cart.java: not modified: it is read-only" in result.stderr
    assert (tmp_path / "Cart.java").read_text() == source
