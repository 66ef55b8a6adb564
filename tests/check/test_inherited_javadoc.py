"""Overrides keep their inherited Javadoc, and exceptions resolve through the project's types."""

import json
import pickle
import random
import subprocess

import pytest
from doclint import get_javac_version, run_check, run_doclint

from glossator.analysis.project_index import ProjectIndex
from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.site_selection import find_undocumented_sites
from glossator.check.rules import check_file
from glossator.java.exceptions import JDK_EXCEPTIONS
from glossator.java.parsing import parse_java
from glossator.project.settings import Settings

requires_javac = pytest.mark.skipif(not get_javac_version(), reason="needs a JDK")
#: A line that ends with this declares a method that overrides no other.
NEW = "// new"
MAIN, TEST, OTHER = "core/src/main/java", "core/src/test/java", "plugins/io/src/main/java"
PROJECT = {
    f"{MAIN}/shop/api/Store.java": """package shop.api;
        public interface Store<K, V extends Number> {
            V get(K key); // new
            void putAll(K[] keys, V... values); // new
            <T extends K> void pin(T key); // new
            void since(java.util.Date date); // new
            static void create() {} // new
            String toString();
            interface Copyable {
                Object clone(); // new
            }
            interface Listener {
                void changed(int count); // new
            }
        }""",
    f"{MAIN}/shop/api/Base.java": """package shop.api;
        public abstract class Base<E> implements Store<E, Integer> {
            protected void open() {} // new
            void reset() {} // new
            private void hide() {} // new
            public static void load() {} // new
            public String toString() { return ""; }
            public boolean equals(Base<E> other) { return true; } // new
            public abstract class Cursor {
                public abstract void seek(E element); // new
            }
        }
        interface Secondary {
            void help(); // new
        }""",
    f"{MAIN}/shop/api/Helper.java": """package shop.api;
        public class Helper implements Secondary {
            public void help() {}
            public boolean equals(java.lang.Object other) { return true; }
            public int hashCode() { return 1; }
            public int hashCode(int seed) { return 1; } // new
            protected Helper clone() { return this; }
        }""",
    f"{MAIN}/shop/disk/Disk.java": """package shop.disk;
        import java.sql.Date;
        import shop.api.*;
        public abstract class Disk extends Base<String> {
            public Integer get(final String key) { return 1; }
            public Integer get(int key) { return 1; } // new
            public void putAll(String keys[], Integer[] values) {}
            public <U extends String> void pin(U key) {}
            public void since(Date date) {} // new
            public void since(java.util.Date date) {}
            public void create() {} // new
            public void open() {}
            public void reset() {} // new
            public void hide() {} // new
            public static void load() {} // new
            public class Watcher implements Listener {
                public void changed(int count) {}
                public void changed(long count) {} // new
            }
            public class DiskCursor extends Cursor {
                public void seek(String element) {}
            }
        }""",
    f"{TEST}/shop/api/Fake.java": """package shop.api;
        public abstract class Fake extends Base {
            public Integer get(Object key) { return 1; }
            public void reset() {}
        }""",
    f"{OTHER}/io/Remote.java": """package io;
        import static shop.api.Store.Listener;
        public abstract class Remote extends shop.disk.Disk implements Listener {
            public void open() {}
            public void changed(int count) {}
            public void close() {} // new
            public enum Mode implements Listener {
                FAST;
                public void changed(int count) {}
            }
        }""",
    f"{OTHER}/io/Base.java": """package io;
        public class Base {
            public static class Unrelated extends Base {
                public void open() {} // new
            }
        }""",
}


def write_files(directory, sources, encoding="utf-8"):
    for name, source in sources.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(source, encoding)


def list_new_method_lines(source):
    lines = enumerate(source.split("\n"), 1)
    return [number for number, line in lines if line.endswith(NEW) and "private" not in line]


def list_undocumented_method_lines(path, encoding="utf-8"):
    file = parse_java(path.read_text(encoding).encode())
    sites = find_undocumented_sites(file, "package", TypeResolver(file, path, encoding))
    return [site.line for site in sites if site.kind == "method"]


def parse_json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def project(tmp_path):
    write_files(tmp_path, PROJECT | {"settings.gradle": ""})
    return tmp_path


