"""`check` reports what javadoc 25 reports on references, HTML, tags and hidden members."""

import random
from pathlib import Path

import pytest
from javadoc_warnings import compare_messages, run_check

from glossator.check.rules import check_file
from glossator.java.parsing import parse_java
from glossator.project.settings import Settings


def split_cases(text):
    """Splits `text` at `|`. Within a case, `~` stands for a line break."""
    return [case.strip().replace("~", "\n") for case in text.split("|")]


ELEMENTS = split_cases("""
    p | p | b | i | code | pre | ul | ol | li | li | dl | dt | dd | table | tr | td | caption |
    div | span | a | h2 | h4 | h5 | br | hr | tt | section | T | title
""")
FRAGMENTS = split_cases("""
    text | text | text | a < b | a & b | &amp; | &nbsp | &bogus; | &#65; | &#1; | {x} |
    {@code <b>} | {@literal &} | {@link Object} | {@link Object the <b>root</b>} | <p/> |
    <!-- <b> --> | <br/> | <img src="a.png"> | <img src="a" alt=""> | <p align="left"> |
    <a href="a b">x</a> | <a href="{@docRoot}/a.html#b">x</a> | <a name="n">x</a> | <b~> |
    <table border="2" summary="s"><tr><td>x</table> | <ol><li value=x>a</ol> | {@docRoot} |
    <i id=a id=b>x</i> | {@index term} | {@unknown x} | {@systemProperty a.b} | Map<K, V> |
    ~@since 1 | ~@see Object | ~@todo | ~@see http://a.b | ~@see "A book"
""")
REFERENCES = split_cases("""
    Base | Gone | List | Set | java.util.Set | java.util.Sett | Map.Entry | Map.Entri | p.Base |
    p.Gone | p | java.util | java.base/java.util.List | Base.Nested | Nested | T | int |
    String[] | List<String> | size | #size | #sise | #size() | #size(int) | #put(T) |
    #put(Object) | #put(Number) | #put(Integer) | #put(String) | #put(Gone) | #scale(int) |
    #scale(long factor) | #scale(double) | #scale(Long) | #scale(char) | #join(String...) |
    #join(String[]) | #join(String) | #join(List<String>, int) | #join(List, int) | #Refs() |
    #Refs(int) | Base#Base() | Base#COUNT | #COUNT | #COUNT() | #toString() | #equals(String) |
    #secret | Base#size | scale(long) | List#add(Object) | List#add(String) |
    List#add(int, Object) | List#foo | Map.Entry#getKey | String#String(char[]) |
    String#String(int) | Base.run() | #size(). | null | Base# | Base##anchor label |
    Side#valueOf(String) | Side#LEFT | Side#UP | Side#name() | Base.COUNT
""")
TAG_CASES = split_cases("""
    {@value} | {@value #COUNT} | {@value #LIST} | {@value Integer#SIZE} | {@value %x #COUNT} |
    {@link} | {@code open | {@link Base open | {@docRoot x} | {@ x} | {@inheritDoc} |
    {@summary Late.} | {@snippet :~ a < b~} | {@snippet : a} | {@index} | ~@see | ~@since |
    ~@author | ~@link Base | ~@ x | ~@spec http://a.b | ~@see {@link Base} |
    ~@see <a href="a">b</a> | ~@serial | ~@@escaped | ~@apiNote x | ~@throws Gone x |
    ~@throws IllegalStateException, x | ~@throws {@link Error} x | {@link Base {@link Base}} |
    <code>{@code x}</code> | <i id="once">x</i> <i id="once">y</i>
""")
MARKDOWN_CASES = split_cases("""
    [Base] and [Gone] | [the size][#size()] and [none][#sise()] | `[Gone]` <T> a & b |
    [a link](http://a.b) | {@link Gone} `{@link Gone}` | ~```~@todo [Gone]~``` | ~@todo
""")
BASE = """package p;
/** A base. */
public class Base {
  /** A count. */ public static final int COUNT = 1;
  /** A list. */ public static final Object LIST = null;
  /** Nested. */ public interface Nested {}
  /** Sides. */ public enum Side { /** Left. */ LEFT }
  /** Runs. */ public void run() {}
}
"""
MEMBERS = """
  private int secret;
  private Refs() {}
  /** {@return the size} */ public int size() { return 0; }
  private void put(T item) {}
  private void scale(long factor) {}
  private void join(String... parts) {}
  private void join(List<String> parts, int limit) {}
"""


