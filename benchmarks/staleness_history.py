"""Mines a git history for file changes, and for the comments that their authors corrected."""

import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import chain, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from glossator.check.pairing import pair_members
from glossator.check.staleness.prose import Comment, find_header_comment, find_inline_comments
from glossator.errors import SourceError
from glossator.java.comments import is_generated
from glossator.java.declarations import find_members
from glossator.java.lexing import strip_comments
from glossator.java.parsing import JavaFile, parse_java

#: Larger commits are imports and mass reformatting.
MAX_FILES_PER_COMMIT = 20
MAX_FILE_BYTES = 100_000
MAX_SCANNED_CHANGES, MAX_SAMPLED_COMMITS, MAX_SUSPECT_COMMITS, MAX_CORRECTIONS = 2500, 50, 10, 25
_NEARBY_LINE_COUNT = 20
#: The old blob, the new blob and the one or two paths in a line of `git diff --raw`.
RAW_CHANGE = re.compile(r" (\w{40}) (\w{40}) [A-Z]\d*\t(.*)")
#: The number of versions searched for the one in which a comment was written.
_MAX_VERSIONS = 40
_COMMENT_LINE = re.compile(
    r"^([-+])(?:\s*/?\*|.*?(?<!:)//)(?!\s*@(?:author|since|version))(.*)", re.M
)
_WORD = re.compile(r"(?:@param\s+)?[\w$]+(?:\.\d+)?")
#: The kind of a correction is that of the first pattern that matches a removed word.
_CORRECTION_KINDS = {
    "exception": re.compile(r"\w+(?:Exception|Error)"),
    "null": re.compile(r"null"),
    "value": re.compile(r"[\d.]+|true|false"),
    "parameter": re.compile(r"@param .+"),
    "name": re.compile(r"\w*[a-z][A-Z]\w*|[A-Z]+_\w+"),
}


class Change(NamedTuple):
    """One commit's change to one file."""

    commit: str
    path: str
    old_blob: str
    new_blob: str


class Correction(NamedTuple):
    """A comment from which a commit removed a name, a value, an exception or `null`."""

    change: Change
    kind: str
    #: The byte offsets of the comment in the old and in the new blob.
    old_span: tuple[int, int]
    new_span: tuple[int, int]
    #: The commit in which the old comment was written.
    base_commit: str


