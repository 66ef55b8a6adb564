"""Samples the comments that `annotate` writes for blind labelling, and tallies the labels.

    python benchmarks/truth.py draw SAMPLE PROJECT... [--count N] [--authors N] [--only KIND]
    python benchmarks/truth.py tally SAMPLE
    python benchmarks/truth.py tags PROJECT... [--files N]

`draw` runs the model once, prints the coverage, and creates up to three samples:

    SAMPLE              default comments, labelled true and informative
    SAMPLE/informative  those that `--informative` writes, labelled true and useful
    SAMPLE/facts        single facts, labelled true

In each, `sheet.txt` holds the instructions and the shuffled items, both generated and
author-written; `key.json` records each item's origin. The labeller sees only the sheet, and writes
`labels.txt`. `tags` needs no labels: it counts the tags that only repeat a name or a type, at
`--min-confidence 0`. With `--strip`, both commands annotate copies that have no comments.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter, defaultdict
from itertools import chain, islice, zip_longest
from pathlib import Path

from glossator import Glossator
from glossator.analysis.events import Call, Origin
from glossator.analysis.file_index import get_index
from glossator.analysis.flow import analyze_member
from glossator.analysis.project_index import ProjectIndex
from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.site_selection import find_undocumented_sites
from glossator.corpus.extraction import extract_file_examples
from glossator.corpus.filters import is_test_path
from glossator.edit.rendering import format_sentence
from glossator.errors import SourceError
from glossator.java.comments import get_doc_comment_text, is_generated
from glossator.java.declarations import find_declarations
from glossator.java.excerpts import extract_excerpt
from glossator.java.javadoc import read_javadoc
from glossator.java.lexing import strip_comments
from glossator.java.parsing import parse_java
from glossator.java.sites import Kind, Visibility
from glossator.rules.facts import select_facts
from glossator.text.identifiers import extract_words
from glossator.text.information import find_novel_words
from glossator.text.lexicon import stem_word

# Labels are comparable only under identical instructions, so do not reword these two texts.
FALSE_DEFINITION = """\
F: a Java developer who read the code would say that some part of the comment, tags included, is
false or misleading. That is a wrong action, object, direction, unit, condition or relation; a
specific claim that the code and names give no reason to believe; or a garbled phrase or name.
T: all that it states is true or a fair reading of the names, however trivial. When torn, say F.
"""
INSTRUCTIONS = f"""\
Read each comment beside its code, and write one line for it in labels.txt: its number, T or F, then
I or N, as in `17 T N`. After an F, say why. The fields that a body names stand first, in brackets.

{FALSE_DEFINITION}
I: it tells a reader something true that the name and the first line of the code do not.
N: it does not.
"""
USEFULNESS_INSTRUCTIONS = f"""\
Read each comment beside its code, and write one line for it in labels.txt: its number, T or F, then
U or W, as in `17 T U`. After an F, say why. The fields that a body names stand first, in brackets.

{FALSE_DEFINITION}
U: it is true, and tells a caller something worth knowing that the name and the signature do not, so
that a maintainer would merge it.
W: it is false, or worthless: it only repeats names, or gives details that no caller needs.
"""
FACT_INSTRUCTIONS = f"""\
Each comment is one statement from the Javadoc of its code. Write one line for it in labels.txt: its
number, then T or F, as in `17 T`. After an F, say why. The fields that a body names stand first, in
brackets. A condition of `@throws` need not be the only one. A part of a tag follows `...`.

