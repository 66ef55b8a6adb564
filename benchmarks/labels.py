"""Draws a model's texts into blind sheets, and merges the answers into a labels file.

    python benchmarks/labels.py draw SAMPLE REPOSITORY... --projects DIR [--model DIR] [--count N]
    python benchmarks/labels.py merge SAMPLE --out FILE

`draw` creates the directory SAMPLE, with `sheet-N.txt` for each labeller and `key.json`. A labeller
sees one sheet alone, and writes `answers-N.txt`. `glossator calibrate` reads the merged file.
"""

import argparse
import json
import random
import re
import sys
from collections import Counter, defaultdict
from functools import partial
from itertools import batched
from math import ceil
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from truth import FALSE_DEFINITION, format_code_with_fields, format_item, sample_evenly

from glossator.analysis.exemplars import ExemplarIndex
from glossator.annotate.pipeline import add_exemplars
from glossator.annotate.placement import find_snippet_sites
from glossator.annotate.site_selection import find_undocumented_sites
from glossator.edit.rendering import format_sentence
from glossator.encoding.encoder_inputs import Exemplar
from glossator.errors import GlossatorError, SourceError
from glossator.generation.generator import CommentGenerator
from glossator.java.comments import is_generated
from glossator.java.declarations import find_declarations
from glossator.java.excerpts import Excerpt, extract_excerpt
from glossator.java.sites import Kind, Tag
from glossator.parallel import map_in_threads
from glossator.project.git import split_names
from glossator.project.options import Options
from glossator.storage import create_directory_atomically
from glossator.training.label_features import (
    list_site_tags,
    open_repository,
    parse_committed_file,
)
from glossator.training.labels import Label, format_tag, write_labels

INSTRUCTIONS = """\
Read each text beside its code, and write one line for it in {answers}: its number, then T or F, as
in `17 T`. The fields that a body names stand first, in brackets. A text is a summary, an inline
comment, or the text of one tag: judge what it states, not what it omits.

{definition}"""
#: The percentage of the texts in each group.
SHARES = {
    "method": 30,
    "constructor": 10,
    "field": 13,
    "type": 10,
    "snippet": 5,
    "tag": 22,
    "exemplar": 10,
}
#: The most sites of one group in a file, so that no large file dominates.
MAX_SITES_PER_FILE = 5
#: `annotate` writes a later candidate where the first is below the threshold, so this share of the
#: texts is the beam's most probable candidate instead of its first.
MOST_PROBABLE_SHARE = 0.3
ANSWER = re.compile(r"#?(\d+)\s+([TF])\b")


class Target(NamedTuple):
    """A sampled site, without its syntax tree."""

    group: str
    #: The fields of its labels that locate it.
    location: dict
    excerpt: Excerpt
    tags: list[Tag]
    exemplar: Exemplar | None
    #: The code that the sheet shows.
    code: str


