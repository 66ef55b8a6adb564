"""Measures whether the bundled model can tell that a change made a summary stale.

    python benchmarks/staleness_model.py DIRECTORY

DIRECTORY is the output of `staleness.py mine`. A changed method is positive if the same commit
edited its summary. Its score is how much less likely the old summary is under the new code.
"""

import json
import sys
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from staleness_history import RAW_CHANGE, Repository

from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY, ModelDirectory
from glossator.backends.masking import mask_literals
from glossator.backends.onnx.runtime import OnnxRuntime
from glossator.check.pairing import pair_members
from glossator.check.staleness.changes import list_tokens
from glossator.encoding.encoder_inputs import build_encoder_inputs
from glossator.encoding.subword_vocabulary import END, START
from glossator.encoding.word_vocabulary import load_vocabulary
from glossator.java.comment_cleaning import clean_summary
from glossator.java.comments import get_doc_comment_text
from glossator.java.declarations import find_members
from glossator.java.excerpts import extract_excerpt
from glossator.java.javadoc import read_javadoc
from glossator.java.sites import Kind, Site

_MAX_COUNT_PER_LABEL = 10


class SummaryScorer:
    """Computes the likelihood of a given summary."""

    def __init__(self) -> None:
        directory = ModelDirectory.read(BUNDLED_MODEL_DIRECTORY)
        self._preset, self._runtime = directory.preset, OnnxRuntime(directory)
        self._vocabulary = load_vocabulary(directory.files, self._preset)

    def compute_log_probability(self, site: Site, summary: str) -> float:
        """Returns the mean for a token. One that the decoder does not list counts as its last."""
        vocabulary = self._vocabulary
        streams = build_encoder_inputs(mask_literals(extract_excerpt(site)), self._preset, None)
        encoding = self._runtime.run_encoder(list(map(vocabulary.encode_stream, streams)))
        run_step = self._runtime.create_step_function(encoding)
        prompt = vocabulary.encode_prompt(None, self._preset.cue_length)
        token_ids = vocabulary.encode_text(summary)[: self._preset.comment_tokens]
        total = 0.0
        for previous_id, token_id in zip([START, *token_ids], [*token_ids, END], strict=True):
            [scores], [top_ids] = run_step([previous_id], [0], [prompt])
            total += scores[top_ids.index(token_id) if token_id in top_ids else -1]
        return total / (len(token_ids) + 1)


def find_changed_methods(sample: dict) -> Iterator[tuple[Site, Site]]:
    """Yields the old and the new version of each method with a summary whose code changed."""
    repository = Repository(Path(sample["path"]))
    for commit in sample["commits"]:
        diff = repository.read_output("diff-tree", "-r", "--diff-filter=M", commit, "--", "*.java")
        for *blobs, _ in RAW_CHANGE.findall(diff):
            if not all(files := list(map(repository.parse_blob, blobs))):
                continue
            old_sites, sites = (list(find_members(file)) for file in files)
            old_versions = pair_members(old_sites, sites)
            for site in sites:
                old = old_versions.get(site.member.start_byte)
                if not (old and site.kind is Kind.METHOD and site.comments):
                    continue
                is_changed = list_tokens(old.file, old.member) != list_tokens(
                    site.file, site.member
                )
                if is_changed and _read_summary(old) and _read_summary(site):
                    yield old, site


def _read_summary(site: Site) -> str:
    summary = read_javadoc(get_doc_comment_text(site) or "").summary
    return "" if "inheritDoc" in summary else clean_summary(summary, site.kind, site.name)


def main() -> None:
    """Prints the area under the ROC curve, and the recall at 1% of false alarms."""
    scorer, scores, seconds = SummaryScorer(), {True: [], False: []}, 0.0
    for sample in json.loads(Path(sys.argv[1], "samples.json").read_text()):
        counts = {True: 0, False: 0}
        for old, site in find_changed_methods(sample):
            summary = _read_summary(old)
            is_edited = summary != _read_summary(site)
            if counts[is_edited] < _MAX_COUNT_PER_LABEL * (1 if is_edited else 2):
                counts[is_edited] += 1
                start = time.process_time()
                before, after = (scorer.compute_log_probability(x, summary) for x in (old, site))
                seconds += time.process_time() - start
                scores[is_edited].append(before - after)
    positives, negatives = scores[True], sorted(scores[False])
    wins = sum((high > low) + (high == low) / 2 for high, low in product(positives, negatives))
    threshold = negatives[-1 - len(negatives) // 100]
    print(f"{len(positives)} edited and {len(negatives)} kept summaries")
    print(f"area under the ROC curve: {wins / len(positives) / len(negatives):.2f}")
    print(f"found at 1% of false alarms: {sum(score > threshold for score in positives)}")
    print(f"CPU time for a method: {1000 * seconds / (len(positives) + len(negatives)):.0f} ms")


if __name__ == "__main__":
    main()
