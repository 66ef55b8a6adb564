"""Detection of JUnit and TestNG test methods."""

import pytest

from glossator.java.excerpts import Excerpt
from glossator.java.junit import contains_test_method, is_test_excerpt
from glossator.java.sites import Kind


@pytest.mark.parametrize(
    ("name", "code", "is_annotated", "is_test"),
    [
        ("adds", "@Test void adds() {}", True, True),
        ("adds", '@CsvSource({"1"}) @ParameterizedTest void adds(int n) {}', True, True),
        ("testAdd", "public void testAdd() {}", False, True),
        ("adds", "@TestOnly void adds() {}", False, False),
        ("adds", "void adds() {}", False, False),
    ],
)
def test_method_is_detected_by_annotation_or_name(name, code, is_annotated, is_test):
    excerpt = Excerpt(Kind.METHOD, name, "SumTest", code)
    assert is_test_excerpt(excerpt, match_name=False) == is_annotated
    assert is_test_excerpt(excerpt, match_name=True) == is_test
    assert contains_test_method(f"class SumTest {{ {code} }}") == is_test


@pytest.mark.parametrize(
    ("kind", "name", "code"),
    [
        (Kind.FIELD, "testData", "int testData;"),
        (Kind.TYPE, "Suite", "@Test class Suite {}"),
        (Kind.METHOD, "build", "void build() { class Local { @Test void adds() {} } }"),
    ],
)
def test_other_declarations_are_not_tests(kind, name, code):
    assert not is_test_excerpt(Excerpt(kind, name, "SumTest", code), match_name=True)