def sample_targets(model, projects_directory, repository, counts, rng):
    """Returns up to `counts[group]` targets of each group, from a random subset of the files."""
    git = open_repository(projects_directory, repository)
    commit = git.read_line("rev-parse", "HEAD")
    names = split_names(git.read_output("ls-tree", "-r", "-z", "--name-only", commit))
    paths = [name for name in names if name.endswith(".java")]
    index, sites = ExemplarIndex(), defaultdict(list)
    file_count = min(len(paths), max(counts.total() * 2 // 3, 20))
    for path in rng.sample(paths, file_count):
        try:
            file = parse_committed_file(git, commit, path)
        except SourceError:
            continue
        if file.problems or is_generated(file):
            continue
        # A label locates a declaration by its line, so that must be unique.
        line_counts = Counter(site.line for site in find_declarations(file))
        if max(line_counts.values(), default=0) > 1:
            continue
        add_exemplars(index, file, path)
        file_sites = list(find_undocumented_sites(file, Options().visibility))
        if len(sites[Kind.SNIPPET]) < 3 * counts[Kind.SNIPPET]:
            file_sites += find_snippet_sites(file)
        rng.shuffle(file_sites)
        for kind in Kind:
            sites[kind] += [(path, site) for site in file_sites if site.kind is kind][
                :MAX_SITES_PER_FILE
            ]

    def build_target(group, path, site, exemplar=None):
        location = {"repository": repository, "commit": commit, "path": path, "line": site.line}
        if exemplar:
            location |= {"exemplar_path": exemplar.path, "exemplar_line": exemplar.line}
        if site.kind is Kind.SNIPPET:
            location["end_line"] = site.end_line
        site_excerpt = extract_excerpt(site)
        code = site_excerpt.own_code if site.kind is Kind.SNIPPET else format_code_with_fields(site)
        return Target(group, location, site_excerpt, list_site_tags(site), exemplar, code)

    targets = defaultdict(list)
    for kind in Kind:
        selected = rng.sample(sites[kind], min(counts[kind], len(sites[kind])))
        targets[kind] = [build_target(kind, path, site) for path, site in selected]
    headers = [entry for kind in Kind if kind is not Kind.SNIPPET for entry in sites[kind]]
    for path, site in rng.sample(headers, len(headers)):
        if len(targets["exemplar"]) >= counts["exemplar"]:
            break
        exemplar = index.find_nearest(site_excerpt := extract_excerpt(site), path, site.line)
        if exemplar and model.can_adapt(site_excerpt, exemplar):
            targets["exemplar"].append(build_target("exemplar", path, site, exemplar))
    return targets


def generate_beams(model, target):
    """Returns each tag of `target`, or None for its summary, with the valid candidates."""
    tags = [] if target.exemplar else target.tags
    beams = model.generate_candidates(target.excerpt, target.exemplar, tags)
    return list(zip((None, *tags), beams, strict=True))


def build_item(target, tag, beam, rng):
    """Returns a label's fields, without the verdict, and its entry in the sheet."""
    is_most_probable = rng.random() < MOST_PROBABLE_SHARE
    candidate = max(beam, key=attrgetter("log_probability")) if is_most_probable else beam[0]
    comment = f"@{format_tag(tag)} {candidate.text}" if tag else format_sentence(candidate.text)
    owner = target.excerpt.owner
    if target.excerpt.kind is Kind.SNIPPET:
        owner += f".{target.excerpt.name}"
    entry = format_item(target.excerpt.kind, owner, target.code, comment)
    return target.location | {"tag": format_tag(tag), "text": candidate.text}, entry


def draw_sheets(arguments):
    if arguments.sample.exists():
        raise GlossatorError(f"{arguments.sample} exists already; name a new directory")
    model, rng = CommentGenerator(arguments.model), random.Random(arguments.seed)
    shares = SHARES | dict(arguments.share)
    counts = {
        group: round(arguments.count * share / sum(shares.values()))
        for group, share in shares.items()
    }
    # Sample twice the quota from each project, because some projects have too few sites.
    quota = Counter(
        {group: ceil(2 * count / len(arguments.repositories)) for group, count in counts.items()}
    )
    projects = [
        sample_targets(model, arguments.projects, name, quota, rng)
        for name in arguments.repositories
    ]
    # Up to a fifth of the sites have no valid candidate.
    targets = [
        target
        for group, count in counts.items()
        for target in sample_evenly(
            [project[group] for project in projects], ceil(1.25 * count), rng
        )
    ]
    groups = defaultdict(list)
    results = map_in_threads(partial(generate_beams, model), targets)
    for target, beams in zip(targets, results, strict=True):
        for tag, beam in beams:
            if beam:
                groups["tag" if tag else target.group].append(build_item(target, tag, beam, rng))
    items = []
    for group, count in counts.items():
        items += (selected := rng.sample(groups[group], min(count, len(groups[group]))))
        print(f"{group}: {len(selected)} texts")
    if not items:
        raise GlossatorError("found no site for which the model generates a valid text")
    rng.shuffle(items)
    write_sheets(arguments.sample, items, arguments.sheet_size)


def write_sheets(sample_directory, items, sheet_size):
    sheet_size = ceil(len(items) / ceil(len(items) / sheet_size))
    with create_directory_atomically(sample_directory) as directory:
        for number, batch in enumerate(batched(enumerate(items), sheet_size, strict=False), 1):
            header = INSTRUCTIONS.format(
                answers=f"answers-{number}.txt", definition=FALSE_DEFINITION
            )
            lines = [header, *(f"#{index} {entry}" for index, (_, entry) in batch), ""]
            (directory / f"sheet-{number}.txt").write_text("\n".join(lines), "utf-8")
        (directory / "key.json").write_text(json.dumps([fields for fields, _ in items]), "utf-8")
    print(f"Wrote {number} sheets of up to {sheet_size} texts to {sample_directory}")


def read_answers(sample_directory, item_count):
    """Returns the verdict of each answered item, by its number."""
    verdicts = {}
    for path in sorted(sample_directory.glob("answers-*.txt")):
        for line_number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            if not line.strip():
                continue
            if not (match := ANSWER.match(line.strip())) or int(match[1]) >= item_count:
                raise GlossatorError(
                    f"{path}:{line_number}: expected a number below {item_count}, then T or F; "
                    f"got {line!r}"
                )
            is_true = match[2] == "T"
            if verdicts.setdefault(int(match[1]), is_true) != is_true:
                raise GlossatorError(f"{path}:{line_number}: item {match[1]} has both verdicts")
    return verdicts


def merge_answers(arguments):
    labels = []
    for sample_directory in arguments.samples:
        key = json.loads((sample_directory / "key.json").read_bytes())
        if not (verdicts := read_answers(sample_directory, len(key))):
            raise GlossatorError(f"{sample_directory} has no answers in answers-N.txt")
        labels += (Label(**key[index], is_true=is_true) for index, is_true in verdicts.items())
        true_count = sum(verdicts.values())
        print(f"{sample_directory}: {len(verdicts)} of {len(key)} answered, {true_count} true")
    write_labels(arguments.out, set(labels), arguments.labelled_by)


def parse_share(text):
    group, _, share = text.partition("=")
    if group not in SHARES or not share.isdecimal():
        raise argparse.ArgumentTypeError(
            f"expected GROUP=N, with one of {', '.join(SHARES)}; got {text!r}"
        )
    return group, int(share)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    draw = commands.add_parser("draw")
    draw.set_defaults(run=draw_sheets)
    draw.add_argument("sample", type=Path)
    draw.add_argument("repositories", nargs="+", help="paths of clones, relative to --projects")
    draw.add_argument("--projects", type=Path, default=Path())
    draw.add_argument("--model", type=Path)
    draw.add_argument("--count", type=int, default=1600, help="the total number of texts")
    draw.add_argument(
        "--share", type=parse_share, action="append", default=[], help=f"defaults: {SHARES}"
    )
    draw.add_argument("--sheet-size", type=int, default=200)
    draw.add_argument("--seed", type=int, default=1)
    merge = commands.add_parser("merge")
    merge.set_defaults(run=merge_answers)
    merge.add_argument("samples", type=Path, nargs="+")
    merge.add_argument("--out", type=Path, required=True)
    merge.add_argument("--labelled-by", default="a language model")
    arguments = parser.parse_args()
    try:
        arguments.run(arguments)
    except (GlossatorError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
