"""The pipeline from a request to a comment, with the bundled model."""

from dataclasses import replace

import pytest

from glossator.backends.masking import mask_literals
from glossator.encoding.encoder_inputs import Exemplar, build_encoder_inputs
from glossator.generation.generator import CommentGenerator, GenerationRequest
from glossator.generation.scoring import RULE_CONFIDENCE
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag

SECRET_CODE = '''void connect(String user) {
    String query = """
        SELECT hunter2
        """;
    session.login(user, "sword\\"fish", '#');
    session.run(query);
}'''


@pytest.fixture(scope="module")
def generator():
    return CommentGenerator()


def build_getter(name):
    code = f"int get{name}(int index) {{ return values[index].{name.lower()}; }}"
    return Excerpt(Kind.METHOD, f"get{name}", "Boiler", code)


def test_comment_does_not_depend_on_its_batch(generator):
    tags = (Tag("param", "index"), Tag("return"))
    exemplar = Exemplar("", 1, "getDepth(int index)", "returns the depth at the given index", True)
    snippet = Excerpt(Kind.SNIPPET, "connect", "Client", SECRET_CODE, (5, 6))
    requests = [
        GenerationRequest(build_getter("Width"), tags),
        GenerationRequest(build_getter("Height"), tags, exemplar),
        GenerationRequest(build_getter("Qzx"), tags, None, "returns the `qzx`", best_effort=True),
        GenerationRequest(snippet, rule_summary="log in"),
        GenerationRequest(Excerpt(Kind.METHOD, "connect", "Client", SECRET_CODE)),
    ]
    jobs = [(request, minimum) for minimum in (0.0, 0.9, 0.98, 1.0) for request in requests]
    expected = [generator.generate_comment(*job) for job in jobs]
    assert generator.generate_comments(jobs) == expected
    assert generator.generate_comments(jobs[::-1]) == expected[::-1]
    assert generator.generate_comments([]) == []


def test_rule_summary_keeps_its_source_and_markup(generator):
    # No model text is valid for a declaration of several names.
    excerpt = Excerpt(Kind.FIELD, "min, max", "Range", "int min, max;")
    comment = generator.generate_comment(GenerationRequest(excerpt, rule_summary="never `null`"))
    assert (comment.summary, comment.marked_up_summary) == ("never null", "never `null`")
    assert (comment.source, comment.confidence) == ("rule", RULE_CONFIDENCE)
    fallback = generator.generate_comment(GenerationRequest(excerpt))
    assert (fallback.source, fallback.confidence) == ("fallback", 0.0)
    assert fallback.marked_up_summary == fallback.summary == "the min or the max"


def test_model_text_equal_to_the_rule_summary_gets_its_markup(generator):
    request = GenerationRequest(build_getter("Width"))
    expected = generator.generate_comment(request)
    markup = f"`{expected.summary}`"
    comment = generator.generate_comment(replace(request, rule_summary=markup))
    assert (comment.source, comment.confidence) == ("model", expected.confidence)
    assert comment.marked_up_summary == markup


@pytest.mark.parametrize("tree", ["none", "sbt"])
@pytest.mark.parametrize("scope", [None, (2, 4), (5, 6)])
def test_masking_removes_literals_without_changing_the_model_input(generator, scope, tree):
    excerpt = Excerpt(Kind.SNIPPET if scope else Kind.METHOD, "connect", "", SECRET_CODE, scope)
    masked = mask_literals(excerpt)
    assert not [secret for secret in ("hunter2", "sword", "fish", "#") if secret in masked.code]
    preset = replace(generator.preset, tree=tree)
    actual, expected = (
        list(map(generator.vocabulary.encode_stream, build_encoder_inputs(source, preset)))
        for source in (masked, excerpt)
    )
    assert actual == expected


def test_model_is_skipped_for_a_snippet_with_a_rule_summary(generator):
    code = "void close() {\nfor (Valve valve : valves) {\nvalve.close();\n}\n}"
    request = GenerationRequest(Excerpt(Kind.SNIPPET, "close", "Plant", code, (2, 4)))
    request = replace(request, rule_summary="close each valve")
    explained = generator.generate_comment(replace(request, best_effort=True))
    assert explained.alternatives
    assert generator.generate_comment(request) == replace(explained, alternatives=())


def test_replaced_tag_is_not_decoded_and_changes_no_other_text(generator):
    index, result = Tag("param", "index"), Tag("return")
    request = GenerationRequest(build_getter("Width"), (index, result))
    expected = generator.generate_comment(request)
    actual = generator.generate_comment(replace(request, replaced_tags=frozenset({result})))
    assert result not in actual.tag_confidences
    assert (actual.summary, actual.confidence) == (expected.summary, expected.confidence)
    assert actual.tags[0] == expected.tags[0]


def test_parameters_are_decoded_unless_all_are_replaced():
    tags = (Tag("param", "first"), Tag("param", "second"), Tag("return"))
    request = GenerationRequest(build_getter("Width"), tags)
    assert replace(request, replaced_tags=frozenset(tags[:1])).decoded_tags == list(tags)
    assert replace(request, replaced_tags=frozenset(tags[:2])).decoded_tags == [tags[2]]
