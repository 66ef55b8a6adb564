"""Trains the comment scope model, and compares it with the rule "up to the next blank line".

    python scripts/train_scope.py TRAIN.jsonl... [--report HELD_OUT.jsonl...]

A row has `method` (its source), `comment_line` and `scope_lines`, counted from 1. The training
files are scored by cross-validation; the others are only reported. It needs scikit-learn 1.10.
"""

import argparse
import json
import re
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from glossator.analysis.comment_scope import SCOPE_WEIGHTS_PATH, ScopeModel, extract_gap_features
from glossator.java import lexing, snippets
from glossator.java.declarations import find_members
from glossator.java.locations import find_scope_by_blank_line
from glossator.java.parsing import JavaFile, get_first_line, get_last_line, parse_java

FOLD_COUNT = 10
L2_PENALTY = 1 / 0.3


class Item(NamedTuple):
    file: JavaFile
    block: list
    #: Empty where the comment does not precede a statement, as inside a chain of calls.
    statements: list
    #: The number of statements in the labelled scope. None if that scope is not a sequence of whole
    #: statements, which neither system can predict, so it counts as a miss.
    length: int | None


def read_item(row):
    file = parse_java(f"class C {{{row['method']}\n}}".encode())
    code = lexing.LINE_END.split(lexing.strip_comments(row["method"]))
    code_lines = {number for number, line in enumerate(code, 1) if re.search(r"[^\W_]", line)}
    expected_lines = code_lines.intersection(row["scope_lines"])
    for block in (block for member in find_members(file) for block in snippets.find_blocks(member)):
        for statements in snippets.split_at_comments(block):
            comments, start = statements[0].comments, get_first_line(statements[0].node)
            if comments and get_first_line(comments[0]) <= row["comment_line"] < start:
                prefix_lines = [
                    code_lines & {*range(start, get_last_line(statement.node) + 1)}
                    for statement in statements
                ]
                length = (
                    prefix_lines.index(expected_lines) + 1
                    if expected_lines in prefix_lines
                    else None
                )
                return Item(file, block, statements, length)
    return Item(file, [], [], None)


def read_items(path):
    return [read_item(json.loads(line)) for line in path.read_bytes().splitlines()]


def fit_model(items):
    features, labels = [], []
    for file, block, statements, length in (item for item in items if item.length):
        for gap_number, gap_features in zip(
            range(1, length + 1), extract_gap_features(file, block, statements), strict=False
        ):
            features.append(gap_features)
            labels.append(gap_number == length)
    vectorizer = DictVectorizer(sparse=False)
    model = LogisticRegression(alpha=L2_PENALTY, fit_intercept=False, max_iter=500)
    model.fit(vectorizer.fit_transform(features), labels)
    return ScopeModel(
        dict(zip(vectorizer.feature_names_, model.coef_[0].round(3).tolist(), strict=True))
    )


def find_exact_matches(scope, items):
    return [
        bool(length) and len(scope(file, block, statements)) == length
        for file, block, statements, length in items
    ]


def cross_validate(datasets):
    """Returns each dataset's matches. Folds are contiguous, since a method's rows are adjacent."""
    matches = [[] for _ in datasets]
    for fold in range(FOLD_COUNT):
        bounds = [
            (len(dataset) * fold // FOLD_COUNT, len(dataset) * (fold + 1) // FOLD_COUNT)
            for dataset in datasets
        ]
        pairs = list(zip(datasets, bounds, strict=True))
        scope_model = fit_model(
            item for dataset, (low, high) in pairs for item in dataset[:low] + dataset[high:]
        )
        for dataset_matches, (dataset, (low, high)) in zip(matches, pairs, strict=True):
            dataset_matches += find_exact_matches(scope_model.predict_scope, dataset[low:high])
    return matches


def print_report(name, items, model_matches):
    rule_matches = find_exact_matches(find_scope_by_blank_line, items)
    predictable_count = sum(bool(item.length) for item in items)
    print(f"{name}: {len(items)} comments, {predictable_count} with a predictable scope")
    for system, matches, other_matches in (
        ("blank-line rule", rule_matches, model_matches),
        ("model", model_matches, rule_matches),
    ):
        exclusive_count = sum(
            is_match and not is_other_match
            for is_match, is_other_match in zip(matches, other_matches, strict=True)
        )
        print(
            f"  {system}: {sum(matches) / len(matches):.1%} exact ({sum(matches)}), "
            f"{exclusive_count} of which the other system misses"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, nargs="+")
    parser.add_argument("--report", type=Path, nargs="+", default=[])
    arguments = parser.parse_args()
    datasets = [read_items(path) for path in arguments.train]
    for path, items, model_matches in zip(
        arguments.train, datasets, cross_validate(datasets), strict=True
    ):
        print_report(f"{path}, cross-validated", items, model_matches)
    scope_model = fit_model(item for items in datasets for item in items)
    SCOPE_WEIGHTS_PATH.write_text(json.dumps(scope_model.weights, indent=2) + "\n")
    for path in arguments.report:
        items = read_items(path)
        print_report(path, items, find_exact_matches(scope_model.predict_scope, items))


if __name__ == "__main__":
    main()