class Repository:
    """Reads the objects of a git repository."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._command = ["git", "-C", str(directory)]
        self._reader = subprocess.Popen(
            [*self._command, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def read_output(self, *arguments: str, stdin: str = "", check: bool = True) -> str:
        """Returns the standard output of a git command."""
        return subprocess.run(
            [*self._command, *arguments], input=stdin.encode(), capture_output=True, check=check
        ).stdout.decode(errors="replace")

    def read_blob(self, blob: str) -> bytes:
        """Returns the content of `blob`; empty if the repository lacks it."""
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{blob}\n".encode())
        self._reader.stdin.flush()
        size = self._reader.stdout.readline().split()[-1]
        return self._reader.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""

    def parse_blob(self, blob: str) -> JavaFile | None:
        """Parses `blob`; None if it is too large, generated or invalid."""
        data = self.read_blob(blob)
        try:
            file = parse_java(data) if 0 < len(data) <= MAX_FILE_BYTES else None
        except SourceError:
            return None
        return None if file is None or is_generated(file) else file


class Sample(NamedTuple):
    """Seeded samples of one history."""

    #: Commits that edit Java files.
    commits: list[str]
    #: Commits that remove a word from the code, and leave it in a comment.
    suspect_commits: list[str]
    corrections: list[Correction]


def mine_history(repository: Repository) -> Sample:
    """Samples the commits of `repository` that edit at most `MAX_FILES_PER_COMMIT` Java files."""
    commits = _list_commits(repository)
    origins = {change.new_blob: change for commit in commits for change in commit}
    edits = ([change for change in commit if change.old_blob.strip("0")] for commit in commits)
    commits = [commit for commit in edits if 0 < len(commit) <= MAX_FILES_PER_COMMIT]
    random.Random(0).shuffle(commits)
    changes = [change for commit in commits for change in commit][:MAX_SCANNED_CHANGES]
    hunks = _read_hunks(repository, changes)
    edited = (change for change in changes if any(map(_has_correction, hunks[change.new_blob])))
    # One commit can repeat a correction in many comments, so each gives at most one.
    corrections = (
        correction
        for _, group in groupby(edited, attrgetter("commit"))
        for correction in islice(
            chain.from_iterable(_find_corrections(repository, change, origins) for change in group),
            1,
        )
    )
    suspect_commits = (
        commit
        for commit, group in groupby(changes, attrgetter("commit"))
        if any(_has_lost_word(repository, change, hunks[change.new_blob]) for change in group)
        or _has_lost_type(repository, commit)
    )
    return Sample(
        [commit[0].commit for commit in commits[:MAX_SAMPLED_COMMITS]],
        list(islice(suspect_commits, MAX_SUSPECT_COMMITS)),
        list(islice(corrections, MAX_CORRECTIONS)),
    )


def _list_commits(repository: Repository) -> list[list[Change]]:
    log = repository.read_output(
        *("log", "--no-merges", "--format=%x00%H", "--raw", "--no-abbrev", "-M", "-l100"),
        *("--diff-filter=AMR", "--", "*.java"),
    )
    return [
        [
            Change(entry[:40], paths.rpartition("\t")[2], old_blob, new_blob)
            for old_blob, new_blob, paths in RAW_CHANGE.findall(entry)
            if old_blob != new_blob
        ]
        for entry in log.split("\0")[1:]
    ]


def _read_hunks(repository: Repository, changes: list[Change]) -> dict[str, list[str]]:
    """Returns the hunks of `changes` by their new blob, which select the files worth parsing."""
    commits = "".join(f"{commit}\n" for commit in dict.fromkeys(item.commit for item in changes))
    patch = repository.read_output(
        *("diff-tree", "--stdin", "-r", "-p", "-U0", "-w", "--full-index", "--diff-filter=M"),
        *("--", "*.java"),
        stdin=commits,
    )
    sections = re.split(r"\nindex (?=\w{40}\.\.)", patch)[1:]
    return defaultdict(list, {section[42:82]: section.split("\n@@ ")[1:] for section in sections})


def _has_correction(hunk: str) -> bool:
    texts = defaultdict(str)
    for sign, text in _COMMENT_LINE.findall(hunk):
        texts[sign] += f"{text}\n"
    is_small = 0 < len(texts["-"]) < 400 and len(texts["+"]) < 600
    return is_small and _classify_correction(texts["-"], texts["+"]) is not None


def _has_lost_word(repository: Repository, change: Change, hunks: list[str]) -> bool:
    """Whether a hunk removes a name, a value, an exception or `null` that a comment above has."""
    lines = None
    for hunk in hunks:
        removed, added = (
            strip_comments("\n".join(re.findall(rf"\n{sign}(?!\s*\*)(.*)", hunk)))
            for sign in ("-", r"\+")
        )
        words = {
            word
            for word in find_removed_words(removed, added) - {"0", "1", "true", "false"}
            if _classify_correction(word, "") and (word != "null" or "return null" in removed)
        }
        if not words:
            continue
        if lines is None:
            lines = repository.read_blob(change.new_blob).decode(errors="replace").split("\n")
        line = int(re.findall(r"\+(\d+)", hunk)[0])
        nearby = "\n".join(lines[max(line - _NEARBY_LINE_COUNT, 0) : line + _NEARBY_LINE_COUNT])
        comments = " ".join(re.findall(r"^\s*(?:/?\*|//)[^;\n]*$", nearby, re.MULTILINE))
        code = "\n".join(re.findall(r"^\s*+[^*/].*", nearby, re.MULTILINE))
        if words & (find_removed_words(comments, code) | {"null"} & set(_WORD.findall(comments))):
            return True
    return False


def _has_lost_type(repository: Repository, commit: str) -> bool:
    """Whether `commit` deletes or renames a file whose type a Java file still names."""
    diff = repository.read_output("diff-tree", "-r", "--diff-filter=AD", commit, "--", "*.java")
    names = {True: set(), False: set()}
    for old_blob, _, path in RAW_CHANGE.findall(diff):
        names[bool(old_blob.strip("0"))].add(Path(path).stem)
    patterns = [part for name in names[True] - names[False] for part in ("-e", name)]
    search = ("grep", "-lwF", *patterns, commit, "--", "*.java")
    return bool(patterns and repository.read_output(*search, check=False))


def _classify_correction(old_text: str, new_text: str) -> str | None:
    removed = find_removed_words(old_text, new_text)
    kinds = (
        kind for kind, pattern in _CORRECTION_KINDS.items() if any(map(pattern.fullmatch, removed))
    )
    return next(kinds, None)


def find_removed_words(old_text: str, new_text: str) -> set[str]:
    """Returns the words that only `old_text` has. `@param` and its name are one word."""
    old_words, new_words = (
        {" ".join(word.split()) for word in _WORD.findall(text)} for text in (old_text, new_text)
    )
    return old_words - new_words


def _find_corrections(
    repository: Repository, change: Change, origins: dict[str, Change]
) -> Iterator[Correction]:
    old_file, new_file = map(repository.parse_blob, (change.old_blob, change.new_blob))
    if not (old_file and new_file):
        return
    sites = list(find_members(new_file))
    old_sites = pair_members(list(find_members(old_file)), sites)
    for site in sites:
        if not (old_site := old_sites.get(site.member.start_byte)):
            continue
        pairs = [(find_header_comment(old_site), find_header_comment(site))]
        old_code, code = (version.file.get_text(version.member) for version in (old_site, site))
        if old_code != code:
            pairs += _pair_comments(find_inline_comments(old_site), find_inline_comments(site))
        for old, new in pairs:
            if not (old and new) or old.source == new.source:
                continue
            if kind := _classify_correction(_join_sentences(old), _join_sentences(new)):
                base = _find_first_commit(repository, change.old_blob, old, origins)
                yield Correction(change, kind, old.span, new.span, base or f"{change.commit}^")


def _pair_comments(old: list[Comment], new: list[Comment]) -> Iterator[tuple[Comment, Comment]]:
    """Pairs the inline comments that a change edited, and did not rewrite."""
    old_texts, new_texts = (list(map(_join_sentences, comments)) for comments in (old, new))
    for operation, old_start, old_end, start, end in SequenceMatcher(
        None, old_texts, new_texts, autojunk=False
    ).get_opcodes():
        if operation == "replace" and old_end - old_start == end - start:
            for old_index, index in enumerate(range(start, end), old_start):
                if SequenceMatcher(None, old_texts[old_index], new_texts[index]).ratio() > 0.6:
                    yield old[old_index], new[index]


def _join_sentences(comment: Comment) -> str:
    return " ".join(sentence.words for sentence in comment.sentences)


def _find_first_commit(
    repository: Repository, blob: str, comment: Comment, origins: dict[str, Change]
) -> str | None:
    """Finds the earliest commit whose version of `blob` has `comment`, white space aside."""
    text, commit = b"".join(comment.site.file.data[slice(*comment.span)].split()), None
    for _ in range(_MAX_VERSIONS):
        if blob not in origins or text not in b"".join(repository.read_blob(blob).split()):
            break
        commit, blob = origins[blob].commit, origins[blob].old_blob
    return commit
