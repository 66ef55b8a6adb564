"""A toy task: a method's comment is its verb and its noun, which a model must learn to copy."""

import os
import random

import pytest
import torch

from glossator.corpus import mining, projects

TINY_SETTINGS = (
    "vocabulary=500 width=32 heads=2 feedforward=64 encoder_layers=1 decoder_layers=1 batch=24 "
    "code_tokens=24 context_tokens=8 tree_tokens=60 learning_rate=0.01 exemplar_share=0"
)
VERBS = {"open": "Opens", "close": "Closes", "load": "Loads", "paint": "Paints"}


@pytest.fixture(scope="session", autouse=True)
def _use_one_thread():
    """Models this small are fastest on one thread."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


@pytest.fixture(scope="session")
def tiny_settings():
    return TINY_SETTINGS.split()


@pytest.fixture(scope="session")
def one_thread_environment():
    return os.environ | {"OMP_NUM_THREADS": "1"}


@pytest.fixture(scope="session")
def toy_project(tmp_path_factory):
    """One project of nine files, so a tenth of them rounds down to 0."""
    rng = random.Random(0)
    nouns = [a + b + c for a in "bdgmt" for b in "aeiou" for c in ("rn", "lk", "sp", "x", "m")]
    rng.shuffle(nouns)
    directory = tmp_path_factory.mktemp("toy") / "shed"
    directory.mkdir()
    for index in range(9):
        methods = [
            f"  /** {summary} the {noun}. */\n  public void {verb}{noun.title()}() {{ work(); }}\n"
            for noun in nouns[index::9]
            for verb, summary in VERBS.items()
        ]
        (directory / f"Shed{index}.java").write_text(
            f"public class Shed {{\n{''.join(methods)}}}\n"
        )
    return directory


@pytest.fixture(scope="session")
def toy_corpus(toy_project):
    planned_projects = projects.resolve_projects([toy_project], None)
    return mining.mine_corpus(planned_projects, toy_project.parent / "corpus", cap=1000, jobs=1)
