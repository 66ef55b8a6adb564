"""Which comments `adapt` reads from a project, and how it splits them."""

import shutil
import time
from itertools import combinations

import pytest
from toy_projects import write_project

from glossator.errors import GlossatorError
from glossator.project.discovery import discover_files
from glossator.project.settings import SettingsResolver
from glossator.training.finetuning.arguments import Deadline
from glossator.training.finetuning.dataset import read_comments, split_dataset


def read_project(directory, encoding="utf-8", deadline=None, problems=None):
    def on_problem(path, problem):
        problems.append(path.name)

    files = list(discover_files([directory], resolver=SettingsResolver(encoding=encoding)))
    return read_comments(files, deadline or Deadline(10), on_problem)


def test_licence_and_test_filters_do_not_apply(tmp_path):
    header = "// Under the GNU General Public License.\n"
    write_project(tmp_path / "src" / "test" / "java", ["the"], header=header)
    assert list(map(len, read_project(tmp_path))) == [20] * 25


def test_generated_and_ignored_files_are_skipped(tmp_path):
    write_project(tmp_path / "made", ["the"], file_count=2, header='@Generated("tool")\n')
    write_project(tmp_path / "vendor", ["the"], file_count=2)
    (tmp_path / ".gitignore").write_text("vendor/\n")
    assert read_project(tmp_path) == [[], []]


def test_unparsable_file_is_reported_and_the_others_are_read(tmp_path):
    write_project(tmp_path, ["the"], file_count=2)
    (tmp_path / "Broken.java").write_text("class Broken { /* ")
    problems = []
    assert sum(map(len, read_project(tmp_path, problems=problems))) == 40
    assert problems == ["Broken.java"]


@pytest.mark.parametrize(
    ("encoding", "declared_encoding", "line_end"),
    [("utf-8-sig", "utf-8", "\r\n"), ("utf-16", "utf-16", "\n")],
)
def test_encodings_and_line_endings_give_the_same_examples(
    tmp_path, encoding, declared_encoding, line_end
):
    expected = read_project(write_project(tmp_path, ["the"], file_count=2))
    for file in tmp_path.iterdir():
        file.write_text(file.read_text("utf-8"), encoding, newline=line_end)
    assert read_project(tmp_path, declared_encoding) == expected


def test_reading_stops_after_its_fraction_of_the_deadline(tmp_path):
    write_project(tmp_path, ["the"], file_count=2)
    assert read_project(tmp_path, deadline=Deadline(2, start_time=time.monotonic() - 60)) == []


def test_splits_share_no_file_and_no_comment(tmp_path):
    shutil.copytree(write_project(tmp_path / "one", ["the"]), tmp_path / "copy")
    splits = vars(split_dataset(read_project(tmp_path))).values()
    for one, other in combinations(splits, 2):
        for key in (
            lambda example: example.path,
            lambda example: (example.excerpt.code, example.summary),
        ):
            assert set(map(key, one)).isdisjoint(map(key, other))


def test_splits_do_not_depend_on_the_project_path(tmp_path):
    first, second = (
        split_dataset(read_project(write_project(tmp_path / name, ["the"])))
        for name in ("a", "b/c")
    )
    assert first == second
    assert [len({example.path for example in split}) for split in vars(first).values()] == [
        19,
        2,
        4,
    ]


def test_file_with_most_comments_goes_to_the_training_split(tmp_path):
    files = read_project(write_project(tmp_path, ["the"]))
    large = [example for file in files[:15] for example in file]
    splits = split_dataset([large, *files[15:]])
    assert set(large).isdisjoint(splits.held_out + splits.validation)


def test_one_file_or_its_copies_are_too_few(tmp_path):
    files = read_project(write_project(tmp_path, ["the"]))
    for file_examples in ([[example for file in files for example in file]], files[:1] * 25):
        with pytest.raises(GlossatorError, match="duplicates, or in too few files"):
            split_dataset(file_examples)
