"""Known findings, which are not reported again, and the file that stores them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from glossator.check.findings import FindingKey, Rule
from glossator.errors import GlossatorError
from glossator.storage import write_file_atomically

FORMAT_VERSION = 1
_HEADER = f"# Glossator baseline, format {FORMAT_VERSION}"
_HEADER_PATTERN = re.compile(r"# Glossator baseline, format (\d{1,9})\s*")
_ENTRY = re.compile(r"(\S+)\s+([a-z]+(?:-[a-z]+)+)(?!\S)(.*)")
_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


class Baseline:
    """A multiset of known findings."""

    def __init__(self, keys: Iterable[FindingKey]) -> None:
        self._subjects: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        #: The symbols of each name, which differ in their parameter types.
        self._overloads: defaultdict[str, set[str]] = defaultdict(set)
        for symbol, rule, subject in keys:
            self._subjects[symbol, rule].append(subject)
            self._overloads[symbol.partition("(")[0]].add(symbol)

    def match_keys(self, keys: Sequence[FindingKey], symbols: Collection[str] = ()) -> list[bool]:
        """Returns whether each of one file's `keys` is known. An entry matches one key at most.

        `symbols` are all those of the file. They show which methods have other parameter types.
        """
        old_symbols = self._find_old_signatures(symbols)
        keys = [key._replace(symbol=old_symbols.get(key.symbol, key.symbol)) for key in keys]
        unmatched = {
            group: Counter(self._subjects.get(group, ())) for group in {key[:2] for key in keys}
        }
        matches = []
        for symbol, rule, subject in keys:
            matches.append(unmatched[symbol, rule][subject] > 0)
            unmatched[symbol, rule][subject] -= matches[-1]
        # An undocumented parameter stays known under a new name.
        spare_counts = {group: subjects.total() for group, subjects in unmatched.items()}
        for index, (symbol, rule, _) in enumerate(keys):
            if rule == Rule.MISSING_TAG and not matches[index] and spare_counts[symbol, rule]:
                spare_counts[symbol, rule] -= 1
                matches[index] = True
        return matches

    def _find_old_signatures(self, symbols: Collection[str]) -> dict[str, str]:
        """Maps the overloads without entries to the only one that has entries and is gone."""
        overloads = defaultdict(set)
        for symbol in symbols:
            overloads[symbol.partition("(")[0]].add(symbol)
        old_symbols: dict[str, str] = {}
        for name, present in overloads.items():
            known = self._overloads.get(name, set())
            if len(removed := known - present) == 1:
                old_symbols |= dict.fromkeys(present - known, removed.pop())
        return old_symbols


def load_baseline(path: Path) -> Baseline:
    """Reads the baseline at `path`, unless it is cached; raises `GlossatorError` if it cannot."""
    if not path.is_file():
        raise GlossatorError(
            f"{path}: the baseline does not exist; create it with check --write-baseline {path}"
        )
    status = path.stat()
    return _read_baseline(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=8)
def _read_baseline(path: Path, *_version: int) -> Baseline:
    keys = []
    for line_number, line in enumerate(_read_entry_lines(path), 2):
        if line.startswith(_CONFLICT_MARKERS):
            raise GlossatorError(f"{path}:{line_number}: an unresolved merge conflict")
        if line.strip() and not line.startswith("# "):
            if not (entry := _ENTRY.fullmatch(line.strip())):
                raise GlossatorError(
                    f"{path}:{line_number}: expected a symbol and a rule id, got {line[:80]!r}"
                )
            keys.append(FindingKey(entry[1], entry[2], entry[3].strip()))
    return Baseline(keys)


def _read_entry_lines(path: Path) -> list[str]:
    """Returns the lines after the header, which it validates."""
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        header = _HEADER_PATTERN.fullmatch(stream.readline(100))
        if not header:
            raise GlossatorError(f"{path}: not a baseline: its first line is not {_HEADER!r}")
        if int(header[1]) > FORMAT_VERSION:
            raise GlossatorError(
                f"{path}: this baseline has format {header[1]}, and this Glossator reads formats "
                f"up to {FORMAT_VERSION}: upgrade Glossator"
            )
        return stream.read().split("\n")


def validate_baseline_destination(path: Path) -> None:
    """Raises `GlossatorError` unless `path` can be created, is empty, or is a baseline."""
    if not path.parent.is_dir():
        raise GlossatorError(f"--write-baseline: the directory {path.parent} does not exist")
    if path.exists() and not path.is_file():
        raise GlossatorError(f"--write-baseline: {path} is not a regular file")
    if path.exists() and path.stat().st_size:
        _read_entry_lines(path)


def write_baseline(path: Path, keys: Iterable[FindingKey]) -> None:
    """Replaces the file at `path` with `keys`, sorted and one to a line."""
    lines = [_HEADER, *sorted(" ".join(key).rstrip() for key in keys)]
    with write_file_atomically(path.resolve()) as temp_path:
        temp_path.write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
