import pytest

from glossator.backends.fallback import build_fallback_summary, build_fallback_tag_text
from glossator.backends.onnx.subword_backend import SubwordConstraint
from glossator.encoding.encoder_inputs import Exemplar
from glossator.encoding.subword_vocabulary import END
from glossator.generation.exemplar_features import compare_with_exemplar
from glossator.generation.generator import CommentGenerator
from glossator.generation.postprocessing import correct_grammar
from glossator.generation.validation import CandidateValidator, GroundingFeatures
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag

CODE = """int getMaxLoad(ParcelBay b, boolean wet, int x0, Connection conn, Integer id)
    throws IOException {
    log("SecretWord 77");
    return b.limitKg(12);
}"""
METHOD = Excerpt(Kind.METHOD, "getMaxLoad", "FreightDepot", CODE)


@pytest.mark.parametrize(
    ("text", "grounding"),
    [
        ("returns the maximum load of the given ParcelBay", GroundingFeatures(0, 0)),
        (
            "returns the max load of this FreightDepot, limited to 12",
            GroundingFeatures(0, 0, foreign=2),
        ),
        ("returns the maximum load of the ParcelBays", None),
        ("returns the maximum load in tonnes", GroundingFeatures(1, 0, foreign=1)),
        ("returns the load", GroundingFeatures(0, 1)),
        ("returns the minimum load", None),
        ("returns the maximum load of FreightDepot.limitKg", None),
        ("returns the maximum load in milliseconds", None),
        ("tests the load method", None),
        ("tests the getMaxLoad method", None),
        ("tests the limitKg method", GroundingFeatures(0, 2, foreign=2)),
        ("returns the maximum load of the load", GroundingFeatures(0, 0, repeated=1)),
        ("tests the Kg method", None),
        ("returns the maximum load from limitKg()", GroundingFeatures(0, 0, foreign=2)),
        ("returns the maximum load from wet()", None),
        ("returns the maximum load of a ParcelDepot", None),
        ("returns the maximum load of a DepotLoad", None),
        ("returns the maximum load as XML", None),
        ("returns the maximum load up to 13", None),
        ("returns the maximum load of SecretWord", None),
        ("returns the maximum load up to 77", None),
        ("returns the maximum load (if wet", None),
        ("this method returns the maximum load", None),
        ("tests of getMaxLoad method, of class FreightDepot", None),
        ("limitKg of the maximum load", None),
        ("maximum load, fall through", None),
    ],
)
def test_summary_is_validated_against_the_code(text, grounding):
    assert CandidateValidator(METHOD).validate_text(text) == grounding


@pytest.mark.parametrize(("text", "dropped"), [("sorts by size", 0), ("sorts the size", 1)])
def test_omitted_common_word_of_the_name_counts_as_dropped(text, dropped):
    excerpt = Excerpt(Kind.METHOD, "sortBySize", "Shelf", "void sortBySize() {}")
    assert CandidateValidator(excerpt).validate_text(text) == GroundingFeatures(
        0, 0, dropped=dropped
    )


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("returns the last berth", False),
        ("returns true if this is the last berth", True),
        ("gets the last berth flag", True),
    ],
)
def test_predicate_is_not_described_as_returning_its_subject(text, is_valid):
    excerpt = Excerpt(Kind.METHOD, "isLastBerth", "Quay", "boolean isLastBerth() { return n > 2; }")
    assert (CandidateValidator(excerpt).validate_text(text) is not None) == is_valid


def test_throws_text_must_state_a_condition():
    validator, tag = CandidateValidator(METHOD), Tag("throws", "IOException")
    assert validator.validate_text("if an I/O error occurs", tag) == GroundingFeatures(0, 0)
    assert validator.validate_text("the exception", tag) is None


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        (Tag("param", "b"), "the parcel bay"),
        (Tag("param", "wet"), "the wet flag"),
        (Tag("param", "x0"), "the x0 value"),
        (Tag("param", "conn"), "the connection"),
        (Tag("param", "id"), "the id"),
        (Tag("param", "pBayCount"), "the bay count"),
        (Tag("param", "xOffset"), "the x offset"),
        (Tag("param", "aTitle"), "the title"),
        (Tag("param", "theOwner"), "the owner"),
        (Tag("param", "<T>"), "the type T"),
        (Tag("return"), "the max load"),
        (Tag("throws", "java.io.IOException"), "if an I/O error occurs"),
    ],
)
def test_fallback_tag_text_uses_only_names_and_types(tag, text):
    assert build_fallback_tag_text(tag, METHOD) == text


@pytest.mark.parametrize(
    ("kind", "name", "text"),
    [
        (Kind.METHOD, "getURLCount", "gets the URL count"),
        (Kind.METHOD, "copyRows", "copies rows"),
        (Kind.METHOD, "toString", "the toString method"),
        (Kind.METHOD, "$", "the $ method"),
        (Kind.FIELD, "MAX_LOAD", "the max load"),
        (Kind.CONSTRUCTOR, "Depot", "creates a new Depot"),
    ],
)
def test_fallback_summary_splits_the_name(kind, name, text):
    assert build_fallback_summary(Excerpt(kind, name, "Depot", "")) == text


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("returns the size of the list", True),
        ("returns the size size", False),
        ("returns the size of the size", False),
        ("returns the size of", False),
        ("returns the", False),
    ],
)
def test_constraint_forbids_repetitions_and_incomplete_phrases(text, allowed):
    vocabulary = CommentGenerator().vocabulary
    token_ids = (*vocabulary.encode_text(text), END)
    is_allowed = SubwordConstraint(vocabulary)
    assert (
        all(is_allowed(token_ids[:index], token_id) for index, token_id in enumerate(token_ids))
        == allowed
    )


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("decorate", "decorate a item", "decorates an item"),
        ("Depot", "copies constructor", "copy constructor"),
        ("fizzAll", "fizz the drinks", "fizzes the drinks"),
        ("ifPresent", "if the value is there", "if the value is there"),
        ("swap", "swaps a and b for a user", "swaps a and b for a user"),
        ("mLoad", "the m load of a bay", "the load of a bay"),
        ("size", "size of a OffsetDate", "size of an OffsetDate"),
    ],
)
def test_grammar_errors_are_corrected(name, text, expected):
    assert correct_grammar(text, Excerpt(Kind.METHOD, name, "Depot", ""), None) == expected


