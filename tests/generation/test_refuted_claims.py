"""Model texts that a name supports and the body refutes."""

import pytest

from glossator.generation.validation import CandidateValidator
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind


def compute_grounding(name, code, text):
    return CandidateValidator(Excerpt(Kind.METHOD, name, "Node", code)).validate_text(text)


@pytest.mark.parametrize(
    ("body", "is_accepted"),
    [
        ("return this;", False),
        ("return (T) this;", False),
        ("return isFrozen ? this : new Node();", False),
        ("if (isFrozen) return this; return new Node();", False),
        ("return new Node(this);", True),
        ("return this.factory.create();", True),
    ],
)
@pytest.mark.parametrize("text", ["returns a copy of this node", "returns a new node"])
def test_result_that_can_be_this_is_not_called_new(body, is_accepted, text):
    assert (compute_grounding("copy", f"Node copy() {{ {body} }}", text) is not None) == is_accepted


@pytest.mark.parametrize(
    ("expression", "is_accepted"),
    [
        ('node.name().equals("x")', False),
        ("node.equals(other)", True),
        ("new Node(1).equals(other)", True),
    ],
)
@pytest.mark.parametrize("text", ["tests the equals method", "tests equals"])
def test_query_on_a_result_is_not_the_tested_method(expression, is_accepted, text):
    code = f"@Test void testEquals() {{ assertTrue({expression}); }}"
    assert (compute_grounding("testEquals", code, text) is not None) == is_accepted


@pytest.mark.parametrize(("parameter_type", "omitted_count"), [("int", 1), ("char", 0)])
def test_one_letter_name_is_expanded_only_from_the_code(parameter_type, omitted_count):
    code = f"void setC({parameter_type} c) {{ this.c = c; }}"
    assert compute_grounding("setC", code, "sets the character").omitted == omitted_count
