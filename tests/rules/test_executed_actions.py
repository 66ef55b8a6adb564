"""Generates Java loops, runs them, and compares each result with what its summary says."""

import operator
import os
import random
import re
import subprocess
from collections import Counter
from typing import NamedTuple

import pytest
from java_generator import expand_production

from glossator.annotate.placement import PlacementStrategy, find_snippet_sites
from glossator.java.parsing import parse_java
from glossator.rules.facts import infer_rule_summary

LIMIT = 2
#: Many productions change which elements count, or make earlier iterations matter.
GRAMMAR = {
    "number": ["item.weight", "item.getSize()"],
    "relation": ["<", "<=", ">", ">=", "==", "!="],
    "test": [
        *["item.isOpen()", "!item.isOpen()", "<number> <relation> limit"] * 3,
        *("limit <relation> <number>", "<number> <relation> 0", "<number> > n"),
    ],
    "condition": [*["<test>"] * 5, "<test> && <test>", "<test> || <test>", "!(<test> || <test>)"],
    "start": ["0", "0", "0", "1"],
    "end": ["items.size()"] * 3 + ["limit"],
    "header": [
        *["for (Item item : items) { int i = item.id;"] * 3,
        *["for (int i = <start>; i < <end>; i++) { Item item = items.get(i);"] * 3,
        "for (int i = <end> - 1; i >= <start>; i--) { Item item = items.get(i);",
        "for (int i = 0; i < items.size(); i += 2) { Item item = items.get(i);",
        "for (var it = items.iterator(); it.hasNext();) { Item item = it.next(); int i = item.id;",
    ],
    "body": [
        *["if (<condition>) { <effect> }"] * 6,
        *["if (<condition>) continue; if (item != null) { <effect> }"] * 2,
        "if (<test>) { if (<test>) { <effect> } }",
        "if (<test>) { } else { <effect> }",
        "if (<test>) { <effect> } else break;",
        "if (<test>) { if (<test>) continue; } if (<test>) { <effect> }",
        "if (<test>) break; if (<test>) { <effect> }",
    ],
}
#: The declaration of `result`, and the effect that computes it.
RESULTS = [
    ("int result = 0;", "result++;"),
    ("int result = 0;", "result += <number>;"),
    ("int result = 0;", "result = result + <number>; n++;"),
    ("int result = Integer.MIN_VALUE;", "result = Math.max(<number>, result);"),
    ("int result = Integer.MAX_VALUE;", "if (item.weight <relation> result) result = item.weight;"),
    ("int result = Integer.MAX_VALUE;", "if (result > item.weight) result = item.weight;"),
    ("Item result = null;", "result = item; break;"),
    ("Item result = null;", "result = item;"),
    ("Integer result = null;", "result = i; break;"),
    ("boolean result = false;", "result = true; break;"),
    ("boolean result = true;", "result = false;"),
    ("var result = new ArrayList<Object>();", "result.add(item);"),
    ("var result = new ArrayList<Object>();", "result.add(<number>);"),
]
PROGRAM = """\
import java.util.*;
public class Loops {
  static class Item {
    int id, weight, size; boolean open;
    int getSize() { return size; }
    boolean isOpen() { return open; }
    public String toString() { return "" + id; }
  }
  %s
  public static void main(String[] arguments) throws Exception {
    Scanner in = new Scanner(System.in);
    while (in.hasNextInt()) {
      List<Item> items = new ArrayList<>();
      for (int count = in.nextInt(); items.size() < count;) {
        Item item = new Item();
        item.id = in.nextInt(); item.weight = in.nextInt(); item.size = in.nextInt();
        item.open = in.nextInt() == 1;
        items.add(item);
      }
      for (int i = 0; i < %d; i++) {
        var method = Loops.class.getDeclaredMethod("run" + i, List.class, int.class);
        System.out.println(method.invoke(null, items, %d));
      }
    }
  }
}
"""
RELATIONS = {
    "less than limit": lambda value: value < LIMIT,
    "at most limit": lambda value: value <= LIMIT,
    "greater than limit": lambda value: value > LIMIT,
    "at least limit": lambda value: value >= LIMIT,
    "limit": lambda value: value == LIMIT,
    "negative": lambda value: value < 0,
    "positive": lambda value: value > 0,
    "at most 0": lambda value: value <= 0,
    "greater than n": lambda value: value > 0,
    "at most n": lambda value: value <= 0,
    "0": operator.not_,
    "open": bool,
}
ITEMS = r"(non-null )?items?(?: (from index 1 on|before index limit))?(?: ((?:that|whose|is) .*))?"
#: Such a text does not say exactly which elements count, or which result is computed.
INEXACT_TEXT = re.compile("matching|for which|given range|for any|for every|, and ")


class Item(NamedTuple):
    id: int
    weight: int
    size: int
    open: int