@pytest.mark.parametrize("name", PROJECT)
def test_one_file_resolves_supertypes_in_the_whole_project(project, name):
    assert list_undocumented_method_lines(project / name) == list_new_method_lines(PROJECT[name])


@pytest.mark.parametrize(
    "arguments", [["check"], ["annotate", "--only", "headers", "--min-confidence", "0"]]
)
def test_commands_agree_on_one_file_and_on_the_project(run, project, arguments):
    name = f"{OTHER}/io/Remote.java"
    for path, working_directory in ((".", project), ("Remote.java", (project / name).parent)):
        records = parse_json_lines(run(*arguments, path, "--format", "json", cwd=working_directory))
        assert [
            record["line"]
            for record in records
            if record.get("kind") == "method" and record["path"].endswith("Remote.java")
        ] == list_new_method_lines(PROJECT[name])


@requires_javac
def test_doclint_agrees_on_the_project(project):
    assert run_check(project) == run_doclint(project)


@requires_javac
def test_doclint_agrees_on_generated_hierarchies(tmp_path):
    generator = random.Random(1)
    # Distinct erasures under every substitution below, so that all generated code compiles.
    types = ["int", "long[]", "String", "java.util.Date", "java.sql.Date", "Integer[]"]
    sources = {}
    for index in range(40):
        argument = generator.choice(["String", "java.util.Date", "Integer"])
        declared = [generator.choice(["T", "T[]", *types]) for _ in range(6)]
        written = [
            generator.choice([name.replace("T", argument), *types[:2], *types[3:]])
            for name in declared
        ]
        base_methods, methods = (
            "".join(f"void m{n}({name} value);\n" for n, name in enumerate(names))
            for names in (declared, written)
        )
        sources |= {
            f"a/Base{index}.java": f"package a;\n"
            f"public interface Base{index}<T> {{\n{base_methods}}}",
            f"b/Middle{index}.java": "package b;\nimport a.*;\n"
            f"public interface Middle{index}<S, U> extends Base{index}<U> {{}}",
            f"c/Leaf{index}.java": f"package c;\npublic interface Leaf{index}\n"
            f"extends b.Middle{index}<Long, {argument}> {{\n{methods}}}",
        }
    write_files(tmp_path, sources)
    expected = run_doclint(tmp_path)
    assert 40 * 9 < expected.total() < 40 * 15
    assert {key[::2] for key in run_check(tmp_path)} == {key[::2] for key in expected}
    assert run_check(tmp_path).total() == expected.total()


def test_complete_adds_no_tag_to_an_override(annotate_with):
    source = b"/** A. */ class A {\n/** Compares names. */ public boolean equals(Object o) {}\n}"
    assert not annotate_with("it", source, complete=True).comments
    settings = Settings(visibility="private", ignore=("implicit-constructor",))
    assert not check_file(parse_java(source), settings).findings


BLOB = "package a; public interface Blob { long getSize(); }"
FILE_BLOB = "package a;\npublic class FileBlob implements Blob {\npublic long getSize() {}\n}"


@pytest.mark.parametrize(
    ("blob_directory", "own_directory", "marker", "is_found"),
    [
        ("src/main/java/a", "src/test/java/a", "README", True),
        ("flat", "flat", "README", True),
        ("api/a", "impl/a", ".git/HEAD", True),
        ("api/a", "impl/a", "pom.xml", True),
        ("api/a", "impl/a", "README", False),
        ("target/a", "src/a", "pom.xml", False),
        ("src/test/resources/a", "src/main/java/a", "pom.xml", False),
    ],
)
def test_project_layouts(tmp_path, blob_directory, own_directory, marker, is_found):
    name = f"{own_directory}/FileBlob.java"
    write_files(tmp_path, {f"{blob_directory}/Blob.java": BLOB, name: FILE_BLOB, marker: ""})
    assert list_undocumented_method_lines(tmp_path / name) == ([] if is_found else [3])