def test_fallback_return_text_is_the_name_of_a_getter():
    assert build_fallback_tag_text(Tag("return"), METHOD) == "the max load"


@pytest.mark.parametrize(
    ("signature", "summary", "text", "expected"),
    [
        ("dropTop(int index)", "drops the top by index", "drops the top by index", (1, False)),
        ("dropTop(int index)", "drops the top by index", "drops the top by label", (0, False)),
        ("dropBase(String label)", "drops the base gently", "drops the top gently", (0, True)),
        ("dropBase(String label)", "drops the base gently", "drops the base gently", (1, False)),
        ("dropBase()", "drops the base gently", "drops the top gently", (0, False)),
    ],
)
def test_exemplar_features_distinguish_borrowed_words_from_swaps(
    signature, summary, text, expected
):
    site = Excerpt(Kind.METHOD, "dropTop", "Rack", "void dropTop(String label) {}")
    features = compare_with_exemplar(
        text, "drops the top", site, Exemplar("", 1, signature, summary)
    )
    assert (features.borrowed, features.is_swap) == expected


@pytest.mark.parametrize(
    ("statements", "text", "is_valid"),
    [
        ("valve.close();", "close the valve", False),
        ("Pump pump = new Pump(rate);", "create a new pump with the given rate", False),
        ("valve.close();", "stop the flow", True),
        ("valve.drain(); valve.close();", "close the valve", True),
        ("for (Valve valve : all) { valve.close(); }", "close all valves", True),
    ],
)
def test_snippet_comment_must_not_restate_one_statement(statements, text, is_valid):
    snippet = Excerpt(Kind.SNIPPET, "halt", "Plant", f"void halt() {{\n{statements}\n}}", (2, 2))
    assert (CandidateValidator(snippet).validate_text(text) is not None) == is_valid


def test_phrasal_verb_is_conjugated_before_its_particle():
    site = Excerpt(Kind.METHOD, "shutdown", "Plant", "void shutdown() {}")
    for text in ("shutdowns the plant", "shutdown the plant"):
        assert correct_grammar(text, site, None) == "shuts down the plant"


def test_standard_exception_gets_its_standard_text(glossator):
    source = "void await(Latch latch) throws InterruptedException { latch.await(); }"
    text = glossator.explain(source, 1).comment.text
    assert "@throws InterruptedException if the thread is interrupted" in text


def test_constructor_summary_must_name_its_own_class():
    validator = CandidateValidator(
        Excerpt(Kind.CONSTRUCTOR, "FuelPump", "FuelPump", "FuelPump(FuelTank t) {}")
    )
    assert validator.validate_text("creates a new FuelPump for the given FuelTank")
    assert validator.validate_text("creates a new FuelTank") is None
    assert validator.validate_text("creates a new instance of the FuelTank class") is None


@pytest.mark.parametrize(
    ("text", "body", "is_valid"),
    [
        ("tests an empty refill", "tank.fill();", True),
        ("refills an empty tank", "tank.fill();", False),
        ("tests refillEmpty", "tank.fill();", False),
        ("tests refillEmpty", "tank.refillEmpty();", True),
    ],
)
def test_test_method_summary_is_neither_an_action_nor_circular(text, body, is_valid):
    code = f"@Test void refillEmpty() {{ {body} }}"
    validator = CandidateValidator(Excerpt(Kind.METHOD, "refillEmpty", "TankTest", code))
    assert (validator.validate_text(text) is not None) == is_valid


def test_fallback_omits_an_interface_prefix():
    site = Excerpt(Kind.METHOD, "fit", "Tank", "void fit(IValve v) {}")
    assert build_fallback_tag_text(Tag("param", "v"), site) == "the valve"


@pytest.mark.parametrize(
    ("kind", "text"), [("JButton", "the button"), ("PointF", "the point"), ("Pen2D", "the pen")]
)
def test_fallback_omits_a_single_letter_affix_of_a_type(kind, text):
    method = Excerpt(Kind.METHOD, "show", "Panel", f"void show({kind} c) {{}}")
    assert build_fallback_tag_text(Tag("param", "c"), method) == text


@pytest.mark.parametrize("tested", ["FlakyTank", "Tank"])
@pytest.mark.parametrize("is_in_code", [True, False])
def test_tested_class_must_occur_in_the_code(tested, is_in_code):
    code = f"class {tested}Test {{ {tested if is_in_code else 'Pump'} subject; }}"
    validator = CandidateValidator(Excerpt(Kind.TYPE, f"{tested}Test", "", code))
    assert (validator.validate_text(f"unit tests for the {tested} class") is not None) == is_in_code


@pytest.mark.parametrize(
    "header",
    ["@Test void testEmpty", "@ParameterizedTest void empty", "@RepeatedTest(2) void empty"],
)
def test_underscored_test_name_is_below_the_default_threshold(glossator, header):
    source = f"public class A {{\n  public {header}_read_multipleBuffers() {{ f(); g(); }}\n}}"
    assert not [
        comment for comment in glossator.annotate(source).comments if comment.kind == "method"
    ]
