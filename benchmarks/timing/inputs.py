"""Builds each benchmark's input in a temporary directory, from the command line's data paths."""

import json
import re
import shutil
import zipfile
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from tempfile import mkdtemp

from glossator.corpus.filters import is_copyleft, is_test_path
from glossator.corpus.shards import MANIFEST_FILENAME
from glossator.java.lexing import strip_comments

_BLANK_LINES = re.compile(r"\n\s*\n")


@dataclass(frozen=True)
class BenchmarkInputs:
    """The data paths, and the fraction `scale` of the data to use."""

    temp_directory: Path
    scale: float
    cache_directory: Path
    methods_path: Path | None
    jdk_archive: Path | None
    projects_directory: Path | None
    corpus_directory: Path | None

    def scale_count(self, count):
        return max(round(count * self.scale), 1)

    def create_directory(self, files=()):
        """Returns a new directory that holds `files`, which are `(name, text)` pairs."""
        directory = Path(mkdtemp(dir=self.temp_directory))
        for name, text in files:
            path = directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        return directory

    def sample_methods(self, max_count):
        """Returns up to `max_count` evenly spaced CodeXGLUE rows."""
        lines = self.methods_path.read_text("utf-8").strip().split("\n")
        count = self.scale_count(min(max_count, len(lines)))
        return [json.loads(line) for line in _select_evenly(lines, count)]

    def sample_jdk_files(self, prefix="", max_count=None, keep_comments=True):
        """Yields `(name, text)` for evenly spaced JDK files whose name starts with `prefix`."""
        with zipfile.ZipFile(self.jdk_archive) as archive:
            names = sorted(
                name
                for name in archive.namelist()
                if name.startswith(prefix) and name.endswith(".java") and ".." not in name
            )
            for name in _select_evenly(names, self.scale_count(max_count or len(names))):
                text = archive.read(name).decode("utf-8", "replace")
                yield (
                    name,
                    text if keep_comments else _BLANK_LINES.sub("\n\n", strip_comments(text)),
                )

    def sample_project_files(self):
        """Yields `(name, text)` for project files, except those that `mine` may skip unparsed."""
        paths = sorted(self.projects_directory.glob("*/**/*.java"))
        for path in _select_evenly(paths, self.scale_count(len(paths))):
            name, source = path.relative_to(self.projects_directory).as_posix(), path.read_bytes()
            if not (is_test_path(name) or is_copyleft(source)):
                yield name, source.decode("utf-8", "replace")

    def create_corpus(self, training_count, validation_count, copy_count=1):
        """Copies the smallest projects that reach each example count, `copy_count` times each."""
        manifest = json.loads((self.corpus_directory / MANIFEST_FILENAME).read_text("utf-8"))
        directory, copies = self.create_directory(), []
        for split, example_count in (("train", training_count), ("valid", validation_count)):
            projects = sorted(
                (project for project in manifest["projects"] if project["split"] == split),
                key=_count_examples,
            )
            totals = accumulate(map(_count_examples, projects), initial=0)
            selected = [
                project
                for project, total in zip(projects, totals, strict=False)
                if total < self.scale_count(example_count)
            ]
            for index, project in enumerate(selected * copy_count):
                shards = [f"{index}-{shard}" for shard in project["shards"]]
                for source_name, copy_name in zip(project["shards"], shards, strict=True):
                    shutil.copy(self.corpus_directory / source_name, directory / copy_name)
                copies.append(project | {"shards": shards})
        manifest_text = json.dumps(manifest | {"projects": copies})
        (directory / MANIFEST_FILENAME).write_text(manifest_text, "utf-8")
        return directory


def _select_evenly(items, count):
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def _count_examples(project):
    return sum(project["examples"].values())