{FALSE_DEFINITION}"""
_CALLEE_INSTRUCTIONS = """\
CALLS shows a method that the code calls. If a statement depends on code that is not shown, read the
source: FILE names it, under {root}. Do not read any other copy of these projects.
"""
#: The instructions of each sample, by its directory within SAMPLE.
_SAMPLES = {"": INSTRUCTIONS, "informative": USEFULNESS_INSTRUCTIONS, "facts": FACT_INSTRUCTIONS}
_SECOND_LABELS = {"I": "informative", "U": "useful"}
#: The words of a tag that only repeats a name or a type, besides those of the name and the type.
_TEMPLATE_WORDS = "the a an of given specified value result object instance flag type parameter"
_THROWS_WORDS = "if any is an error exception occurs operation fails there input cannot be io i o"
_BUILD_FILE = re.compile(r"pom\.xml|build\.xml|.*\.gradle(?:\.kts)?")
_MAX_CALLEE_COUNT, _MAX_CALLEE_LENGTH = 3, 350
#: The key of an item's confidence in `key.json`. Only generated comments have one.
_CONFIDENCE_KEY = "sure"
#: A line that is not blank and does not start like a comment.
_CODE_LINE = re.compile(rb"\s*(?!/[/*]|\*)\S")
_MAX_CODE_LENGTH, _MAX_COMMENT_LENGTH = 1500, 700
_MAX_FIELD_COUNT, _MAX_FIELD_LENGTH = 4, 100
_COMMENT_DELIMITER = re.compile(r"^\s*(?:/\*\*|//+|\*(?!/))|\*/", re.MULTILINE)


def format_item(kind, owner, code, comment):
    """Returns an item's text for the sheet, without the layout that would reveal its origin."""
    words = " ".join(_COMMENT_DELIMITER.sub(" ", comment).split())
    code = " ".join(code.split())[:_MAX_CODE_LENGTH]
    return f"{kind} in [{owner}]: {code}\n  COMMENT: {words[:_MAX_COMMENT_LENGTH]}"


def build_item(kind, owner, code, comment):
    return {"kind": kind, "text": format_item(kind, owner, code, comment)}


def format_code_with_fields(site):
    """Returns the code of `site`, preceded by the declarations of the fields that it names."""
    code = extract_excerpt(site).code
    if site.kind not in (Kind.METHOD, Kind.CONSTRUCTOR):
        return code
    identifiers = set(re.findall(r"\w+", code))
    fields = get_index(site.file).get_scope(site.member).fields.values()
    nodes = [field.declaration for field in fields if field.name in identifiers][:_MAX_FIELD_COUNT]
    texts = (" ".join(site.file.get_text(node).split())[:_MAX_FIELD_LENGTH] for node in nodes)
    return "".join(f"[{text}] " for text in texts) + code


def format_context(site, resolver, path):
    """Returns the lines that show the callees of `site`, without comments, and its file."""
    has_code = site.kind in (Kind.METHOD, Kind.CONSTRUCTOR)
    calls = (
        analyze_member(site.file, site.member).select_events(Call, Origin.MEMBER)
        if has_code
        else ()
    )
    targets = (resolver.find_declaration(resolver.resolve_call(call.node)) for call in calls)
    codes = (" ".join(extract_excerpt(target.site).code.split()) for target in targets if target)
    # An accessor proves nothing that its name does not.
    shown = [code for code in dict.fromkeys(codes) if code.count(";") > 1 or code.count("(") > 1]
    lines = [f"\n  CALLS: {code[:_MAX_CALLEE_LENGTH]}" for code in shown[:_MAX_CALLEE_COUNT]]
    return "".join(lines) + f"\n  FILE: {path}"


def build_header_item(site, resolver, path, comment):
    """Returns an item whose context is computed only if it is sampled."""
    item = build_item(site.kind, site.owner, format_code_with_fields(site), comment)
    return item | {"context": lambda: format_context(site, resolver, path)}


def format_fact(fact):
    if fact.tag is None:
        return format_sentence(fact.text)
    return (
        f"@{fact.tag.name} {fact.tag.subject} {'... ' * (fact.position.name == 'NOTE')}{fact.text}"
    )


def find_author_javadoc(path, name, index):
    """Yields an item for each documented public or protected site of the file `path`."""
    file = parse_java(path.read_bytes())
    resolver = TypeResolver(file, path, index=index)
    for site in find_declarations(file):
        is_visible = site.visibility.rank <= Visibility.PROTECTED.rank
        if is_visible and (text := get_doc_comment_text(site)):
            yield build_header_item(site, resolver, name, text)