def meets_clauses(item, text):
    """Evaluates `that is open and whose weight is less than limit`."""
    results, name = [], "open"
    for clause in re.split(" and | or ", text):
        match = re.fullmatch(r"(?:(that)|whose (\w+))? ?(?:is |are )?(not )?(.+)", clause)
        name = match[2] or ("open" if match[1] else name)
        results.append(RELATIONS[match[4]](getattr(item, name)) != bool(match[3]))
    return any(results) if " or " in text else all(results)


def select_items(items, phrase):
    _, range_text, clauses = re.fullmatch(ITEMS, phrase).groups()
    items = {None: items, "from index 1 on": items[1:]}.get(range_text, items[:LIMIT])
    return [item for item in items if not clauses or meets_clauses(item, clauses)]


def evaluate_test(items, text):
    """Evaluates `any item is open`, `the weight of every item is 0` or `there is any item ...`."""
    if text.startswith("there is any "):
        return bool(select_items(items, text.removeprefix("there is any ")))
    name, quantifier, phrase, predicate = re.fullmatch(
        r"(?:the (\w+) of )?(any|every) (.*?) (is .*)", text
    ).groups()
    clause = f"whose {name} {predicate}" if name else predicate
    results = [meets_clauses(item, clause) for item in select_items(items, phrase)]
    return any(results) if quantifier == "any" else all(results)


def predict_result(text, items, declaration):
    """Returns the printed form of the result that the summary `text` describes."""
    if match := re.fullmatch(r"count the (.*)", text):
        return len(select_items(items, match[1]))
    if match := re.fullmatch(r"(sum|collect) the (?:(\w+)s of the )?(.*)", text):
        values = [getattr(item, match[2] or "id") for item in select_items(items, match[3])]
        return sum(values) if match[1] == "sum" else values
    if match := re.fullmatch(
        r"(?:find|update result with) the (\w+est) (\w+) among the (.*)", text
    ):
        values = [getattr(item, match[2]) for item in select_items(items, match[3])]
        # Only "update" lets the initial value compete with the elements.
        is_low = match[1] == "largest" if text.startswith("find") else "MIN_VALUE" in declaration
        start = -(2**31) if is_low else 2**31 - 1
        return (max if match[1] == "largest" else min)([start, *values])
    if match := re.fullmatch(r"find the (?:(?:index|id) of the )?(first|last) (.*)", text):
        matches = select_items(items, match[2])
        return matches[0 if match[1] == "first" else -1].id if matches else "null"
    is_true = evaluate_test(items, text.removeprefix("check whether "))
    # A flag that starts out true is cleared by a match, so it holds the opposite of "any".
    return str(is_true != ("true" in declaration and "every" not in text)).lower()


def generate_methods(rng, count):
    """Yields each method that gets an exact summary, without its name, and that summary."""
    for declaration, effect in rng.choices(RESULTS, k=count):
        loop = expand_production(rng, GRAMMAR | {"effect": [effect]}, "<header> <body> }")
        method = (
            "(List<Item> items, int limit) { int n = 0; Thread.yield();\n"
            f"{declaration} {loop} return result; }}"
        )
        file = parse_java(f"class Loops {{ Object run{method} }}".encode())
        for site in find_snippet_sites(file, PlacementStrategy.RULES):
            if not INEXACT_TEXT.search(text := infer_rule_summary(site)):
                yield method, declaration, text


@pytest.mark.parametrize("seed", os.environ.get("GLOSSATOR_FACT_SEEDS", "1").split(","))
def test_summaries_predict_results_of_generated_loops(tmp_path, seed):
    rng = random.Random(int(seed))
    methods = list(generate_methods(rng, 900))
    inputs = [
        [
            Item(index, rng.randint(-1, 4), rng.randint(-1, 4), rng.randint(0, 1))
            for index in range(rng.randint(LIMIT, 7))
        ]
        for _ in range(25)
    ]
    members = (f"static Object run{i}{method}" for i, (method, *_) in enumerate(methods))
    (tmp_path / "Loops.java").write_text(PROGRAM % ("\n".join(members), len(methods), LIMIT))
    rows = " ".join(str(value) for items in inputs for value in (len(items), *sum(items, ())))
    command = ["java", "-XX:TieredStopAtLevel=1", "Loops.java"]
    output = subprocess.check_output(command, cwd=tmp_path, input=rows, text=True)
    lines, false_summaries = iter(output.splitlines()), {}
    for items in inputs:
        for (method, declaration, text), actual in zip(methods, lines, strict=False):
            expected = predict_result(text, items, declaration)
            if isinstance(expected, list) and "i--" in method:
                expected.reverse()  # "Collect" says nothing about the order.
            if str(expected) != actual:
                false_summaries[method] = text
    assert not false_summaries, "\n".join(map(str, false_summaries.items()))
    verb_counts = Counter(text.split()[0] for *_, text in methods)
    assert min(verb_counts[verb] for verb in ("check", "collect", "count", "find", "sum")) >= 10
