"""Mines projects into a corpus, in parallel."""

import os
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from heapq import heappush, heappushpop
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from glossator.corpus.duplicates import Deduplicator
from glossator.corpus.examples import SPLITS, Example
from glossator.corpus.extraction_worker import ExtractionResult, create_tasks, run_task
from glossator.corpus.locking import LOCK_FILENAME, is_empty_directory, lock_directory
from glossator.corpus.projects import Project
from glossator.corpus.shards import MANIFEST_FILENAME, Corpus, write_corpus_manifest, write_shards
from glossator.errors import GlossatorError
from glossator.parallel import map_in_processes
from glossator.storage import TEMP_PREFIX


class ExampleSampler:
    """Selects the `cap` examples with the lowest hashes: a uniform, deterministic sample.

    The examples wait in the file `spool`, so only the hashes are held in memory.
    """

    def __init__(self, cap: int, spool: IO[bytes]) -> None:
        self.candidate_count = 0
        self._cap, self._spool = cap, spool
        self._batch_count = 0
        #: A max-heap of the lowest hashes, stored negated.
        self._heap: list[int] = []

    def add_batch(self, pickled_examples: bytes, hashes: dict[int, int]) -> None:
        """Adds a pickled list of examples. `hashes` maps each eligible index to a unique hash."""
        pickle.dump((pickled_examples, hashes), self._spool)
        self._batch_count += 1
        for value in hashes.values():
            (heappush if self.candidate_count < self._cap else heappushpop)(self._heap, -value)
            self.candidate_count += 1

    def __iter__(self) -> Iterator[Example]:
        """Yields the selected examples in the order in which they were added."""
        self._spool.seek(0)
        for _ in range(self._batch_count):
            pickled_examples, hashes = pickle.load(self._spool)
            examples = pickle.loads(pickled_examples)
            yield from (
                examples[index] for index, value in hashes.items() if -value >= self._heap[0]
            )


def mine_corpus(
    projects: Sequence[Project],
    output_directory: Path,
    cap: int,
    jobs: int | None = None,
    on_project: Callable[[Project], None] = lambda _: None,
    on_skipped_file: Callable[[Path, str], None] = lambda _path, _reason: None,
) -> Corpus:
    """Writes up to `cap` examples of each project to the new `output_directory`.

    `projects` must be in the order that `resolve_projects` returns.
    """
    drop_counts: Counter[str] = Counter()
    deduplicator = Deduplicator()
    records = []
    all_results = map_in_processes(run_task, create_tasks(projects), jobs, items_per_worker=8)
    with _open_output_directory(output_directory), closing(all_results):
        for index, (project, results) in enumerate(groupby(all_results, attrgetter("project"))):
            deduplicator.start_project(project.split)
            kind_counts: Counter[str] = Counter()
            # The system's temporary directory may be a RAM disk, so spool beside the corpus.
            with TemporaryFile(prefix=TEMP_PREFIX, dir=output_directory) as spool:
                sampler = ExampleSampler(cap, spool)
                file_count = _add_unique_examples(
                    results, deduplicator, sampler, drop_counts, on_skipped_file
                )
                stem = f"{project.split}-{index:04}"
                shards = write_shards(output_directory, stem, _count_kinds(sampler, kind_counts))
            if sampler.candidate_count > cap:
                drop_counts["over its project's cap"] += sampler.candidate_count - cap
            records.append(
                {
                    "name": project.name,
                    "split": project.split,
                    "commit": project.commit,
                    "files": file_count,
                    "examples": kind_counts,
                    "shards": shards,
                }
            )
            on_project(project)
        if not any(record["shards"] for record in records):
            raise GlossatorError("found no usable comment in the Java files of these projects")
        dropped = dict(sorted(drop_counts.items(), key=lambda item: (-item[1], item[0])))
        write_corpus_manifest(output_directory, {"projects": records, "dropped": dropped})
    return Corpus.open(output_directory)


@contextmanager
def _open_output_directory(directory: Path) -> Iterator[None]:
    """Locks a new `directory`, or that of a killed run. Deletes the shards if the block fails."""

    def delete_unlisted_shards() -> None:
        for split in () if (directory / MANIFEST_FILENAME).exists() else SPLITS:
            for shard_path in directory.glob(f"{split}-*.parquet"):
                shard_path.unlink()

    exists_error = GlossatorError(f"{directory}: exists already; --out must be a new directory")
    if not (is_empty_directory(directory) or (directory / LOCK_FILENAME).exists()):
        raise exists_error
    is_new = not directory.exists()
    try:
        with lock_directory(directory):
            # Checked under the lock, because another run may have just finished.
            if (directory / MANIFEST_FILENAME).exists():
                raise exists_error
            delete_unlisted_shards()
            try:
                yield
            except OSError as error:
                if error.filename or not error.errno:
                    raise
                # A write error has no file name, and pyarrow's has a verbose message.
                raise OSError(error.errno, os.strerror(error.errno), directory) from error
            finally:
                delete_unlisted_shards()
    finally:
        if is_new:
            with suppress(OSError):  # After a successful run, it is not empty.
                directory.rmdir()


def _add_unique_examples(
    results: Iterable[ExtractionResult],
    deduplicator: Deduplicator,
    sampler: ExampleSampler,
    drop_counts: Counter[str],
    on_skipped_file: Callable[[Path, str], None],
) -> int:
    """Adds the non-duplicate examples of `results` to `sampler`, and returns the file count."""
    file_count = 0
    for result in results:
        drop_counts.update(result.drop_counts)
        file_count += result.file_count
        for path, cause in result.skipped_files:
            on_skipped_file(result.project.location / path, cause)
        unique_hashes = {}
        for index, fingerprint in enumerate(result.fingerprints):
            if reason := deduplicator.get_rejection_reason(fingerprint):
                drop_counts[reason] += 1
            else:
                unique_hashes[index] = fingerprint.content_hash
        sampler.add_batch(result.pickled_examples, unique_hashes)
    return file_count


def _count_kinds(examples: Iterable[Example], kind_counts: Counter[str]) -> Iterator[Example]:
    for example in examples:
        kind_counts[example.excerpt.kind] += 1
        yield example
