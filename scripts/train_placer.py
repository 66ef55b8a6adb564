"""Trains the placement model, and compares it with the rule "after every blank line".

    python scripts/train_placer.py corpus/repositories.tsv REPOSITORY...

It fits on the training projects, selects the threshold on the validation projects, and uses the
test projects for the report only. It needs LightGBM and SciPy.
"""

import math
import random
import sys
from bisect import bisect_left
from dataclasses import replace
from itertools import islice
from pathlib import Path

import lightgbm
import numpy as np
from scipy import optimize, sparse, special

from glossator.annotate.placement import select_runs
from glossator.annotate.placement_features import (
    BUCKET_COUNT,
    MemberTokens,
    extract_statement_features,
)
from glossator.annotate.placement_model import WEIGHTS_PATH, PlacementModel
from glossator.corpus import filters, projects
from glossator.errors import SourceError
from glossator.java import snippets
from glossator.java.comments import get_comments_above, is_generated
from glossator.java.declarations import find_members
from glossator.java.javadoc import strip_comment_delimiters
from glossator.java.parsing import parse_java

FILE_COUNTS = {"train": 300, "valid": 200, "test": 200}
TREE_COUNT = 200
TREE_DEPTH = 4
BOOSTING_PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.15,
    "max_depth": TREE_DEPTH,
    "min_data_in_leaf": 200,
    "feature_fraction": 0.3,
    "max_bin": 31,
    "use_missing": False,
    "num_threads": 1,
    "verbose": -1,
}
WORD_PENALTY = 60
#: One in N statements without a comment is kept, with weight N. The key is `after_blank_line`.
DOWNSAMPLING_FACTORS = {False: 10, True: 2}
#: The threshold is the highest that keeps this share of the rule's recall.
RECALL_SHARE = 0.55


def sample_members(project):
    """Yields each member with its blocks, from a sample of the non-test files of `project`."""
    files = [
        entry for entry in projects.list_java_files(project) if not filters.is_test_path(entry.path)
    ]
    sample = random.Random(0).sample(files, min(FILE_COUNTS[project.split], len(files)))
    for source in filter(None, projects.read_files(project, sample)):
        try:
            file = parse_java(source)
        except SourceError:
            continue
        if not (is_generated(file) or filters.is_copyleft(source)):
            members = (
                (member, list(snippets.find_blocks(member))) for member in find_members(file)
            )
            yield from ((member, blocks) for member, blocks in members if blocks)


def is_commented(member, statement):
    above = statement.comments and get_comments_above(
        snippets.build_snippet_site(member, [statement])
    )
    text = "\n".join(strip_comment_delimiters(member.file.get_text(comment)) for comment in above)
    return bool(text) and not filters.get_comment_rejection_reason(text)


def build_training_rows(project, rng):
    """Returns each statement's features, label and weight, and the project's base log-odds.

    The comment rate of a team is not a property of its code. With that rate as an offset, the model
    learns where comments go, instead of learning to recognize the training projects.
    """
    rows = []
    for member, blocks in sample_members(project):
        statements = (statement for block in blocks for statement in block)
        features = extract_statement_features(member, MemberTokens(member), blocks)
        for statement, statement_features in zip(statements, features, strict=True):
            label = is_commented(member, statement)
            weight = 1 if label else DOWNSAMPLING_FACTORS[statement.after_blank_line]
            if rng.random() * weight < 1:
                rows.append((statement_features, label, weight))
    rate = (sum(row[1] for row in rows) + 5) / (sum(row[2] for row in rows) + 100)
    return [(*row, special.logit(rate)) for row in rows]


def fit_model(all_projects):
    rng = random.Random(0)
    rows = [row for project in all_projects for row in build_training_rows(project, rng)]
    features, *columns = zip(*rows, strict=True)
    labels, weights, offsets = map(np.array, columns)
    print(f"{len(labels):,} training statements, {labels.sum():,} with a comment")
    weights = weights / weights.mean()
    measures = np.array([item.measures for item in features], np.float32)
    data = lightgbm.Dataset(measures, labels, weight=weights, init_score=offsets)
    booster = lightgbm.train(BOOSTING_PARAMETERS, data, TREE_COUNT)
    logits = booster.predict(measures, raw_score=True)
    words = fit_word_weights([item.words for item in features], labels, weights, logits + offsets)
    model = PlacementModel(*export_trees(booster), np.zeros_like(words), 0.0)
    assert np.allclose(list(model.compute_scores(features[:5000])), logits[:5000], atol=1e-4)
    return replace(model, words=words)


