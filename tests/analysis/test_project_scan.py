"""The scan for subtypes and users, and its cache."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from project_files import open_resolver, write_project

from glossator.analysis.content_cache import MIN_CACHED_FILE_COUNT, derive_texts
from glossator.analysis.project_index import ProjectIndex

BASE = "package a; public class Base<T> { void run() {} void run(int n) {} void stop() {} }"


def is_run_overridden(directory, index=None):
    resolver = open_resolver(directory / "src/a/Base.java", index)
    return resolver.is_overridden(resolver.resolve_type("Base").outline.methods["run"][0])


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("class Sub extends Base<String> { void run() {} }", True),
        ("class Sub extends a.Base { @Override void run() throws Error /* c */ {} }", True),
        ("class Mid extends Base {} class Sub extends Mid { void run() {} }", True),
        ("/** This class is a class of */ class Sub extends Base { void run() {} }", True),
        ("class Sub { Object o = new Base<>() { void run() {} }; }", True),
        ("class Sub { Object o = new Base(f(g(h(i(j()))))) { void run() {} }; }", True),
        ("class Sub extends Base { void stop() { run(); } }", False),
        ("class Sub<T extends Base> extends Other<Base> { void run() { new Base(f()); } }", False),
    ],
)
def test_overrides_in_another_module(tmp_path, code, expected):
    write_project(tmp_path, {"src/a/Base.java": BASE, "other/a/Sub.java": f"package a; {code}"})
    assert is_run_overridden(tmp_path) is expected


def test_unsaved_source_replaces_the_file(tmp_path):
    write_project(tmp_path, {"src/a/Base.java": BASE, "src/a/Sub.java": "package a; class Sub {}"})
    unsaved = {tmp_path / "src/a/Sub.java": b"package a; class Sub extends Base { void run() {} }"}
    assert not is_run_overridden(tmp_path)
    assert is_run_overridden(tmp_path, ProjectIndex(unsaved_sources=unsaved))


@pytest.fixture
def derive_project(tmp_path, monkeypatch):
    """Returns a function that returns the derived texts, and the contents that were derived."""
    monkeypatch.setenv("GLOSSATOR_CACHE_DIR", str(tmp_path / "cache"))
    paths = [tmp_path / f"{number}.java" for number in range(MIN_CACHED_FILE_COUNT)]
    for path in paths:
        path.write_text(path.stem)
        os.utime(path, (0, 0))

    def derive_project():
        derived = []

        def decode_content(data):
            derived.append(data)
            return data.decode()

        statuses = {str(path): path.stat() for path in paths}
        return list(derive_texts(tmp_path, statuses, "utf-8", decode_content).values()), derived

    return derive_project


def test_only_changed_content_is_derived_again(tmp_path, derive_project):
    texts, _ = derive_project()
    assert derive_project() == (texts, [])
    (tmp_path / "1.java").touch()
    (tmp_path / "0.java").write_text("x")
    assert derive_project() == (["x", *texts[1:]], [b"x"])


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:99] + b"x" + data[100:]])
def test_damaged_cache_is_rebuilt(tmp_path, derive_project, damage):
    expected = derive_project()
    [path] = (tmp_path / "cache/index").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert derive_project() == expected
    assert derive_project() == (expected[0], [])


def test_concurrent_runs_leave_one_valid_cache(tmp_path, derive_project):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: derive_project()[0], range(4))
    assert others == [first] * 3
    assert derive_project() == (first, [])
    assert len(list((tmp_path / "cache/index").iterdir())) == 1


def test_unwritable_cache_is_no_error(tmp_path, derive_project):
    (tmp_path / "cache").write_text("")
    assert len(derive_project()[0]) == MIN_CACHED_FILE_COUNT
