"""Measures the staleness rules of `check` on real git histories and on untouched code.

    python benchmarks/staleness.py mine DIRECTORY REPOSITORY...
    python benchmarks/staleness.py corrections DIRECTORY
    python benchmarks/staleness.py commits DIRECTORY
    python benchmarks/staleness.py untouched DIRECTORY PROJECT...
    python benchmarks/staleness.py tally DIRECTORY

`mine` samples commits and corrected comments, and writes `corrections.txt`, which shows no result
of `check`. `commits` and `untouched` write their findings to a sheet of the same name. The labels
of the sheet NAME.txt go in NAME.labels. `corrections` checks those that are labelled real.
"""

import argparse
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import ndiff
from hashlib import sha256
from pathlib import Path

from staleness_history import (
    RAW_CHANGE,
    Change,
    Correction,
    Repository,
    find_removed_words,
    mine_history,
)

from glossator.check.files import FileCheckResult, check_files
from glossator.check.findings import Finding
from glossator.check.staleness.detection import STALENESS_RULES
from glossator.check.staleness.project_removals import (
    FileImpact,
    find_project_removals,
    select_affected_files,
)
from glossator.check.staleness.words import WORD, find_code_words
from glossator.project.base_version import BaseCommit
from glossator.project.changed_lines import ALL_LINES
from glossator.project.discovery import DiscoveredFile, discover_files
from glossator.project.settings import SettingsResolver

_CORRECTION_INSTRUCTIONS = """\
Write one line for each item: its id, then T or F.
T: the old comment had a name, a value, an exception or a statement about null that was wrong for
the code after the commit, and the commit corrected or deleted those words.
F: any other edit, such as rewording, markup, or the deletion of words that were still true.
"""
_FINDING_INSTRUCTIONS = """\
Write one line for each item: its id, then T or F, and for an item with a repair, T or F again.
T: the quoted words are wrong for the code, so that a maintainer would change one or the other.
For the repair, T: it makes those words right. When torn, say F.
"""
_MAX_ITEM_COUNT, _MAX_CODE_LINES = 100, 30


def mine_repositories(directory: Path, paths: list[Path]) -> None:
    """Writes the sample of each repository in `paths`, and the sheet of their corrections."""
    samples, items = [], {}
    for path in paths:
        repository = Repository(path)
        sample = mine_history(repository)
        samples.append({"path": str(path.resolve())} | sample._asdict())
        items |= {
            _get_id(item): _format_correction(repository, item) for item in sample.corrections
        }
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "samples.json").write_text(json.dumps(samples))
    _write_sheet(directory / "corrections.txt", _CORRECTION_INSTRUCTIONS, items)


def check_corrections(directory: Path) -> None:
    """Restores each comment that is labelled as corrected, and records the rules that find it."""
    labels, results = _read_labels(directory / "corrections.labels"), {}
    for sample, repository in _open_work_trees(directory):
        corrections = [
            Correction(Change(*change), *rest) for change, *rest in sample["corrections"]
        ]
        for correction in corrections:
            if labels.get(_get_id(correction)) == ["T"]:
                rules = _check_correction(repository, correction)
                results[_get_id(correction)] = [correction.kind, rules]
    (directory / "corrections.json").write_text(json.dumps(results))


def check_commits(directory: Path) -> None:
    """Runs `check --since` on each suspect commit, and writes the sheet of the findings."""
    items = {}
    for sample, repository in _open_work_trees(directory):
        commits = repository.read_output(
            "rev-list", "--no-walk", "--reverse", *sample["suspect_commits"]
        )
        for commit in commits.split():
            repository.read_output("checkout", "--quiet", "--force", commit)
            files = _discover_files(repository.directory, f"{commit}^")
            results = check_files(select_affected_files(files), worker_count=1)
            items |= _format_findings(results, f"commit {commit}")
    _write_finding_sheet(directory / "commits.txt", items)


def check_projects(directory: Path, projects: list[Path]) -> None:
    """Runs `check` on each of `projects`, and writes the sheet of the findings."""
    jobs = ((file, ALL_LINES) for project in projects for file in _discover_files(project))
    directory.mkdir(parents=True, exist_ok=True)
    items = _format_findings(check_files(jobs, worker_count=1), "")
    _write_finding_sheet(directory / "untouched.txt", items)


