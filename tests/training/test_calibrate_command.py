"""From a model's texts to its calibration: draw, label, merge and `glossator calibrate`."""

import json
import math
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from glossator import Glossator, GlossatorError
from glossator.artifacts.manifest import Manifest
from glossator.artifacts.model_directory import ModelDirectory
from glossator.cli.calibrate import calibrate
from glossator.generation.generator import CommentGenerator
from glossator.training.calibration import choose_threshold, fit_regression
from glossator.training.label_features import Sample, compute_samples
from glossator.training.labels import read_labels, write_labels

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "labels.py"
TINY_MODEL = Path(__file__).parent / "old_formats" / "model_1"
KNOWN_NOUNS = ("Barn", "Golk", "Dem", "Dorn", "Gam", "Belk")


def run_script(*arguments):
    command = [sys.executable, SCRIPT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def create_repository(directory):
    """The tiny model describes the methods with `KNOWN_NOUNS`, and guesses at the others."""
    directory.mkdir(parents=True)
    for index in range(30):
        first, second, third, documented = (KNOWN_NOUNS[(index + n) % 6] for n in range(4))
        names = [f"open{first}", f"load{second}", f"paint{third}", f"open{first}AfterQuit", "zip"]
        methods = [f"  public void {name}(int size) {{ work(size, size); }}\n" for name in names]
        methods.append(f"  /** Paints the {documented.lower()} again. */\n")
        methods.append(f"  public void paint{third}Again(int size) {{ work(size, size); }}\n")
        (directory / f"Shed{index}.java").write_text(
            f"public class Shed {{\n{''.join(methods)}}}\n"
        )
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Add sheds"]):
        subprocess.run(["git", *command], cwd=directory, check=True, capture_output=True)


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    root = tmp_path_factory.mktemp("calibrate")
    create_repository(repository := root / "acme" / "shed")
    replace(ModelDirectory.read(TINY_MODEL), calibration={}).write(root / "model")
    options = ["--projects", root, "--model", root / "model", "--count=500", "--sheet-size=100"]
    result = run_script("draw", root / "sample", "acme/shed", *options)
    assert result.returncode == 0, result.stderr
    answers = []
    for index, entry in enumerate(json.loads((root / "sample" / "key.json").read_bytes())):
        line = (repository / entry["path"]).read_text().splitlines()[entry["line"] - 1]
        is_true = "AfterQuit" not in line and entry["text"].split()[-1] in line.lower()
        answers.append(f"{index} {'T' if is_true else 'F because'}\n")
    (root / "sample" / "answers-1.txt").write_text("".join(answers))
    assert run_script("merge", root / "sample", "--out", root / "labels.json").returncode == 0
    for path in repository.glob("*.java"):
        path.unlink()
    return SimpleNamespace(root=root, labels_path=root / "labels.json", count=len(answers))


@pytest.fixture
def model_directory(drawn, tmp_path):
    return shutil.copytree(drawn.root / "model", tmp_path / "model")


def test_calibrated_model_writes_only_the_true_texts(drawn, model_directory, run):
    source = (TINY_MODEL.parent / "Shed.java").read_bytes()
    arguments = ("annotate", "-", "--model", model_directory)
    assert b"is uncalibrated" in run(*arguments, input=source).stderr
    result = run("calibrate", model_directory, "--labels", drawn.labels_path, cwd=drawn.root)
    assert result.returncode == 0, result.stderr
    assert b"cross-validated AUC" in result.stdout
    assert b"uncalibrated" not in run(*arguments, input=source).stderr
    manifest = Manifest.read(model_directory)
    assert manifest.training["calibration"]["auc"]["header"] > 0.9
    assert (manifest.thresholds["field"], manifest.thresholds["snippet"]) == ("rules-only", None)
    methods = (
        f"public void {name}(int size) {{ work(size, size); }}\n"
        for name in ("openBarn", "openBarnAfterQuit")
    )
    annotation = Glossator(model_directory).annotate(
        f"public class Shed {{\n{''.join(methods)}}}\n"
    )
    assert [
        comment.name for comment in annotation.comments if comment.summary == "Opens the barn."
    ] == ["openBarn"]


def test_every_drawn_text_is_generated_again_and_labels_hold_no_code(drawn):
    labels = read_labels(drawn.labels_path)
    samples = compute_samples(
        CommentGenerator(drawn.root / "model"), labels, drawn.root, lambda _: None
    )
    assert len(samples) == len(labels) == drawn.count
    assert {sample.text_type for sample in samples} >= {"header", "tag", "exemplar"}
    assert "work(" not in drawn.labels_path.read_text()
    assert len(list((drawn.root / "sample").glob("sheet-*.txt"))) == math.ceil(drawn.count / 100)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": "a text of another model"}, "generates only 0 of the 1 labelled texts"),
        ({"repository": "acme/barn"}, "--projects must hold a clone of acme/barn"),
        ({"commit": "0" * 40}, "git failed in"),
        ({"line": 999}, "Shed0.java:999 at commit .* no site starts there"),
        ({}, "too few labels"),
    ],
)
def test_unusable_labels_leave_the_model_unchanged(drawn, model_directory, change, message):
    before, path = Manifest.read(model_directory), model_directory.parent / "labels.json"
    write_labels(path, [replace(read_labels(drawn.labels_path)[0], **change)], "a test")
    with pytest.raises(GlossatorError, match=message):
        calibrate(model_directory, path, drawn.root)
    assert Manifest.read(model_directory) == before


