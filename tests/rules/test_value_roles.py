"""Notes on what uses an argument, and on what yields a result."""

import pytest

from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.body import Body
from glossator.rules.declared_exceptions import describe_io_failure
from glossator.rules.value_roles import describe_parameter_role, describe_result_source

MEMBERS = """
    public static final int LOW = 1, HIGH = 2;
    private int flowRate, level;
    public abstract int drain(int litres);
    public abstract void open() throws IOException;
    private void checkBounds(int n) { go(); }
    public void raise() { level = measure(); }
"""


def parse_body(member, superclass="Object"):
    source = f"public abstract class Tank extends {superclass} {{ public {member} {MEMBERS} }}"
    _, site, *_ = find_declarations(parse_java(source.encode()))
    return Body(site)


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("void f(int p) { flowRate = p; }", "stored as the flow rate"),
        ("void f(int p) { drain(p); }", "passed to `#drain` (as `litres`)"),
        ("void f(int p) { checkBounds(p); }", "used to check the bounds"),
        ("void f(int p) { go(Math.pow(2, p)); }", "used as an exponent"),
        ("void f(int p) { if (p > HIGH) go(); }", "compared with `HIGH`"),
        ("void f(int p) { go(HIGH / p); }", "the divisor of `HIGH`"),
        ("void f(Pump p) { go(p.getRate(), p.isOn()); }", "accessed through `getRate` and `isOn`"),
        ('void f(int p) { throw new Leak("at " + p); }', "included in the message of an exception"),
        ("void f(int p) { p = 2; drain(p); }", None),
        ("void f(int p) { drain(other.p); }", None),
        ("void f(int p) { drain(p); go(-p, p + 1, p << 2); }", None),
        ("void f(int p) { log.debug(p); }", None),
    ],
)
def test_parameter_role_is_its_main_use(member, expected):
    assert describe_parameter_role(parse_body(member), "p") == expected


def test_parameter_role_repeats_no_stated_call():
    body = parse_body("void f(int litres) { drain(litres); }")
    assert describe_parameter_role(body, "litres") == "passed to `#drain`"
    assert describe_parameter_role(body, "litres", "equivalent to `#drain`") is None


def test_argument_of_an_exception_is_its_message():
    body = parse_body("Tank(String p) { super(p); }", "RuntimeException")
    assert describe_parameter_role(body, "p") == "available from `getMessage()`"


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("boolean f() { go(); return true; }", "always true"),
        ("boolean f() { if (go()) return false; return true; }", None),
        ("int f() { if (go()) return LOW; return HIGH; }", "either `LOW` or `HIGH`"),
        ("int f() { go(); return drain(3); }", "as returned by `#drain`"),
        ("int f(int a) { go(); return a * HIGH; }", "computed as `a` times `HIGH`"),
        ("int f() { return level; }", "set by `#raise()`"),
        ("Pump f() { Pump pump = create(); pump.start(); return pump; }", None),
    ],
)
def test_result_source_holds_for_every_return(member, expected):
    assert describe_result_source(parse_body(member)) == expected


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("void f(InputStream in) { in.read(); }", "while reading from `in`"),
        ("void f(Writer out) { out.flush(); }", "while writing to `out`"),
        ("void f() { open(); }", "in `#open()`"),
        ("void f(Reader in, Writer out) { out.write(in.read()); }", None),
    ],
)
def test_io_failure_names_a_stream_or_a_callee(member, expected):
    text = describe_io_failure(parse_body(member))
    assert text == (expected and f"if an I/O error occurs, such as {expected}")