def find_author_inline_comments(file, path):
    """Yields an item for the first sentence of each inline comment that `mine` would keep."""
    for example in extract_file_examples("", "", file, Counter()):
        if (excerpt := example.excerpt).kind is Kind.SNIPPET:
            owner, comment = f"{path.stem}.{excerpt.name}", format_sentence(example.summary)
            yield build_item(excerpt.kind, owner, excerpt.own_code, comment)


def copy_without_comments(project, output_directory):
    """Copies the build and Java files of `project`. Generated files keep their markers."""
    (output_directory / ".git").mkdir(parents=True)  # The root of the project index.
    for path in filter(Path.is_file, project.rglob("*")):
        if path.suffix != ".java" and not _BUILD_FILE.fullmatch(path.name):
            continue
        data = path.read_bytes()
        if path.suffix == ".java" and not is_generated_source(data):
            data = strip_comments(data.decode("latin-1")).encode("latin-1")
        copy = output_directory / path.relative_to(project)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
    return output_directory


def is_generated_source(data):
    try:
        return bool(re.search(rb"(?i)generated|do not", data)) and is_generated(parse_java(data))
    except SourceError:
        return False


def annotate_sample(glossator, project, root, arguments, **options):
    """Yields the relative path and the result of `--files` random files of `project`, or of all.

    With `--strip`, it annotates a copy of `project` that it creates in the directory `root`.
    """
    source = copy_without_comments(project, root / project.name) if arguments.strip else project
    paths = sorted(source.rglob("*.java"))
    random.Random(f"{project.name} {arguments.seed}").shuffle(paths)
    omitted_paths = set(paths[arguments.files :]) if arguments.files else set()
    for result in glossator.annotate_files(source, omit=omitted_paths.__contains__, **options):
        if not (result.annotation.skipped or result.annotation.problems):
            yield result.path.relative_to(source), result


def index_sites(file):
    """Of several declarations on one line, only the first can have a comment."""
    return {site.line: site for site in reversed(list(find_declarations(file)))}


def collect_items(glossator, project, coverage, arguments):
    """Returns the items of `project` by sample, and the authors' items under the key "authors".

    Counts the undocumented public methods in `coverage`, by `(is_test_code, informative)`, where
    `informative` is None without a comment, and the lines of code under the key `"lines"`.
    """
    items, index = defaultdict(list), ProjectIndex()
    options = {"only": arguments.only, "min_confidence": arguments.min_confidence}
    root = arguments.sample / "source"
    for path, result in annotate_sample(glossator, project, root, arguments, **options):
        annotation, name = result.annotation, project.name / path
        file = parse_java(annotation.source.data)
        sites, lines = index_sites(file), file.data.split(b"\n")
        resolver = TypeResolver(file, result.path, index=index)
        coverage["lines"] += sum(map(bool, map(_CODE_LINE.match, lines)))
        for comment in annotation.comments:
            origin = {_CONFIDENCE_KEY: comment.confidence, "source": comment.source}
            if comment.kind == Kind.SNIPPET:
                code = b" ".join(lines[comment.line - 1 : comment.end_line]).decode(
                    errors="replace"
                )
                item = build_item(comment.kind, f"{path.stem}.{comment.name}", code, comment.text)
            else:
                site = sites[comment.line]
                item = build_header_item(site, resolver, name, comment.text)
                items["facts"] += (
                    build_header_item(site, resolver, name, format_fact(fact))
                    | {_CONFIDENCE_KEY: 1, "source": fact.kind}
                    for fact in select_facts(site, resolver)
                    if fact.is_informative
                )
            items[""].append(item | origin)
            items["informative"] += [item | origin] * comment.informative
        if arguments.only == "snippets":
            original = parse_java((project / path).read_bytes()) if arguments.strip else file
            items["authors"] += find_author_inline_comments(original, path)
        else:
            items["authors"] += find_author_javadoc(project / path, name, index)
        informative = {comment.line: comment.informative for comment in annotation.comments}
        for site in find_undocumented_sites(file, Visibility.PUBLIC, resolver):
            if site.kind is Kind.METHOD:
                coverage[is_test_path(str(path)), informative.get(site.line)] += 1
    return items


