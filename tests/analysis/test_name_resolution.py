"""Types, members and calls, resolved across the files of a project."""

import shutil

import pytest
from call_targets import compare_targets, run_javac
from project_files import find_site, open_resolver, write_project

from glossator.analysis.project_index import ProjectIndex
from glossator.analysis.type_names import TypeOrigin
from glossator.java.comments import get_doc_comment_text

SOURCES = {
    "a/Base.java": """package a;
        public abstract class Base<T> {
            /** The level. */ protected int level, limit = 3;
            private int secret;
            protected Base(int level) {}
            protected Base(String name) {}
            public abstract void put(T item);
            @Deprecated public String describe() { return ""; }
            public static class Nested { public Nested next() { return this; } }
        }""",
    "a/Util.java": """package a;
        public class Util {
            public Util(int first, int... others) {}
            private Util(int only) {}
            public static void take(int asInt) {}
            public static void take(long asLong) {}
            public static void take(Object asObject) {}
            public static void take(CharSequence asText) {}
            public static void take(int[] asArray) {}
            public static void take(Base<?> asBase) {}
            public static void take(String first, Object... others) {}
            public static void run() {}
        }""",
    "a/Point.java": "package a; public record Point(int x, Color color) {}",
    "a/Color.java": "package a; public enum Color { RED, GREEN; public void paint() {} }",
    "b/Tank.java": """package b;
        import a.*;
        import java.util.*;
        import static a.Util.take;
        public class Tank extends Base<String> {
            Nested nested;
            Tank(int n) { super(n); }
            Tank() { this(1); }
            public void put(String text) {}
            void run() {}
            <E> void use(Point point, Integer boxed, char letter, Base.Nested[] all, Object any) {
                take(1); take(1L); take(letter); take(boxed); take("a"); take("a", 1, 2);
                take(new int[0]); take(this); take(all); take(level + 1L); take("a" + level);
                take(all.length); take(point.x()); take(describe()); take(limit << 1L);
                put("a"); super.describe(); Util.run(); a.Util.run(); run(); new Util(1);
                point.color().paint(); Color.RED.paint(); Color.valueOf("RED").paint();
                nested.next().next(); this.nested.next(); all[0].next(); ((Tank) any).run();
                var copy = new Point(1, null); copy.x();
                for (Color nested : Color.values()) nested.paint();
                if (any instanceof Color color) color.paint();
                new Thread() { void go() { run(); put("b"); } };
                List.of(1).forEach(nested -> nested.toString());
            }
            class Items extends ArrayList<String> {
                void add(Color color) { add("a"); add(color); }
            }
        }""",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    write_project(directory, SOURCES)
    return directory


@pytest.mark.skipif(not shutil.which("javac"), reason="javac is not installed")
def test_calls_resolve_to_the_targets_of_javac(project):
    calls = list(compare_targets(run_javac(project)))
    assert sum(expected is not None for _, expected, _ in calls) > 40
    assert [call for call in calls if call[1] != call[2]] == []


@pytest.mark.parametrize(
    ("name", "origin", "qualified_name"),
    [
        ("Nested", TypeOrigin.PROJECT, "a.Base.Nested"),
        ("a.Color", TypeOrigin.PROJECT, "a.Color"),
        ("Map.Entry", TypeOrigin.JDK, "java.util.Map.Entry"),
        ("HashMap.Entry", TypeOrigin.JDK, "java.util.Map.Entry"),
        ("String", TypeOrigin.JDK, "java.lang.String"),
        ("E", TypeOrigin.TYPE_VARIABLE, "E"),
        ("int", TypeOrigin.PRIMITIVE, "int"),
        ("org.library.Thing", TypeOrigin.UNKNOWN, "org.library.Thing"),
        ("Absent", TypeOrigin.MISSING, "Absent"),
        ("Base.Absent", TypeOrigin.MISSING, "Base.Absent"),
        ("java.util.Absent", TypeOrigin.MISSING, "java.util.Absent"),
    ],
)
def test_type_names(project, name, origin, qualified_name):
    resolver = open_resolver(project / "b/Tank.java")
    assert resolver.resolve_type(name, find_site(resolver, "use"))[:2] == (origin, qualified_name)


@pytest.mark.parametrize(
    "source",
    [
        "import org.library.*; class A {}",
        "import org.library.Absent; class A {}",
        "import module org.library; class A {}",
        "class A extends org.library.Base {}",
        "import lombok.Builder; class A {}",
    ],
)
def test_name_that_a_library_can_declare_is_not_missing(tmp_path, source):
    write_project(tmp_path, {"A.java": source})
    resolver = open_resolver(tmp_path / "A.java")
    assert resolver.resolve_type("Absent", find_site(resolver, "A")).origin is TypeOrigin.UNKNOWN


def test_members_include_inherited_and_implicit_ones(project):
    resolver = open_resolver(project / "b/Tank.java")

    def list_names(type_name):
        members = resolver.types.list_members(resolver.resolve_type(type_name).outline)
        return " ".join(member.name for member in members)

    assert list_names("Point") == "x color Point x color"
    assert list_names("Color") == "RED GREEN Color paint values valueOf"
    assert list_names("Tank") == "nested Tank Tank put run use level limit describe"
    tank = resolver.resolve_type("Tank").outline
    [method] = resolver.types.list_members(tank, "describe")
    assert (method.annotations, method.type.name) == ({"Deprecated"}, "String")
    assert resolver.types.has_member(tank, "hashCode") is True
    assert resolver.types.has_member(tank, "absent") is False


def test_declaration_is_found_after_its_file_is_edited(tmp_path):
    write_project(tmp_path, SOURCES)
    resolver = open_resolver(tmp_path / "b/Tank.java", index := ProjectIndex())
    [level] = resolver.types.list_members(resolver.resolve_type("Tank").outline, "level")
    (tmp_path / "a/Base.java").write_text("// A new first line.\n" + SOURCES["a/Base.java"])
    index.parse_file.cache_clear()
    site, _ = resolver.find_declaration(level)
    assert (site.line, get_doc_comment_text(site)) == (4, "/** The level. */")
