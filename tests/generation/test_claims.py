import pytest

from glossator.backends.fallback import build_fallback_summary
from glossator.generation.postprocessing import correct_grammar
from glossator.generation.validation import CandidateValidator
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag

PARAMETER, RETURN, THROWS = Tag("param", "owner"), Tag("return"), Tag("throws", "Leak")


def build_method(name):
    code = f"Owner {name}(Owner owner) {{ return owner == null ? null : copy(owner); }}"
    return Excerpt(Kind.METHOD, name, "Tank", code)


@pytest.mark.parametrize(
    ("name", "tag", "text", "is_accepted"),
    [
        ("getOwner", None, "returns the owner", True),
        ("getOwner", None, "returns null if there is no owner", False),
        ("getOwner", None, "returns a copy of the owner", False),
        ("getOwner", None, "returns the owner, which defaults to the tank", False),
        ("getOwner", None, "returns an unmodifiable owner", False),
        ("getOwner", None, "returns the cached owner", False),
        ("getOwner", None, "always returns the owner", False),
        ("getOwner", RETURN, "the owner, for chaining", False),
        ("getOwner", PARAMETER, "the non-null owner", False),
        ("getOwner", PARAMETER, "the owner, which must be open", False),
        ("getOwner", THROWS, "if the owner is empty", False),
        ("getOwner", THROWS, "if the owner is null", False),
        ("getOwner", THROWS, "if an error occurs", True),
        ("copyOwner", None, "returns a copy of the owner", True),
        ("copyOwner", PARAMETER, "a copy of the owner", False),
        ("isOwnerNull", None, "checks if the owner is null", True),
        ("getDefaultOwner", None, "returns the default owner", True),
    ],
)
def test_model_text_states_only_contracts_that_a_name_states(name, tag, text, is_accepted):
    assert (
        CandidateValidator(build_method(name)).validate_text(text, tag) is not None
    ) == is_accepted


@pytest.mark.parametrize(("parameter", "is_accepted"), [("Tank other", True), ("int size", False)])
def test_only_a_copy_constructor_creates_a_copy(parameter, is_accepted):
    excerpt = Excerpt(Kind.CONSTRUCTOR, "Tank", "Tank", f"Tank({parameter}) {{}}")
    assert (
        CandidateValidator(excerpt).validate_text("creates a copy of the tank") is not None
    ) == is_accepted


@pytest.mark.parametrize(
    "text",
    [
        "the owner, or null if there is none",
        "the owner or null",
        "the owner (may be null)",
        "the owner; must not be null",
        "the owner, never null",
    ],
)
def test_null_clause_is_removed_from_model_text(text):
    assert correct_grammar(text, build_method("getOwner"), RETURN) == "the owner"


@pytest.mark.parametrize(
    "text",
    [
        "checks if the owner is not null",
        "asserts that the owner is not null",
        "whether the owner can be null",
        "returns true if the owner is empty or null",
        "true if the owner is empty, blank, or null",
    ],
)
def test_null_in_a_condition_is_not_removed(text):
    assert correct_grammar(text, build_method("checkOwner"), None) == text


@pytest.mark.parametrize("text", ["the minimum value", "the maximum value", "the values"])
def test_declaration_of_several_names_gets_no_model_text(text):
    excerpt = Excerpt(Kind.FIELD, "minValue, maxValue", "Box", "double minValue, maxValue;")
    assert CandidateValidator(excerpt).validate_text(text) is None
    assert build_fallback_summary(excerpt) == "the min value or the max value"