def sample_evenly(groups, count, rng):
    """Returns up to `count` random items, taken round-robin from `groups`."""
    rounds = zip_longest(*(rng.sample(group, len(group)) for group in groups))
    return list(islice(filter(None, chain.from_iterable(rounds)), count))


def write_sample(directory, instructions, items):
    directory.mkdir(exist_ok=True)
    entries = [
        f"#{index} {item['text']}{item.get('context', str)()}" for index, item in enumerate(items)
    ]
    keys = [{key: item[key] for key in item.keys() - {"text", "context"}} for item in items]
    (directory / "sheet.txt").write_text("\n".join([instructions, *entries, ""]), "utf-8")
    (directory / "key.json").write_text(json.dumps(keys))


def draw_sample(arguments):
    glossator, coverage, rng = Glossator(arguments.model), Counter(), random.Random(arguments.seed)
    arguments.sample.mkdir(parents=True)
    groups = [collect_items(glossator, path, coverage, arguments) for path in arguments.projects]
    root = (arguments.sample / "source").resolve() if arguments.strip else "the project's directory"
    counts = {"": arguments.count, "informative": arguments.informative, "facts": arguments.facts}
    for name, count in counts.items():
        if items := sample_evenly([group[name] for group in groups], count, rng):
            author_count = 0 if name == "facts" else arguments.authors * count // arguments.count
            items += sample_evenly([group["authors"] for group in groups], author_count, rng)
            rng.shuffle(items)
            context = "" if arguments.only == "snippets" else _CALLEE_INSTRUCTIONS.format(root=root)
            write_sample(arguments.sample / name, _SAMPLES[name] + context, items)
    comment_count, line_count = sum(len(group[""]) for group in groups), coverage["lines"]
    print(f"{comment_count} comments written in {line_count} lines of code")
    if arguments.only == "snippets":
        return
    for label, test_flags in {"all code": (False, True), "without test code": (False,)}.items():
        none, plain, informative = (
            sum(coverage[is_test, state] for is_test in test_flags) for state in (None, False, True)
        )
        total = none + plain + informative
        print(
            f"{total} undocumented public methods, {label}: "
            f"{format_share(plain + informative, total)} get a comment, "
            f"{format_share(informative, total)} an informative one"
        )


def format_share(count, total):
    return f"{count} ({count / (total or 1):.1%})"


def tally_labels(arguments):
    for name in _SAMPLES:
        if not name or (arguments.sample / name / "labels.txt").exists():
            print(name or "default")
            tally_sample(arguments.sample / name, arguments.at)


def tally_sample(directory, thresholds):
    items = json.loads((directory / "key.json").read_text())
    lines = (directory / "labels.txt").read_text("utf-8").splitlines()
    labels = {
        int(number.lstrip("#")): answers for number, *answers in map(str.split, filter(None, lines))
    }
    generated = [index for index, item in enumerate(items) if _CONFIDENCE_KEY in item]
    groups = {"authors": sorted(set(range(len(items))) - set(generated)), "generated": generated}
    for kind in Kind:
        groups[kind] = [index for index in generated if items[index]["kind"] == kind]
    for threshold in thresholds:
        for name in ("generated", *Kind):
            groups[f"{name} >= {threshold}"] = [
                index for index in groups[name] if items[index][_CONFIDENCE_KEY] >= threshold
            ]
    for index in generated:
        if source := items[index].get("source"):
            groups.setdefault(f"from {source}", []).append(index)
    letter = {"facts": None, "informative": "U"}.get(directory.name, "I")
    for name, indices in groups.items():
        if count := len(indices):
            true_count = sum(labels[index][0] == "T" for index in indices)
            line = f"  {name:22} {count:4}  nothing false {format_share(true_count, count):13}"
            if letter:
                positive_count = sum(labels[index][1] == letter for index in indices)
                line += f"  {_SECOND_LABELS[letter]} {format_share(positive_count, count)}"
            print(line)