def print_tally(directory: Path) -> None:
    """Prints the recall on corrections, and the precision of the labelled findings and repairs."""
    path = directory / "corrections.json"
    results = json.loads(path.read_text()).values() if path.exists() else ()
    for kind, count in (Counter(kind for kind, _ in results) + Counter(all=len(results))).items():
        found_count = sum(bool(rules) for other, rules in results if kind in (other, "all"))
        print(f"corrections of kind {kind}: found {found_count} of {count}")
    for name in ("commits", "untouched"):
        labels = _read_labels(directory / f"{name}.labels").values()
        for position, noun in enumerate(("findings", "repairs")):
            verdicts = [label[position] for label in labels if len(label) > position]
            print(f"{name}: {verdicts.count('T')} of {len(verdicts)} {noun} are right")


def _open_work_trees(directory: Path) -> Iterator[tuple[dict, Repository]]:
    """Yields each sample with a clone that checks out only Java files."""
    for index, sample in enumerate(json.loads((directory / "samples.json").read_text())):
        clone = directory.resolve() / f"clone-{index}"
        if not clone.exists():
            subprocess.run(["git", "clone", "-q", "-n", "-s", sample["path"], clone], check=True)
            Repository(clone).read_output("sparse-checkout", "set", "--no-cone", "*.java")
        yield sample, Repository(clone)


def _discover_files(path: Path, since: str | None = None) -> list[DiscoveredFile]:
    selected = ("stale-*", "broken-reference")
    resolver = SettingsResolver(since=since, visibility="private", select=selected)
    return list(discover_files([path], (), resolver))


def _check_correction(repository: Repository, correction: Correction) -> list[str]:
    """Returns the rules of the findings on the words that `correction` removed."""
    change, (start, end) = correction.change, correction.new_span
    old_comment, comment = _read_comments(repository, correction)
    words = set(WORD.findall(" ".join(find_removed_words(old_comment, comment)))) - {"param"}
    data, path = repository.read_blob(change.new_blob), repository.directory / change.path
    repository.read_output("checkout", "--quiet", "--force", change.commit)
    path.write_bytes(data[:start] + old_comment.encode(errors="surrogateescape") + data[end:])
    base = _read_base(repository, correction, words)
    old_name = next((old for old, new in base.new_names.items() if new == change.path), None)
    removals = find_project_removals(base, "utf-8").removals
    jobs = [
        (file, FileImpact(ALL_LINES.spans, base, old_name, removals, has_mention=True))
        for file in _discover_files(path)
    ]
    first_line = data.count(b"\n", 0, start) + 1
    return [
        finding.rule
        for result in check_files(jobs, worker_count=1)
        for finding in (*result.report.findings, *result.report.known_findings)
        if first_line <= finding.start.line <= first_line + old_comment.count("\n")
        if not words.isdisjoint(WORD.findall(finding.key.subject))
    ]


def _read_base(repository: Repository, correction: Correction, words: set[str]) -> BaseCommit:
    """Returns the base commit. To save time, it omits the changed files that have no `words`."""
    base, change = correction.base_commit, correction.change
    patterns = [part for word in words if len(word) > 3 for part in ("-e", word)] or ["-e", "$$$"]
    matches = repository.read_output("grep", "-lwF", *patterns, base, "--", "*.java", check=False)
    selected = {line.partition(":")[2] for line in matches.splitlines()[:50]}
    diff = repository.read_output(
        "diff-tree", "-r", "-M", "-l200", base, change.commit, "--", "*.java"
    )
    blob_ids, new_names = {}, {}
    for old_blob, new_blob, paths in RAW_CHANGE.findall(diff):
        old_name, new_name = paths.partition("\t")[0], paths.rpartition("\t")[2]
        if old_blob.strip("0") and (old_name in selected or new_name == change.path):
            blob_ids[old_name] = old_blob
            if new_blob.strip("0"):
                new_names[old_name] = new_name
    return BaseCommit(repository.directory, base, blob_ids, new_names)


