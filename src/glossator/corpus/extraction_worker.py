"""The part of mining that runs in worker processes. It avoids pyarrow, which is slow to import."""

import gc
import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from glossator.corpus.duplicates import Fingerprint, compute_fingerprints
from glossator.corpus.examples import Example
from glossator.corpus.extraction import extract_source_examples
from glossator.corpus.projects import FileEntry, Project, list_java_files, read_files
from glossator.errors import SourceError
from glossator.java.parsing import check_size
from glossator.text.identifiers import split_subwords

#: Large enough to amortize starting git, and small enough to balance the load across workers.
_BYTES_PER_TASK, _FILES_PER_TASK = 500_000, 200


class ExtractionTask(NamedTuple):
    """A batch of files from one project."""

    project: Project
    files: list[FileEntry]


@dataclass(frozen=True)
class ExtractionResult:
    """The output of one `ExtractionTask`."""

    project: Project
    file_count: int
    #: A pickled `list[Example]`. The parent process spools it to disk without unpickling it.
    pickled_examples: bytes
    fingerprints: list[Fingerprint]
    drop_counts: Counter[str]
    #: The path and the reason for each file that was too large to read.
    skipped_files: list[tuple[str, str]]


def create_tasks(projects: Sequence[Project]) -> Iterator[ExtractionTask]:
    """Batches the files of `projects` in order, with at least one task for each project."""
    for project in projects:
        files: list[FileEntry] = []
        byte_count = 0
        for entry in list_java_files(project):
            if byte_count >= _BYTES_PER_TASK or len(files) >= _FILES_PER_TASK:
                yield ExtractionTask(project, files)
                files, byte_count = [], 0
            files.append(entry)
            byte_count += entry.size
        yield ExtractionTask(project, files)


def run_task(task: ExtractionTask) -> ExtractionResult:
    """Extracts the examples of `task`. It changes global state, so run it in a worker process."""
    # Extraction creates no reference cycles, so frequent garbage collection frees nothing.
    gc.set_threshold(100_000)
    # The scope model caches its own features for each identifier, so this cache gets no hits.
    split_subwords.cache_clear()
    drop_counts: Counter[str] = Counter()
    files, skipped_files = [], []
    for entry in task.files:
        try:
            check_size(entry.size)
            files.append(entry)
        except SourceError as error:
            drop_counts["file: cannot be parsed"] += 1
            skipped_files.append((entry.path, error.cause))
    examples: list[Example] = []
    for entry, source in zip(files, read_files(task.project, files), strict=True):
        if source is None:
            drop_counts["file: unreadable"] += 1
        else:
            path = entry.path.encode("utf-8", "replace").decode()
            examples += extract_source_examples(task.project.name, path, source, drop_counts)
    return ExtractionResult(
        task.project,
        len(task.files),
        pickle.dumps(examples),
        compute_fingerprints(examples),
        drop_counts,
        skipped_files,
    )