def repeats_own_name(tag, text, site):
    """Returns whether `text` has only the words of the name and the type that `tag` describes."""
    index = get_index(site.file)
    names = f"{site.name} {index.get_text(site.member, 'type')}"
    if tag.name == "param":
        parameters = index.parse_parameters(site.member)
        nodes = [item.declaration for item in parameters if item.name == tag.subject]
        names = " ".join([tag.subject, *map(site.file.get_text, nodes)])
    if tag.name == "throws":
        names = f"{tag.subject} {_THROWS_WORDS}"
    stems = set(map(stem_word, extract_words(f"{names} {_TEMPLATE_WORDS}")))
    return stems.issuperset(map(stem_word, extract_words(text)))


def count_repeating_tags(arguments):
    glossator, counts = Glossator(arguments.model), defaultdict(Counter)
    options = {"only": "headers", "min_confidence": 0}
    with tempfile.TemporaryDirectory() as root:
        for project in arguments.projects:
            for _, result in annotate_sample(glossator, project, Path(root), arguments, **options):
                sites = index_sites(parse_java(result.annotation.source.data))
                for comment in result.annotation.comments:
                    site = sites[comment.line]
                    signature = f"{site.owner} {extract_excerpt(site).header} {_TEMPLATE_WORDS}"
                    for tag, text in read_javadoc(comment.text.strip()).tags.items():
                        is_repeated = repeats_own_name(tag, text, site)
                        is_derived = is_repeated or not find_novel_words(text, signature)
                        if arguments.list:
                            print(
                                f"{is_repeated:d}{is_derived:d} {site.name} @{' '.join(tag)} {text}"
                            )
                        for name in (f"@{tag.name}", "all"):
                            counts[name].update(
                                total=1,
                                repeated=is_repeated,
                                derived=is_derived,
                                result=text == "the result",
                            )
    for name, count in sorted(counts.items()):
        total = count["total"]
        print(
            f"{name:8} {total:5} tags: {format_share(count['repeated'], total)} only repeat their "
            f"name or type, {format_share(count['derived'], total)} have no content word beyond "
            f'the signature, {format_share(count["result"], total)} are "the result"'
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    draw, tally, tags = map(commands.add_parser, ("draw", "tally", "tags"))
    for command, function in ((draw, draw_sample), (tally, tally_labels)):
        command.add_argument("sample", type=Path)
        command.set_defaults(run=function)
    tags.set_defaults(run=count_repeating_tags)
    tags.add_argument("--list", action="store_true", help="print each tag after its two verdicts")
    for command in (draw, tags):
        command.add_argument("projects", type=Path, nargs="+")
        command.add_argument("--files", type=int, help="the number of random files of each project")
        command.add_argument("--strip", action="store_true", help="remove all comments first")
        command.add_argument("--model", type=Path)
        command.add_argument("--seed", type=int, default=1)
    draw.add_argument("--count", type=int, default=300, help="the number of default comments")
    draw.add_argument("--informative", type=int, default=0, help="that of informative comments")
    draw.add_argument("--facts", type=int, default=0, help="that of single facts")
    draw.add_argument(
        "--authors", type=int, default=0, help="that of authors' comments for each --count"
    )
    draw.add_argument("--only", choices=["headers", "snippets"], default="headers")
    draw.add_argument("--min-confidence", type=float, help="overrides the model's thresholds")
    tally.add_argument(
        "--at", type=float, nargs="*", default=[], help="also tally at these confidence thresholds"
    )
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