@pytest.mark.parametrize(
    "change", [{"is_true": "F"}, {"path": "../A.java"}, {"commit": "HEAD"}, {"verdict": 1}]
)
def test_invalid_label_is_named(drawn, tmp_path, change):
    row = json.loads(drawn.labels_path.read_bytes())["labels"][0] | change
    (tmp_path / "labels.json").write_text(json.dumps({"format": 1, "labels": [row]}))
    with pytest.raises(GlossatorError, match=rf"labels\[0\] is invalid: .*{next(iter(change))}"):
        read_labels(tmp_path / "labels.json")


@pytest.mark.parametrize("answers", ["0 T\n0 F\n", "0 T\n1 maybe\n", "0 T\n9999 T\n"])
def test_invalid_answer_is_named(drawn, tmp_path, answers):
    shutil.copy(drawn.root / "sample" / "key.json", tmp_path)
    (tmp_path / "answers-1.txt").write_text(answers)
    result = run_script("merge", tmp_path, "--out", tmp_path / "labels.json")
    assert result.returncode and "answers-1.txt:2: " in result.stderr


def test_fit_recovers_weights_and_keeps_their_signs():
    generator, samples = random.Random(0), []
    for _ in range(4000):
        features = {
            "intercept": 1,
            "log_probability": generator.uniform(-12, 0),
            "omitted_words": generator.randrange(3),
            "foreign_words": generator.randrange(2),
        }
        logit = 4 + 0.5 * features["log_probability"] - features["omitted_words"]
        logit += 0.5 * features["foreign_words"]
        label = SimpleNamespace(is_true=generator.random() < 1 / (1 + math.exp(-logit)))
        samples.append(Sample(label, "header", "method", features))
    weights = fit_regression("header", samples)
    assert weights["log_probability"] == pytest.approx(0.5, abs=0.05)
    assert weights["omitted_words"] == pytest.approx(-1, abs=0.15)
    assert weights["foreign_words"] == weights["is_field"] == 0


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(0.95, True)] * 50 + [(0.85, False)] * 10, 0.86),
        ([(0.95, True)] * 50 + [(0.5, True)] * 50, 0.8),
        ([(0.95, True)] * 92 + [(0.95, False)] * 8, None),  # Within one standard error of 0.9.
        ([(0.95, True)] * 19, None),
        ([(0.999, True)] * 50 + [(0.99, False)] * 50, None),  # Would exclude the texts of rules.
    ],
)
def test_threshold_reaches_the_precision_with_a_margin(rows, expected):
    assert choose_threshold(rows, 0.9) == expected