def _read_comments(repository: Repository, correction: Correction) -> tuple[str, str]:
    change = correction.change
    old, new = (
        repository.read_blob(blob)[slice(*span)].decode(errors="surrogateescape")
        for blob, span in (
            (change.old_blob, correction.old_span),
            (change.new_blob, correction.new_span),
        )
    )
    return old, new


def _format_correction(repository: Repository, correction: Correction) -> str:
    old, new = _read_comments(repository, correction)
    change = correction.change
    versions = [repository.read_blob(blob) for blob in (change.old_blob, change.new_blob)]
    old_words, words = (find_code_words(data.decode(errors="replace")) for data in versions)
    removed = set(WORD.findall(" ".join(find_removed_words(old, new))))
    lines = ndiff(*([" ".join(line.split()) for line in text.splitlines()] for text in (old, new)))
    code = versions[1][correction.new_span[1] :].decode(errors="replace")
    return "\n".join(
        [
            Path(change.path).name,
            *[line for line in lines if line[0] in "+-" and len(line) > 4][:10],
            f"code: {' '.join(code[:400].split())[:160]}",
            f"the file's code lost {sorted(removed & old_words - words)}",
            f"and still has {sorted(word for word in removed & words if not word.islower())}",
        ]
    )


def _format_findings(results: Iterable[FileCheckResult], origin: str) -> dict[str, str]:
    """Formats the first finding of each rule in each file: the others often repeat it."""
    items = {}
    for result in results:
        findings = [item for item in result.report.findings if item.rule in STALENESS_RULES]
        for finding in {item.rule: item for item in reversed(findings)}.values():
            heading = f"{result.path.name}:{finding.start.line} {origin}"
            text = f"{heading}\n{_format_finding(result, finding)}"
            items[_get_id((result.path.name, origin, finding.key))] = text
    return items


def _format_finding(result: FileCheckResult, finding: Finding) -> str:
    lines = result.path.read_text(errors="replace").split("\n")
    first_line = max(finding.start.line - 2, 0)
    comment = lines[first_line : finding.start.line + 1]
    code_length = 1 if finding.rule in ("stale-name", "stale-link") else _MAX_CODE_LINES
    code = lines[finding.line - 1 : finding.end_line][: code_length + 1]
    repair = f" REPAIR: {finding.repair.title}" if finding.repair else ""
    excerpt = [line.strip() for line in (*comment, *code)]
    return "\n".join([f"{finding.message} [{finding.rule}]{repair}", *filter(None, excerpt)])


def _write_finding_sheet(path: Path, items: dict[str, str]) -> None:
    sample = random.Random(0).sample(sorted(items), min(len(items), _MAX_ITEM_COUNT))
    _write_sheet(path, _FINDING_INSTRUCTIONS, {key: items[key] for key in sample})
    print(f"{path} has {len(sample)} of {len(items)} findings")


def _write_sheet(path: Path, instructions: str, items: dict[str, str]) -> None:
    sections = (f"== {key} {items[key]}" for key in sorted(items))
    path.write_text("\n".join([instructions, *sections, ""]), errors="replace")


def _read_labels(path: Path) -> dict[str, list[str]]:
    text = path.read_text() if path.exists() else ""
    return {key: verdicts.split() for key, verdicts in re.findall(r"(\w{5})((?: [TF]\b)+)", text)}


def _get_id(item: object) -> str:
    return sha256(json.dumps(item).encode()).hexdigest()[:5]


def main() -> None:
    """Runs the command in `sys.argv`."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=("mine", "corrections", "commits", "untouched", "tally"))
    parser.add_argument("directory", type=Path)
    parser.add_argument("paths", type=Path, nargs="*")
    arguments = parser.parse_args()
    match arguments.command:
        case "mine":
            mine_repositories(arguments.directory, arguments.paths)
        case "corrections":
            check_corrections(arguments.directory)
        case "commits":
            check_commits(arguments.directory)
        case "untouched":
            check_projects(arguments.directory, arguments.paths)
        case "tally":
            print_tally(arguments.directory)


if __name__ == "__main__":
    main()
