"""Compares the repairs of stale tags with the corrections that authors committed.

    python benchmarks/tag_fixes.py REPOSITORY... [--commits N] [--cases N] > sheet.txt

Each case is a declaration whose stale tag a commit corrected, with its old comment restored. A
repair is confirmed if the authors removed the same tag, or renamed it and kept its text. The other
repairs are printed for labelling, and the counts go to standard error.
"""

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from staleness_history import Repository

from glossator.analysis.type_resolver import TypeResolver
from glossator.check.pairing import pair_members
from glossator.check.rules import check_file
from glossator.edit.insertions import Replacement, apply_insertions
from glossator.java.declarations import find_members
from glossator.java.doc_tags import parse_attached_doc
from glossator.java.javadoc import read_javadoc
from glossator.java.parsing import parse_java
from glossator.project.settings import Settings

SETTINGS = Settings(visibility="private", select=("stale-tag",))
TAG_LINE = re.compile(r"^([-+])[\s*/]*@((?:param|throws|exception)\s+\S+|return)", re.MULTILINE)
#: A larger patch of one file is a rewrite.
MAX_PATCH_LENGTH = 8_000


def find_blob_pairs(repository, commit_count):
    """Returns the old and the new blob of each change that removes a tag, in a seeded order."""
    commits = repository.read_output("rev-list", "--no-merges", "HEAD").split()
    random.Random(0).shuffle(commits)
    patch = repository.read_output(
        *(
            "diff-tree",
            "--stdin",
            "-r",
            "-p",
            "-U0",
            "--full-index",
            "--diff-filter=M",
            "--",
            "*.java",
        ),
        stdin="\n".join([*commits[:commit_count], ""]),
    )
    pairs = []
    for commit in re.split(r"\n\w{40}\n", patch):
        sections = re.split(r"\nindex (?=\w{40}\.\.)", commit)[1:]
        selected = filter(removes_tag, sections)
        pairs += ((section[:40], section[42:82]) for section in islice(selected, 2))
    return pairs


def removes_tag(section):
    lines = TAG_LINE.findall(section) if len(section) < MAX_PATCH_LENGTH else []
    return any(sign == "-" and ("+", tag) not in lines for sign, tag in lines)


def find_cases(repository, old_blob, new_blob) -> Iterator[tuple]:
    """Yields the old site, the new site and the new file with the old comment, once for a file."""
    old_file, new_file = map(repository.parse_blob, (old_blob, new_blob))
    if not (old_file and new_file):
        return
    sites = list(find_members(new_file))
    old_sites = pair_members(list(find_members(old_file)), sites)
    for site in sites:
        old_site = old_sites.get(site.member.start_byte)
        old_doc, doc = old_site and parse_attached_doc(old_site), parse_attached_doc(site)
        if old_doc and doc and {it.tag for it in old_doc.tags} - {it.tag for it in doc.tags}:
            comment = old_file.data[old_doc.start : old_doc.end]
            data = apply_insertions(new_file.data, [Replacement(doc.start, comment, doc.end)])
            yield old_site, site, parse_java(data)


def measure_case(old_site, site, file, counts):
    """Counts the repairs of one case; returns whether it has a stale tag."""
    old_doc, doc = parse_attached_doc(old_site), parse_attached_doc(site)
    start, end = doc.start, doc.start + old_doc.end - old_doc.start
    line = file.data.count(b"\n", 0, site.member.start_byte + end - doc.end) + 1
    findings = [item for item in check_file(file, SETTINGS).findings if item.line == line]
    if not findings:
        return False
    report = check_file(file, SETTINGS, old_resolver=TypeResolver(old_site.file))
    new_findings = [item for item in report.findings if item.line == line]
    expected = read_javadoc(site.file.get_text_between(doc.start, doc.end)).tags
    original = read_javadoc(file.get_text_between(start, end)).tags
    unconfirmed = {}
    new_keys = {finding.key for finding in new_findings}
    for mode, finding in [
        *(("changed" if item.key in new_keys else "untouched", item) for item in findings),
        *(("changed, --since", item) for item in new_findings),
    ]:
        counts[mode, "findings"] += 1
        if finding.repair:
            [splice] = finding.repair.replacements
            data = apply_insertions(file.data[:end], [splice])
            repaired = read_javadoc(data[start:].decode(errors="replace")).tags
            added, removed = repaired.items() - original.items(), original.keys() - repaired.keys()
            kept_texts = {original[tag] for tag in removed} & {
                text for tag, text in expected.items() if tag not in original
            }
            is_confirmed = added <= expected.items() if splice.content else not kept_texts
            counts[mode, "confirmed" if is_confirmed else "to label"] += 1
            if not is_confirmed:
                unconfirmed.setdefault(finding.repair.title, []).append(mode)
    for title, modes in unconfirmed.items():
        print(f"## {title} ({'; '.join(modes)})")
        print("restored:", format_words(file.get_text_between(start, end), 600))
        print("authors: ", format_words(site.file.get_text_between(doc.start, doc.end), 600))
        for label, version in (("old code:", old_site), ("new code:", site)):
            print(label, format_words(version.file.get_text(version.member), 300))
    return True


def format_words(text, max_length):
    return " ".join(word for word in text.split() if word != "*")[:max_length]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=1000, help="searched in each repository")
    parser.add_argument("--cases", type=int, default=40, help="at most, in each repository")
    arguments = parser.parse_args()
    counts = Counter()
    for repository in map(Repository, arguments.repositories):
        case_count = 0
        for blobs in find_blob_pairs(repository, arguments.commits):
            case_count += any(
                measure_case(*case, counts) for case in find_cases(repository, *blobs)
            )
            if case_count == arguments.cases:
                break
    for (mode, outcome), count in sorted(counts.items()):
        print(f"{mode}: {count} {outcome}", file=sys.stderr)


if __name__ == "__main__":
    main()
