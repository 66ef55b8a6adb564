import subprocess
import sys

import pytest
from hypothesis import settings
from llm_mock import MockServer

from glossator import Glossator
from glossator.annotate.annotator import annotate_source
from glossator.generation.generator import GeneratedComment
from glossator.generation.scheduler import GenerationScheduler
from glossator.presets.preset import Preset
from glossator.project.options import Options
from glossator.project.source_file import DecodedSource

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache_directory(tmp_path_factory):
    """Replaces the user's cache directory and removes the user's LLM, in child processes too."""
    directory = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOSSATOR_CACHE_DIR", str(directory))
        for name in ("URL", "MODEL", "API_KEY"):
            patch.delenv(f"GLOSSATOR_LLM_{name}", raising=False)
        yield directory


@pytest.fixture(scope="session")
def glossator():
    """The API with the bundled model."""
    return Glossator()


@pytest.fixture
def llm_server(tmp_path, monkeypatch):
    """A mock of an LLM's server, and an empty cache for its replies."""
    monkeypatch.setenv("GLOSSATOR_CACHE_DIR", str(tmp_path / "cache"))
    with MockServer() as server:
        yield server


@pytest.fixture(scope="session")
def run():
    """Runs the real command in a new process; its output is bytes."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "glossator", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, check=False, **options)

    return run


class _FixedTextGenerator:
    """Replaces the model in tests that need to choose its output, or that do not depend on it."""

    llm = None
    max_snippet_confidence = 1.0
    preset = Preset.load("glossator")

    def __init__(self, text):
        self._text = text

    def get_threshold(self, kind):
        return 0.0

    def generate_comments(self, jobs):
        return [
            GeneratedComment(self._text, 1.0, tuple((tag, self._text) for tag in request.tags))
            for request, _ in jobs
        ]


@pytest.fixture(scope="session")
def annotate_with():
    """Annotates bytes with `text` as every summary and tag text. Only the model is replaced."""

    def annotate_with(text, source, encoding="utf-8", **options):
        scheduler = GenerationScheduler(_FixedTextGenerator(text))
        decoded = DecodedSource.decode(source, encoding)
        return annotate_source(scheduler, Options(visibility="private", **options), decoded)

    return annotate_with


@pytest.fixture(scope="session")
def git_apply():
    """Runs `git apply` on `patch` in `directory`."""

    def git_apply(patch, directory):
        command = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"]
        subprocess.run(command, input=patch, cwd=directory, check=True)

    return git_apply