def fit_word_weights(bags, labels, weights, logits):
    """Fits a logistic regression on the words, with the trees' `logits` as the offset."""
    ends = np.cumsum([0, *map(len, bags)])
    indicators = sparse.csr_matrix(
        (np.ones(ends[-1]), np.concatenate(bags), ends), (len(bags), BUCKET_COUNT)
    )

    def compute_loss_and_gradient(words):
        total = logits + indicators @ words
        loss = weights @ (np.logaddexp(0, total) - labels * total)
        gradient = indicators.T @ (weights * (special.expit(total) - labels))
        return loss + WORD_PENALTY * words @ words / 2, gradient + WORD_PENALTY * words

    result = optimize.minimize(
        compute_loss_and_gradient, np.zeros(BUCKET_COUNT), jac=True, method="L-BFGS-B"
    )
    return result.x.astype(np.float16)


def export_trees(booster):
    """Returns complete trees as arrays. A shallow leaf becomes both children of a dummy split."""
    measures, limits, leaves = [], [], []
    for tree in booster.dump_model()["tree_info"]:
        splits, level = [], [tree["tree_structure"]]
        for _ in range(TREE_DEPTH):
            splits += level
            level = [
                node.get(f"{side}_child", node) for node in level for side in ("left", "right")
            ]
        measures.append([node.get("split_feature", 0) for node in splits])
        limits.append([math.floor(node.get("threshold", 0)) for node in splits])
        leaves.append([leaf["leaf_value"] for leaf in level])
    return np.array(measures, np.uint8), np.array(limits, np.int32), np.array(leaves, np.float32)


def score_blocks(project, model):
    """Yields each block with its member's tokens, its scores and its commented statements."""
    for member, blocks in sample_members(project):
        tokens = MemberTokens(member)
        scores = model.compute_scores(extract_statement_features(member, tokens, blocks))
        for block in blocks:
            commented = {statement for statement in block if is_commented(member, statement)}
            yield tokens, block, list(islice(scores, len(block))), commented


def compute_precision_and_recall(blocks, threshold):
    """Evaluates the model at `threshold`, or the blank-line rule if that is None."""
    correct_count = predicted_count = expected_count = 0
    for tokens, block, scores, commented in blocks:
        if threshold is None:
            predicted = {statement for statement in block if statement.after_blank_line}
        else:
            predicted = {run[0] for run in select_runs(tokens, block, scores, threshold)}
        correct_count += len(predicted & commented)
        predicted_count += len(predicted)
        expected_count += len(commented)
    return correct_count / max(predicted_count, 1), correct_count / max(expected_count, 1)


def select_threshold(blocks):
    min_recall = RECALL_SHARE * compute_precision_and_recall(blocks, None)[1]
    thresholds = [step / 100 for step in range(500, -500, -1)]
    return thresholds[
        bisect_left(
            thresholds, min_recall, key=lambda value: compute_precision_and_recall(blocks, value)[1]
        )
    ]


def pool_blocks(blocks_by_project):
    return [block for blocks in blocks_by_project.values() for block in blocks]


def print_report(split, blocks_by_project, threshold):
    for name, blocks in {split: pool_blocks(blocks_by_project), **blocks_by_project}.items():
        rule, model = (
            compute_precision_and_recall(blocks, setting) for setting in (None, threshold)
        )
        print(
            f"{name}: {sum(len(block[3]) for block in blocks):,} comments; precision and recall of "
            f"the rule {rule[0]:.1%}, {rule[1]:.1%}; of the model {model[0]:.1%}, {model[1]:.1%}"
        )


def main():
    all_projects = projects.resolve_projects(
        [Path(path) for path in sys.argv[2:]], Path(sys.argv[1])
    )
    model = fit_model(project for project in all_projects if project.split == "train")

    def score_split(split):
        selected = (project for project in all_projects if project.split == split)
        return {project.name: list(score_blocks(project, model)) for project in selected}

    valid = score_split("valid")
    threshold = select_threshold(pool_blocks(valid))
    replace(model, threshold=threshold).save(WEIGHTS_PATH)
    print(f"threshold {threshold}")
    print_report("valid", valid, threshold)
    print_report("test", score_split("test"), threshold)


if __name__ == "__main__":
    main()
