import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from glossator.annotate.placement import PlacementStrategy, find_snippet_sites, select_runs
from glossator.annotate.placement_features import (
    MemberTokens,
    StatementFeatures,
    extract_statement_features,
)
from glossator.annotate.placement_model import PlacementModel, load_placement_model
from glossator.java import snippets
from glossator.java.declarations import find_members
from glossator.java.parsing import parse_java

SOURCE = """\
class Ledger {
    int settle(List<Entry> entries, Bank bank) {
        int total = bank.opening(entries.size());
        int fees = bank.fees(total, entries);
        bank.audit(total, fees);

        for (Entry entry : entries) {
            total += entry.amount(bank.rate());
        }

        if (total < 0 && bank.allowsOverdraft()) {
            bank.warn(total, entries);
            total = bank.cover(total);
        }

        Map<String, Entry> open = new HashMap<>();
        entries.forEach(entry -> open.put(entry.id(), entry));

        return total;
    }
}
"""


def get_run_lines(scores):
    member = list(find_members(parse_java(SOURCE.encode())))[1]
    runs = select_runs(MemberTokens(member), next(snippets.find_blocks(member)), scores, 0.5)
    return [
        (site.line, site.end_line)
        for site in (snippets.build_snippet_site(member, run) for run in runs)
    ]


def test_run_ends_at_the_next_likely_statement_or_blank_line():
    assert get_run_lines([1, 0, 1, 0, 1, 0, 0, 0]) == [(3, 4), (5, 5), (11, 14)]


def test_a_trivial_statement_gets_no_comment():
    assert get_run_lines([0, 0, 0, 0, 0, 0, 0, 1]) == []


def test_at_confidence_zero_every_paragraph_that_is_not_trivial_is_commented(glossator):
    comments = glossator.annotate(SOURCE, only="snippets", min_confidence=0).comments
    assert {3, 7, 11, 16} <= {comment.line for comment in comments}
    assert 19 not in {comment.line for comment in comments}


def get_site_texts(source):
    file = parse_java(source.encode())
    sites = find_snippet_sites(file, PlacementStrategy.PARAGRAPHS)
    return {tuple(file.get_text(node) for node in site.nodes) for site in sites}


@given(st.sets(st.integers(2, 18)))
def test_comments_never_add_sites(commented_indexes):
    lines = SOURCE.splitlines()
    edited_lines = (
        f"// Note.\n{line}" if index in commented_indexes and line else line
        for index, line in enumerate(lines)
    )
    assert get_site_texts(SOURCE)
    assert get_site_texts("\n".join(edited_lines)) <= get_site_texts(SOURCE)


def extract_features(source):
    member = list(find_members(parse_java(source.encode())))[1]
    return list(
        extract_statement_features(member, MemberTokens(member), list(snippets.find_blocks(member)))
    )


@given(st.sets(st.integers(2, 18)), st.sampled_from(["\n", "\r\n", "\n\t"]))
def test_neither_comments_nor_line_ends_change_a_feature(commented_indexes, line_end):
    edited_lines = (
        line.replace("(", "(/* if (\u00e9) { */", 1) + ' // else "\n// x = 1;'
        if index in commented_indexes and line
        else line
        for index, line in enumerate(SOURCE.splitlines())
    )
    assert extract_features(line_end.join(edited_lines)) == extract_features(SOURCE)


def test_literal_content_changes_no_feature():
    plain, unusual = (SOURCE.replace("fees)", f'"{text}")') for text in ("a", "\u4e2d; // if ("))
    assert extract_features(unusual) == extract_features(plain)


def test_bundled_model_matches_the_measure_count():
    assert load_placement_model().measures.max() + 1 == len(extract_features(SOURCE)[0].measures)


def test_a_score_sums_a_leaf_of_each_tree_and_the_words():
    model = PlacementModel(
        measures=np.array([[0, 1, 1], [1, 0, 0]]),
        limits=np.array([[4, 0, 7], [7, 9, 9]]),
        leaves=np.array([[1.0, 2, 3, 4], [10, 20, 30, 40]]),
        words=np.array([0.5, 0.25]),
        threshold=0,
    )
    statements = [
        StatementFeatures((4, 1), (0,)),
        StatementFeatures((5, 7), (0, 1)),
        StatementFeatures((10, 8), (1,)),
    ]
    # More than one batch.
    assert list(model.compute_scores(statements * 400)) == [12.5, 13.75, 44.25] * 400
