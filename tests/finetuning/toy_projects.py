"""Toy projects. A comment has the determiner of its project, and the adverb of its file.

Only fine-tuning can learn the determiner, and only an exemplar shows the adverb.
"""

import random

ADVERBS = ("slowly", "quietly", "eagerly", "twice")
VERBS = [
    ("open", "close", "load", "paint"),
    ("find", "send", "read", "sort"),
    ("lock", "move", "save", "drop"),
    ("draw", "fill", "join", "mark"),
]
NOUNS = [a + b + c for a in "bdgmt" for b in "aeiou" for c in ("rn", "lk", "sp", "x", "m")]


def write_project(directory, determiners, file_count=25, header=""):
    """Writes files of 20 comments each. In 100 files, each noun and each verb has every adverb."""
    rng = random.Random(0)
    nouns = rng.sample(NOUNS, len(NOUNS))
    directory.mkdir(parents=True, exist_ok=True)
    for index in range(file_count):
        methods = [
            f"  /** {verb.title()}s {rng.choice(determiners)} {noun} {ADVERBS[index % 4]}. */\n"
            f"  public void {verb}{noun.title()}() {{ work(); }}\n"
            for noun in nouns[index % 25 :: 25]
            for verb in VERBS[index // 25]
        ]
        source = f"{header}public class Shed {{\n{''.join(methods)}}}\n"
        (directory / f"Shed{index}.java").write_text(source, "utf-8")
    return directory