def generate_html(generator):
    def generate_part():
        name = generator.choice(ELEMENTS)
        parts = (f"<{name}>", f"<{name}>", f"</{name}>", *generator.sample(FRAGMENTS, 2))
        return generator.choice(parts)

    return " ".join(generate_part() for _ in range(generator.randint(1, 7)))


def build_class(name, texts, members="", margin=" * "):
    opener, closer = ("///", "") if margin == "/// " else ("/**", " */")
    methods = "".join(
        f"{opener} Text {text.replace('\n', f'\n{margin}')}\n{closer}\n"
        f"public void m{index}() {{}}\n"
        for index, text in enumerate(texts)
    )
    return (
        "package p;\nimport java.util.List;\nimport java.util.Map;\n/** A.\n@param <T> it */\n"
        f"public class {name}<T extends Number> extends Base {{\n{members}{methods}}}\n"
    )


def test_findings_equal_those_of_javadoc(read_javadoc_messages, tmp_path):
    generator = random.Random(1)
    links = [f"{{@link {reference}}}" for reference in REFERENCES]
    sources = {
        "Base": BASE,
        "Refs": build_class("Refs", links + [f"\n@see {item}" for item in REFERENCES], MEMBERS),
        "Tags": build_class("Tags", TAG_CASES),
        "Markdown": build_class("Markdown", MARKDOWN_CASES, "private void size() {}\n", "/// "),
        "Html": build_class("Html", [generate_html(generator) for _ in range(250)]),
    }
    (tmp_path / "p").mkdir()
    for name, source in sources.items():
        (tmp_path / "p" / f"{name}.java").write_text(source)
    expected, (findings, _) = read_javadoc_messages(tmp_path), run_check(tmp_path)
    assert len(expected) > 700
    differences = [
        (outcome, item.text, Path(item.path).read_text().split("\n")[item.line - 1])
        for outcome, item in compare_messages(expected, findings)
        if outcome != "both"
    ]
    assert differences == []


def test_hidden_members_that_javadoc_shows_are_checked():
    output = "\n".join(item.text for item in run_check(Path(__file__).parent / "project")[0])
    for expected in (
        "field Cart.items has no Javadoc for the serialized form page",
        "method Cart.readObject has no Javadoc for the serialized form page",
        "field Container.capacity has no Javadoc",
        "package shop has no Javadoc",
    ):
        assert expected in output
    for name in ("Cart.label", "Cart.serialVersionUID", "Cart.validate", "Cart.run", "resize"):
        assert f"{name} " not in output


@pytest.mark.parametrize(
    ("build_file", "content"),
    [
        ("pom.xml", "<tags><tag>\n  <name>apiNote</name></tag></tags>"),
        ("build.gradle", "javadoc { options.tags = ['apiNote:a:API Note:'] }"),
        (".glossator.toml", "custom-tags = ['apiNote']"),
    ],
)
def test_registered_tag_is_known(build_file, content, tmp_path):
    (tmp_path / build_file).write_text(content)
    (tmp_path / "A.java").write_text("/** A.\n@apiNote x\n@implNote y */ public interface A {}")
    assert [item.text for item in run_check(tmp_path)[0]] == [
        "type A has the unknown tag @implNote"
    ]


def test_reference_that_a_library_can_resolve_is_not_reported(tmp_path):
    (tmp_path / "A.java").write_text(
        "import org.lib.Widget;\nimport org.other.*;\n"
        "/** {@link Widget#any()}, {@link Other}, {@link org.lib.Gadget}, {@link #inherited}. */\n"
        "public interface A extends Widget {}"
    )
    assert run_check(tmp_path)[0] == []


@pytest.mark.parametrize(
    "text", ["<b>", "<a href='", "{@link A ", "<!--", "{@link #a(", "<p>", "&"]
)
def test_repeated_open_construct_is_reported(text):
    source = f"/** A {text * 5_000} */ public interface A {{}}"
    assert check_file(parse_java(source.encode()), Settings(select=("malformed-*",))).findings


def test_type_that_is_generated_or_written_in_kotlin_is_not_reported(tmp_path):
    for package in ("mixed", "plain"):
        (tmp_path / "java" / package).mkdir(parents=True)
        (tmp_path / "java" / package / "A.java").write_text(
            f"package {package};\n/** {{@link Built}} {{@link Other}} */\n"
            "public interface A { /** It. */ Built VALUE = null; }"
        )
    (tmp_path / "kotlin" / "mixed").mkdir(parents=True)
    [finding] = run_check(tmp_path / "java")[0]
    assert ("plain" in Path(finding.path).parts, "Other is not found" in finding.text) == (
        True,
        True,
    )
