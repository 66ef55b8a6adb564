"""Detects JUnit and TestNG test methods."""

import re
from collections.abc import Iterable

from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind

_TEST_ANNOTATIONS = frozenset(
    {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate"}
)
_ANNOTATION_NAME = re.compile(r"@(\w+)")
_VOID_METHOD_NAME = re.compile(r"\bvoid\s+(\w+)")


def is_test_method(name: str, annotation_names: Iterable[str], *, match_name: bool) -> bool:
    """Whether a method has a test annotation or, with `match_name`, JUnit 3's prefix `test`."""
    return (match_name and name.startswith("test")) or _has_test_annotation(annotation_names)


def is_test_excerpt(excerpt: Excerpt, *, match_name: bool) -> bool:
    """Applies `is_test_method` to `excerpt`. Only a method can be a test."""
    return excerpt.kind is Kind.METHOD and is_test_method(
        excerpt.name, _ANNOTATION_NAME.findall(excerpt.header), match_name=match_name
    )


def contains_test_method(code: str) -> bool:
    """Whether `code`, which has no comments, declares an annotated test or a `void test...`."""
    return _has_test_annotation(_ANNOTATION_NAME.findall(code)) or any(
        is_test_method(name, (), match_name=True) for name in _VOID_METHOD_NAME.findall(code)
    )


def _has_test_annotation(annotation_names: Iterable[str]) -> bool:
    return not _TEST_ANNOTATIONS.isdisjoint(annotation_names)
