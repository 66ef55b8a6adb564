"""The splits of projects that no table lists."""

import json
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.corpus.projects import resolve_projects
from glossator.corpus.splits import assign_splits
from glossator.errors import GlossatorError

NAMES = st.sets(st.text("abcdef", min_size=1, max_size=4), min_size=1, max_size=12)
#: A test project and a validation project.
HELD_OUT_NAMES = ("p9", "p21")


def test_a_tenth_is_held_out_for_validation_and_a_tenth_for_testing():
    counts = Counter(assign_splits(f"project{n}" for n in range(10_000)).values())
    assert [round(counts[split], -2) for split in ("train", "valid", "test")] == [8000, 1000, 1000]


def test_adding_a_project_moves_no_other(tmp_path):
    directories, previous = [], {}
    for index in range(30):
        directories.append(tmp_path / f"p{index}")
        directories[-1].mkdir()
        projects = resolve_projects(directories, None)
        splits = {project.name: project.split for project in projects}
        assert previous.items() <= splits.items()
        previous = splits
    assert set(splits.values()) == {"train", "valid", "test"}
    assert resolve_projects(directories[::-1], None) == projects


@given(NAMES, NAMES)
def test_splits_do_not_depend_on_the_other_projects(names, added_names):
    names |= {"p0"}  # A training project.
    assert assign_splits(names).items() <= assign_splits(names | added_names).items()


def test_only_a_validation_project_is_promoted_to_training():
    test_name, validation_name = HELD_OUT_NAMES
    splits = assign_splits(["p0", test_name, validation_name])
    assert list(splits.values()) == ["train", "test", "valid"]
    assert assign_splits(HELD_OUT_NAMES) == {test_name: "test", validation_name: "train"}
    assert assign_splits([validation_name]) == {validation_name: "train"}
    with pytest.raises(GlossatorError, match="no project is left for training"):
        assign_splits([test_name])


@given(NAMES, NAMES)
def test_adding_projects_moves_none_into_or_out_of_testing(names, added_names):
    names |= {HELD_OUT_NAMES[1]}
    before, after = assign_splits(names), assign_splits(names | added_names)
    assert all((before[name] == "test") == (after[name] == "test") for name in names)


def test_error_gives_a_splits_option_that_works(tmp_path, run):
    candidates = [f'"it\'s" 100%s $HOME {index}' for index in range(99)]
    splits = assign_splits(candidates)
    names = [name for name, split in splits.items() if split == "test"][:2]
    for name in names:
        (tmp_path / name).mkdir()
        (tmp_path / name / "Farm.java").write_text(
            "class Farm {\n  /** Sows the north field. */\n  void sow() { work(); }\n}\n"
        )
    arguments = ["mine", *names, "--out", "corpus", "--jobs", "1"]
    result = run(*arguments, cwd=tmp_path)
    assert result.returncode == 2
    assert not (tmp_path / "corpus").exists()

    option = result.stderr.decode().partition(", add ")[2]
    command = ["bash", "-c", f'"$@" {option}', "bash", sys.executable, "-m", "glossator"]
    subprocess.run([*command, *arguments], cwd=tmp_path, check=True, capture_output=True)
    projects = json.loads((tmp_path / "corpus" / "corpus.json").read_text())["projects"]
    assert {project["name"]: project["split"] for project in projects} == {
        names[0]: "train",
        names[1]: "test",
    }
