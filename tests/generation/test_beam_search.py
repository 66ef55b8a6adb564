import math
import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.artifacts.calibration import FEATURES
from glossator.backends.onnx.beam_search import BeamConfig, TopTokens, run_beam_search
from glossator.encoding.subword_vocabulary import END, START
from glossator.generation.scoring import (
    compute_confidence,
    compute_min_log_probability,
    extract_features,
    get_text_type,
)
from glossator.generation.validation import GroundingFeatures
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag

TOKEN_IDS = (10, 11)
MAX_LENGTH = 3


def draw_log_probabilities(seed, prompt, prefix):
    """Returns the next-token distribution of a random language model, by token id."""
    if len(prefix) == MAX_LENGTH:
        return {END: 0.0}
    generator = random.Random(repr((seed, prompt, prefix)))
    weights = {token_id: generator.random() + 0.01 for token_id in (*TOKEN_IDS, END)}
    return {
        token_id: math.log(weight / sum(weights.values())) for token_id, weight in weights.items()
    }


def create_step_function(seed):
    rows = [()]

    def run_step(token_ids, parents, prompts):
        extensions = zip(token_ids, parents, strict=True)
        rows[:] = [
            () if token_id == START else (*rows[parent], token_id)
            for token_id, parent in extensions
        ]
        distributions = [
            draw_log_probabilities(seed, prompt, prefix)
            for prompt, prefix in zip(prompts, rows, strict=True)
        ]
        return TopTokens(
            [list(row.values()) for row in distributions], [list(row) for row in distributions]
        )

    return run_step


def allow_any_token(token_ids, token_id):
    return True


@given(st.integers())
def test_beam_size_one_equals_greedy_search(seed):
    text = ()
    while (
        token_id := max(
            distribution := draw_log_probabilities(seed, [1], text), key=distribution.get
        )
    ) != END:
        text += (token_id,)
    [[hypothesis]] = run_beam_search(
        create_step_function(seed), [BeamConfig([1], 1)], allow_any_token
    )
    assert hypothesis.token_ids == text


@given(st.integers())
def test_wide_beam_ranks_all_sequences_by_mean_log_probability(seed):
    [hypotheses] = run_beam_search(
        create_step_function(seed), [BeamConfig([1], 100)], allow_any_token
    )
    texts = [text for length in range(MAX_LENGTH + 1) for text in product(TOKEN_IDS, repeat=length)]
    assert sorted(hypothesis.token_ids for hypothesis in hypotheses) == sorted(texts)
    assert sum(math.exp(hypothesis.log_probability) for hypothesis in hypotheses) == pytest.approx(
        1
    )
    scores = [hypothesis.mean_log_probability for hypothesis in hypotheses]
    assert scores == sorted(scores, reverse=True)


@given(st.integers())
def test_joint_search_equals_separate_searches(seed):
    configs = [BeamConfig([1], 4), BeamConfig([2], 2), BeamConfig([3], 3)]
    together = run_beam_search(create_step_function(seed), configs, allow_any_token)
    alone = [
        run_beam_search(create_step_function(seed), [config], allow_any_token)[0]
        for config in configs
    ]
    assert [[hypothesis[:2] for hypothesis in beam] for beam in together] == [
        [hypothesis[:2] for hypothesis in beam] for beam in alone
    ]


@given(st.integers())
def test_forbidden_token_is_never_generated(seed):
    [hypotheses] = run_beam_search(
        create_step_function(seed),
        [BeamConfig([1], 4)],
        lambda _, token_id: token_id != TOKEN_IDS[0],
    )
    assert hypotheses
    assert all(TOKEN_IDS[0] not in hypothesis.token_ids for hypothesis in hypotheses)


@given(st.integers(), st.floats(-6, 0))
def test_pruning_removes_only_hypotheses_below_the_minimum(seed, minimum):
    [unpruned] = run_beam_search(create_step_function(seed), [BeamConfig([1], 3)], allow_any_token)
    [pruned] = run_beam_search(
        create_step_function(seed), [BeamConfig([1], 3, minimum)], allow_any_token
    )
    assert set(pruned) <= set(unpruned)
    assert all(hypothesis.log_probability < minimum for hypothesis in set(unpruned) - set(pruned))


@given(st.integers(), st.floats(-6, 0))
def test_pruning_has_no_effect_if_the_first_beam_reaches_the_minimum(seed, minimum):
    unpruned = run_beam_search(
        create_step_function(seed), [BeamConfig([1], 3), BeamConfig([2], 2)], allow_any_token
    )
    pruned = run_beam_search(
        create_step_function(seed),
        [BeamConfig([1], 3, minimum), BeamConfig([2], 2)],
        allow_any_token,
    )
    if any(hypothesis.log_probability >= minimum for hypothesis in unpruned[0]):
        assert pruned == unpruned
    else:
        assert set(pruned[1]) <= set(unpruned[1])


def test_search_stops_when_the_first_beam_is_pruned():
    run_step, calls = create_step_function(0), []

    def record_step(*rows):
        calls.append(rows)
        return run_step(*rows)

    run_beam_search(record_step, [BeamConfig([1], 3, 0.0), BeamConfig([2], 2)], allow_any_token)
    assert len(calls) == 1


@given(
    st.floats(-40, 0),
    st.builds(GroundingFeatures, *[st.integers(0, 3)] * len(GroundingFeatures._fields)),
    st.sampled_from(Kind),
    st.sampled_from(["x", "sortBySize", "oneTwoThreeFourFiveSixSeven"]),
    st.sampled_from([None, Tag("throws", "E")]),
    st.data(),
)
def test_pruning_bound_keeps_each_text_that_reaches_the_confidence(
    log_probability, grounding, kind, name, tag, data
):
    excerpt = Excerpt(kind, name, "Shelf", "")
    weights = {
        feature: data.draw(st.floats(max(minimum, -3), min(maximum, 3)))
        for feature, (minimum, maximum) in FEATURES[get_text_type(excerpt, tag)].items()
    }
    confidence = compute_confidence(
        weights, extract_features(log_probability, grounding, excerpt, tag)
    )
    assert compute_min_log_probability(weights, confidence, excerpt, tag) <= log_probability


@given(st.integers(), st.lists(st.floats(-6, 0), min_size=1, max_size=4))
def test_pruning_one_site_has_no_effect_on_the_others(seed, minimums):
    def search(configs):
        beams = run_beam_search(create_step_function(seed), configs, allow_any_token)
        return [[hypothesis[:2] for hypothesis in beam] for beam in beams]

    sites = [
        [BeamConfig([site], 3, minimum, site), BeamConfig([site, 1], 2, site=site)]
        for site, minimum in enumerate(minimums)
    ]
    together = search([config for configs in sites for config in configs])
    assert together == [beam for configs in sites for beam in search(configs)]
