"""`glossator mine`, on directories and repositories that the tests create."""

import os
import signal
import subprocess
import sys
import time

import pytest

from glossator.corpus.locking import lock_directory
from glossator.corpus.mining import mine_corpus
from glossator.corpus.projects import list_java_files, read_files, resolve_projects
from glossator.corpus.shards import Corpus
from glossator.corpus.splits import SplitRow, read_splits
from glossator.errors import GlossatorError

LONG_BODY = " ".join(f"step{n}(part{n});" for n in range(60))


def build_method(name, summary=None, body="work();"):
    return f"/** {summary or f'Runs the {name} job'}. */\nvoid {name}() {{ {body} }}\n"


def write_project(directory, *methods, file="Jobs.java"):
    (directory / file).parent.mkdir(parents=True, exist_ok=True)
    (directory / file).write_text(f"class Jobs {{\n{''.join(methods)}}}\n")
    return directory


def run_git(directory, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-C", directory, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit_files(directory):
    run_git(directory, "init")
    run_git(directory, "add", ".")
    run_git(directory, "commit", "-m", "Change")
    return run_git(directory, "rev-parse", "HEAD")


def write_split_table(directory, *rows):
    lines = ["repository split commit", *rows]
    (directory / "splits.tsv").write_text("\n".join(lines).replace(" ", "\t"))
    return directory / "splits.tsv"


def list_names(corpus, split):
    return [example.excerpt.name for example in corpus.iterate_examples(split)]


def read_directory(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def read_sources(path, splits=None):
    [resolved] = resolve_projects([path], splits)
    files = list_java_files(resolved)
    return [
        (file.path, data) for file, data in zip(files, read_files(resolved, files), strict=True)
    ]


def test_command_reports_splits_and_drop_reasons(tmp_path, run):
    jobs = write_project(
        tmp_path / "farm",
        build_method("sow"),
        build_method("reap", "TODO"),
        build_method("a", "TODO"),
    )
    result = run("mine", jobs, "--out", tmp_path / "corpus")
    assert result.returncode == 0
    assert [" ".join(line.split()) for line in result.stdout.decode().splitlines()] == [
        "train: 1 project, 1 method",
        "valid: 0 projects",
        "test: 0 projects",
        "dropped:",
        "2 TODO",
    ]
    assert read_directory(tmp_path / "corpus").keys() == {"corpus.json", "train-0000-0.parquet"}
    [example] = Corpus.open(tmp_path / "corpus").iterate_examples("train")
    assert (example.project, example.path, example.line) == ("farm", "Jobs.java", 3)


def test_directory_work_tree_and_bare_repository_have_equal_sources(tmp_path):
    farm = tmp_path / "farm"
    for file in ("a/B.java", "a.b/C.java", "caf\xe9 au lait/D.java"):
        write_project(farm, build_method("sow"), file=file)
    (farm / "Link.java").symlink_to("a/B.java")
    (farm / ".gitignore").write_text("build/\n")
    expected = read_sources(farm)
    commit_files(farm)
    write_project(farm, build_method("sow"), file="build/Made.java")
    run_git(tmp_path, "clone", "--bare", "farm", "bare.git")
    assert len(expected) == 3
    assert read_sources(farm) == read_sources(tmp_path / "bare.git") == expected


def test_oversized_file_in_repository_is_reported(tmp_path):
    farm = write_project(tmp_path / "farm", build_method("sow"))
    write_project(farm, build_method("reap"), " " * 10**7, file="Huge.java")
    commit_files(farm)
    run_git(tmp_path, "clone", "--bare", "farm", "bare.git")
    skipped_files = {}
    resolved = resolve_projects([tmp_path / "bare.git"], None)
    corpus = mine_corpus(
        resolved, tmp_path / "corpus", 10, 1, on_skipped_file=skipped_files.__setitem__
    )
    assert skipped_files == {
        tmp_path / "bare.git/Huge.java": "the file is larger than the limit of 10 MB"
    }
    assert list_names(corpus, "train") == ["sow"]


def test_missing_blobs_of_partial_clone_are_not_fetched(tmp_path):
    farm = write_project(tmp_path / "farm", build_method("sow"))
    commit_files(farm)
    run_git(farm, "config", "uploadpack.allowFilter", "true")
    run_git(tmp_path, "clone", "--bare", "--filter=blob:none", farm.as_uri(), "thin.git")
    packs = read_directory(tmp_path / "thin.git" / "objects" / "pack")
    with pytest.raises(GlossatorError):
        mine_corpus(
            resolve_projects([tmp_path / "thin.git"], None), tmp_path / "corpus", cap=10, jobs=1
        )
    assert read_directory(tmp_path / "thin.git" / "objects" / "pack") == packs


def test_commit_in_split_table_overrides_files_on_disk(tmp_path):
    farm = write_project(tmp_path / "owner" / "farm", build_method("sow"))
    old_sources, first_commit = read_sources(farm), commit_files(farm)
    commit_files(write_project(farm, build_method("reap")))
    splits = write_split_table(tmp_path, f"owner/farm valid {first_commit[:10]}")
    assert read_sources(farm, splits) == old_sources != read_sources(farm)
    [resolved] = resolve_projects([farm], splits)
    assert (resolved.name, resolved.split, resolved.commit) == ("owner/farm", "valid", first_commit)
    for invalid_commit in ("f" * 40, "--all"):
        with pytest.raises(GlossatorError, match=f"has no commit {invalid_commit}"):
            resolve_projects([farm], write_split_table(tmp_path, f"farm train {invalid_commit}"))


def test_duplicates_are_kept_in_held_out_split(tmp_path):
    near_duplicate = build_method("long", body=LONG_BODY.replace("part59", "other"))
    overloads = [build_method("put", body=f"work({n});") for n in range(5)]
    directories = [
        write_project(
            tmp_path / "a",
            build_method("both", body="WORK ( ) ;"),
            near_duplicate,
            build_method("own"),
            *overloads,
        ),
        write_project(tmp_path / "b", build_method("both"), build_method("second")),
        write_project(tmp_path / "c", build_method("both"), build_method("long", body=LONG_BODY)),
    ]
    resolved = resolve_projects(
        directories, write_split_table(tmp_path, "a train", "b valid", "c test")
    )
    corpus = mine_corpus(resolved, tmp_path / "corpus", cap=100, jobs=1)
    assert list_names(corpus, "test") == ["both", "long"]
    assert list_names(corpus, "valid") == ["second"]
    assert list_names(corpus, "train") == ["own", "put", "put", "put"]
    assert corpus.manifest["dropped"] == {
        "exact duplicate": 2,
        "near duplicate across splits": 1,
        "sentence repeated within its project": 2,
    }


def test_cap_sample_is_uniform_and_independent_of_process_count(tmp_path):
    for index in range(450):
        write_project(tmp_path / "farm", build_method(f"job{index:03}"), file=f"F{index:03}.java")
    resolved = resolve_projects([tmp_path / "farm"], None)
    serial, parallel = (
        mine_corpus(resolved, tmp_path / f"by{jobs}", cap=50, jobs=jobs) for jobs in (1, 2)
    )
    assert read_directory(serial.directory) == read_directory(parallel.directory)
    assert serial.manifest["dropped"] == {"over its project's cap": 400}
    kept_names = list_names(serial, "train")
    assert (len(kept_names), kept_names[0] < "job100", kept_names[-1] > "job350") == (
        50,
        True,
        True,
    )


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_interrupted_run_is_cleaned_up_and_next_run_succeeds(tmp_path, signal_name):
    small, large = write_project(tmp_path / "a", build_method("sow")), tmp_path / "b"
    for index in range(1000):
        write_project(
            large, *(build_method(f"job{index}x{n}") for n in range(20)), file=f"F{index}.java"
        )
    splits, output_directory = (
        write_split_table(tmp_path, "a test", "b train"),
        tmp_path / "made" / "corpus",
    )
    arguments = ["mine", small, large, "--splits", splits, "--out", output_directory, "--jobs", "1"]
    command = [sys.executable, "-m", "glossator", *arguments]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A background test process ignores SIGINT, and its children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(output_directory.glob("*.parquet")):
            time.sleep(0.005)
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if signal_name == "SIGINT" else os.kill)(
            process.pid, getattr(signal, signal_name)
        )
        # The pipe closes only once every worker has exited.
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode != 0
    assert list(output_directory.parent.iterdir()) == (
        [output_directory] if signal_name == "SIGKILL" else []
    )
    mine_corpus(resolve_projects([small], None), output_directory, cap=10, jobs=1)
    assert read_directory(output_directory).keys() == {"corpus.json", "train-0000-0.parquet"}


@pytest.mark.parametrize("methods", [1, 200], ids=["in a shard", "in the spool file"])
def test_full_disk_leaves_no_partial_output(tmp_path, methods):
    resource = pytest.importorskip("resource")
    write_project(tmp_path / "farm", *(build_method(f"job{n}") for n in range(methods)))
    result = subprocess.run(
        [sys.executable, "-m", "glossator", "mine", "farm", "--out", "corpus"],
        cwd=tmp_path,
        capture_output=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert (result.returncode, result.stderr) == (2, b"glossator: corpus: file too large\n")
    assert list(tmp_path.iterdir()) == [tmp_path / "farm"]


def test_existing_or_locked_output_directory_is_unchanged(tmp_path):
    resolved = resolve_projects([write_project(tmp_path / "farm", build_method("sow"))], None)
    for existing_path in (tmp_path / "farm", tmp_path / "farm" / "Jobs.java"):
        with pytest.raises(GlossatorError, match="exists already"):
            mine_corpus(resolved, existing_path, cap=10)
    with lock_directory(tmp_path / "busy"):
        (tmp_path / "busy" / "train-0000-0.parquet").touch()
        with pytest.raises(GlossatorError, match="another Glossator is working"):
            mine_corpus(resolved, tmp_path / "busy", cap=10)
        assert (tmp_path / "busy" / "train-0000-0.parquet").exists()


def test_invalid_projects_are_rejected(tmp_path):
    with pytest.raises(GlossatorError, match="no such directory"):
        resolve_projects([tmp_path / "nowhere"], None)
    with pytest.raises(GlossatorError, match="same name, 'farm'"):
        resolve_projects(
            [write_project(tmp_path / "a" / "farm"), write_project(tmp_path / "b" / "farm")], None
        )
    with pytest.raises(GlossatorError, match="no row for"):
        resolve_projects([tmp_path / "a"], write_split_table(tmp_path, "b train"))
    run_git(tmp_path, "init", "--bare", "empty.git")
    with pytest.raises(GlossatorError, match="has no commit HEAD"):
        resolve_projects([tmp_path / "empty.git"], None)
    with pytest.raises(GlossatorError, match="no usable comment"):
        mine_corpus(resolve_projects([tmp_path / "a"], None), tmp_path / "corpus", cap=10, jobs=1)
    assert not (tmp_path / "corpus").exists()


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfrepository\tsplit\r\nfarm\ttest\r\n",
        b"My projects\n\n Repository \tSPLIT\t\r\t\t\r farm\tTest \t",
        b'split\tnote\trepository\n"test"\t"two\nlines"\t"farm"\ntest\t\tfarm\n',
    ],
)
def test_split_table_accepts_common_file_variations(tmp_path, content):
    (tmp_path / "t").write_bytes(content)
    assert read_splits(tmp_path / "t") == {"farm": SplitRow("farm", "test", "")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "expected a header"),
        (b"repository,split\nfarm,test\n", "expected a header with the tab-separated"),
        ("repository\tsplit\n".encode("utf-16"), "save the table as UTF-8"),
        (b"repository\tsplit\tsplit\n", ":1: two columns are named split"),
        (b"repository\tsplit\n\nfarm\tdev\n", ":3: split must be train, valid or test, got 'dev'"),
        (b"repository\tsplit\nfarm\ttest\nfarm\ttrain\n", ":3: farm has another split or commit"),
        (b"repository\tsplit\n\ttest\n", ":2: the repository column is empty"),
        (b'repository\tsplit\n"farm\ttest\n', ":2: not a tab-separated table"),
    ],
)
def test_invalid_split_table_is_rejected(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(GlossatorError, match=message):
        read_splits(tmp_path / "t")


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (None, "not a corpus"),
        ('{"format": 1, "proj', "damaged corpus"),
        ('{"format": 1}', "damaged corpus"),
        ('{"format": 1, "projects": [{"split": "test", "shards": ["x"]}]}', "x is missing"),
        ('{"format": 3}', "upgrade Glossator"),
    ],
)
def test_invalid_corpus_is_rejected(tmp_path, manifest, message):
    if manifest:
        (tmp_path / "corpus.json").write_text(manifest)
    with pytest.raises(GlossatorError, match=message):
        Corpus.open(tmp_path)
