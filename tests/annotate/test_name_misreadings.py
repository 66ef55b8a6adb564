"""Names whose words would give a false or garbled text."""

import pytest

from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.content import ContentCache
from glossator.backends.fallback import build_fallback_tag_text
from glossator.generation.misdescriptions import is_misdescription
from glossator.java.declarations import find_declarations
from glossator.java.excerpts import Excerpt
from glossator.java.parsing import parse_java
from glossator.java.sites import Kind, Tag
from glossator.rules.name_summaries import describe_command


def build_content(member):
    source = f"import java.util.*; public abstract class Tank {{ int level;\n{member} }}"
    file = parse_java(source.encode())
    return ContentCache(TypeResolver(file)).get_content(list(find_declarations(file))[-1])


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("double readLeVolume(Gauge gauge);", None),
        ("Tank parseTankStrict(String text);", None),
        ("boolean isHeatSensitive();", None),
        ("String toString(Object item);", None),
        ("String toString(int radix);", "returns this `Tank` as a `String`"),
        ("void notifyOverflow(Overflow overflow);", None),
        ("void notifyListeners();", "notifies the listeners"),
        ("Tank times(int factor) { return new Tank(level * factor); }", None),
        ("Tank times(int n) { return new Tank(n * 2); }", "creates a new `Tank` from `n`"),
        (
            "Set<Pump> pumps; public Set<Pump> getFilledBy() {"
            " return Collections.unmodifiableSet(new HashSet<>(pumps)); }",
            None,
        ),
    ],
)
def test_summary_is_omitted_if_the_name_would_be_misread(member, expected):
    assert build_content(member).summary == expected


@pytest.mark.parametrize(
    ("field", "expected"), [("", None), ("boolean autoFill;", "sets the `autoFill` property")]
)
def test_concrete_setter_names_a_property_only_if_the_field_exists(field, expected):
    content = build_content(f"{field} void setAutoFill(boolean on) {{ start(on); }}")
    assert describe_command(content.site) == expected


@pytest.mark.parametrize(
    ("member", "tag", "expected"),
    [
        ("void f(int vol);", ("param", "vol"), "the `vol` value"),
        ("void f(int row);", ("param", "row"), "the row"),
        ("void f(double level01);", ("param", "level01"), "the `level01` value"),
        ("void f(Mode reFillMode);", ("param", "reFillMode"), "the `reFillMode` argument"),
        ("void notifyOverflow(Overflow overflow);", ("param", "overflow"), "the overflow"),
        ("Set<Pump> getFilledBy();", ("return",), "the resulting `Set`"),
        ("long getRunningSince();", ("return",), "the result"),
        ("Settings parseURL(String url);", ("return",), "the resulting `Settings`"),
        ("URL parseURL(String url);", ("return",), "the URL"),
        ("int parsePort(String text);", ("return",), "the port"),
        ("void writeBytes(byte[] bytes) { bytes[0] = 1; }", ("param", "bytes"), "the bytes"),
        ("void writeBytes(byte[] bytes);", ("param", "bytes"), "the bytes to write"),
        (
            "int f(int divisor) { return level / divisor; }",
            ("param", "divisor"),
            "the divisor of `level`",
        ),
    ],
)
def test_tag_text_does_not_misread_a_name(member, tag, expected):
    content, tag = build_content(member), Tag(*tag)
    tags = [(tag, build_fallback_tag_text(tag, content.excerpt))]
    assert content.compose_tags(tags, [], "") == [(tag, expected)]


@pytest.mark.parametrize(
    ("name", "parameters", "invalid_text", "valid_text"),
    [
        ("testLast_Empty", "", "tests the last empty Tank", "tests the last pump of an empty Tank"),
        ("getRate", "int i", "gets the rate of the tank", "gets the rate of the pump"),
        ("getRate", "String key", "gets the rate of this tank", "gets the rate of the given key"),
    ],
)
def test_model_text_that_misreads_a_name_is_rejected(name, parameters, invalid_text, valid_text):
    excerpt = Excerpt(Kind.METHOD, name, "Tank", f"int {name}({parameters});")
    assert is_misdescription(invalid_text, excerpt, None)
    assert not is_misdescription(valid_text, excerpt, None)
