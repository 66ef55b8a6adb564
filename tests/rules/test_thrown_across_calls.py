"""`@throws` through the methods of other files, library checks and required state."""

import pytest

from glossator.analysis.project_index import ProjectIndex
from glossator.analysis.type_resolver import TypeResolver
from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.body import Body
from glossator.rules.guards import find_throw_conditions

SOURCES = {
    "lib/Leak.java": "package lib; public class Leak extends IllegalStateException {}",
    "lib/Fault.java": "package lib; public class Fault extends RuntimeException {}",
    "lib/Check.java": """package lib; public class Check {
        private static final int LIMIT = 9;
        public static final int MAX = 9000;
        public static int digit(int n) { if (n < 0 || n > LIMIT) throw new Leak(); return n; }
        public static void size(long n) { if (n > MAX) throw new Fault(); }
        public static void port(int n) { if (n > 0xFFFF) throw fault(); }
        public static void secret(int n) { if (n == 0) throw new Hidden(); }
        public static void even(int n) { if (n < 0) throw new Leak(); odd(n); }
        static void odd(int n) { if (n > 5) even(n - 1); }
        public static Leak fault() { return new Leak(); }
    } class Hidden extends RuntimeException {}""",
    "lib/Base.java": """package lib; public class Base {
        private boolean closed; private int next;
        public int getNext() { return next++; }
        public void close() { if (!closed) closed = true; }
        public final void checkOpen() { if (closed) throw new Leak(); }
        public void hook(int n) { if (n < 0) throw new Leak(); }
    }""",
    "lib/Lenient.java": "package lib; class Lenient extends Base { public void hook(int n) {} }",
}
IMPORTS = """package app; import java.util.*; import lib.Base; import lib.Check; import lib.Leak;
    import org.springframework.util.Assert; import org.apache.commons.lang3.Validate;
    import com.google.common.base.*; import lombok.NonNull;"""


@pytest.fixture(scope="module")
def list_throws(tmp_path_factory):
    directory, index = tmp_path_factory.mktemp("project"), ProjectIndex()
    for name, source in SOURCES.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(source)

    def list_throws(statements, members="", parameters="int a, String s, Base other"):
        imports = IMPORTS if "@NonNull" in parameters else IMPORTS.rpartition("import")[0]
        code = f"public void run({parameters}) {{ {statements} }} {members}"
        file = parse_java(f"{imports} public class Tank extends Base {{ {code} }}".encode())
        _, site, *_ = find_declarations(file)
        body = Body(site, TypeResolver(file, directory / "app/Tank.java", index=index))
        texts = (f"{name} {text}" for name, text in find_throw_conditions(body).items())
        return "; ".join(texts).replace("`", "").replace("Exception", "")

    return list_throws


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("Check.digit(a);", "Leak if a is negative or greater than 9"),
        ("Check.size(Check.digit(3));", ""),
        ("Check.size(a);", "lib.Fault if a is greater than Check.MAX"),
        ("Check.port(s.length());", "Leak if the length of s is greater than 0xFFFF"),
        ("Check.even(a);", "Leak if a is negative, among other cases"),
        ("if (s == null) throw Check.fault();", "Leak if s is null"),
        ("Check.secret(a);", ""),
        ("if (s != null) return; if (a > 0 && !s.isEmpty()) throw new Leak();", ""),
        ("if (other.getNext() < 0) throw new Leak();", ""),
        ("hook(a);", ""),
        ("super.hook(a);", "Leak if a is negative"),
        ("try { Check.digit(a); } catch (IllegalStateException e) { }", ""),
        ("Library.verify(a); Check.digit(a);", ""),
        ("log.debug(s, a); Check.size(a);", "lib.Fault if a is greater than Check.MAX"),
        ("checkOpen();", "Leak if called after #close()"),
        ("close(); checkOpen();", ""),
        ("other.checkOpen();", "Leak if other is closed"),
        ("Assert.hasText(s);", "IllegalArgument if s is null or blank"),
        ("Validate.notEmpty(s);", "NullPointer if s is null; IllegalArgument if s is empty"),
        ("Objects.checkIndex(a, 4);", "IndexOutOfBounds if a is negative or at least 4"),
        (
            "Preconditions.checkState(!Strings.isNullOrEmpty(s));",
            "IllegalState if s is null or empty",
        ),
        ("if (s.trim().isEmpty()) throw new Leak();", "Leak if s is blank"),
        ("if (getName() == null) return; if (getName() == null) throw new Leak();", ""),
    ],
)
def test_condition_is_stated_in_the_terms_of_the_caller(list_throws, statements, expected):
    assert list_throws(statements) == expected


def test_check_of_a_field_that_is_passed_on_is_no_contract(list_throws):
    assert list_throws("Check.digit(level);", "public int level;") == ""


def test_flag_that_makes_no_difference_is_omitted(list_throws):
    statements = "if (isUp) Check.size(a); else Check.size(a);"
    expected = "lib.Fault if a is greater than Check.MAX"
    assert list_throws(statements, parameters="int a, boolean isUp") == expected


@pytest.mark.parametrize(("bound", "expected"), [("0xFFFFL", "0xFFFF"), ("4711", None)])
def test_private_bound_is_named_only_if_it_is_a_mask(list_throws, bound, expected):
    text = list_throws("if (a > TOP) throw new Leak();", f"private final long TOP = {bound};")
    assert text == (f"Leak if a is greater than {expected}" if expected else "")


def test_lombok_checks_an_annotated_parameter(list_throws):
    assert list_throws("", parameters="@NonNull String s") == "NullPointer if s is null"


START, STOP = "public void start() { on = true; }", "public void stop() { on = false; }"


@pytest.mark.parametrize(
    ("test", "members", "expected"),
    [
        ("!on", START, "called before #start()"),
        ("!on", START + STOP, "called before #start() or after #stop()"),
        ("on", START, "called after #start()"),
        ("on", START + STOP, "called between #start() and #stop()"),
        (
            "!on",
            "public void start() { go(); } private void go() { on = true; }",
            "called before #start()",
        ),
        ("!on", START + "public Tank() { start(); }", "the on flag is false"),
        ("!on", START + "void resume() { on = true; }", "the on flag is false"),
        ("on", "public void start(int n) { if (n > 0) on = true; }", "the on flag is true"),
        ("on", "public void set(boolean value) { on = value; }", "the on flag is true"),
        ("pump == null", "public void connect() { pump = open(); }", "called before #connect()"),
    ],
)
def test_required_state_names_the_methods_that_change_it(list_throws, test, members, expected):
    fields = "private boolean on; private Object pump;"
    assert list_throws(f"if ({test}) throw new Leak();", fields + members) == f"Leak if {expected}"


def test_method_that_sets_its_own_flag_can_be_called_once(list_throws):
    statements = "if (on) throw new Leak(); on = true;"
    assert list_throws(statements, "private boolean on;") == "Leak if called more than once"