def test_nearest_module_wins_and_is_read_in_the_given_encoding(tmp_path):
    sources = {
        "one/src/main/java/a/Blob.java": BLOB.replace("getSize", "getLength"),
        "two/src/main/java/a/Blob.java": BLOB,
        "two/src/test/java/a/FileBlob.java": FILE_BLOB,
        "pom.xml": "",
    }
    write_files(tmp_path, sources, "utf-16")
    path = tmp_path / "two/src/test/java/a/FileBlob.java"
    assert not list_undocumented_method_lines(path, "utf-16")


@pytest.mark.parametrize(
    "blob",
    [
        "package a; /* unclosed",
        "package a; interface Blob<T extends T> extends Blob.X, Blob {}",
        "",
    ],
)
def test_broken_supertype_counts_as_unknown(tmp_path, blob):
    write_files(tmp_path, {"a/Blob.java": blob, "a/FileBlob.java": FILE_BLOB})
    assert list_undocumented_method_lines(tmp_path / "a/FileBlob.java") == [3]


def test_worker_keeps_one_index_for_a_run():
    data = pickle.dumps(ProjectIndex())
    assert pickle.loads(data) is pickle.loads(data)
    assert pickle.loads(data) is not pickle.loads(pickle.dumps(ProjectIndex()))


EXCEPTIONS = {
    "db/SQLException.java": "package db; public class SQLException extends RuntimeException {}",
    "db/Failure.java": "package db; public class Failure extends SQLException {}",
    "db/ParseError.java": "package db; public class ParseError extends java.io.IOException {}",
}
NOT_THROWN = "but does not throw it"
#: The import, the exception in the `@throws` tag, the `throws` clause, and each finding's ending.
THROWS_CASES = [
    ("db.SQLException", "SQLException", "", []),
    ("db.*", "SQLException", "", []),
    ("java.sql.*", "db.SQLException", "", []),
    ("java.sql.*", "SQLException", "", [NOT_THROWN]),
    ("db.Failure", "", "Failure", []),
    ("db.ParseError", "", "ParseError", ["no @throws ParseError"]),
    ("db.ParseError", "ParseError", "", [NOT_THROWN]),
    ("db.ParseError", "ParseError", "Exception", []),
    ("java.io.*", "IOException", "InterruptedException", [NOT_THROWN, "InterruptedException"]),
    ("java.io.*", "EOFException", "IOException, InterruptedException", ["InterruptedException"]),
    ("java.io.*", "", "X", []),
]


def build_throwing_interface(imported, documented, declared, name="A"):
    tag, clause = documented and f"@throws {documented} x", declared and f"throws {declared}"
    return (
        f"import {imported};\n/** A. */ public interface {name} {{\n"
        f"/** Runs.\n@param <X> x\n{tag} */\n<X extends RuntimeException> void run() {clause};\n}}"
    )


@pytest.mark.parametrize(
    ("imported", "documented", "declared", "expected"),
    [
        *THROWS_CASES,
        ("android.database.SQLException", "SQLException", "", []),
        ("android.database.*", "SQLException", "", []),
        ("library.Timeout", "Timeout", "java.io.IOException", []),
    ],
)
def test_throws_tags(tmp_path, imported, documented, declared, expected):
    write_files(tmp_path, EXCEPTIONS)
    file = parse_java(build_throwing_interface(imported, documented, declared).encode())
    findings = check_file(file, resolver=TypeResolver(file, tmp_path / "A.java")).findings
    assert len(findings) == len(expected)
    assert all(map(str.endswith, [finding.message for finding in findings], expected, strict=True))


@requires_javac
def test_doclint_agrees_on_throws_tags(tmp_path):
    sources = {
        f"A{index}.java": build_throwing_interface(*case[:3], f"A{index}")
        for index, case in enumerate(THROWS_CASES)
    }
    write_files(tmp_path, EXCEPTIONS | sources)
    assert run_check(tmp_path) == run_doclint(tmp_path)


@requires_javac
def test_jdk_exception_table_matches_the_jdk():
    names = {name: f"{entry.package}.{name}" for name, entry in JDK_EXCEPTIONS.items()}
    command = ["javap", "-J-XX:TieredStopAtLevel=1", *names.values()]
    output = subprocess.check_output(command, text=True)
    for name, entry in JDK_EXCEPTIONS.items():
        clause = f"extends {names[entry.superclass]} " if entry.superclass else "implements"
        assert f"class {names[name]} {clause}" in output
