"""A damaged model directory gives an error that names the file, and never another exception."""

import json
import math
import zlib

import pytest

from glossator import Glossator, GlossatorError
from glossator.artifacts.manifest import MANIFEST_FILE
from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY, ModelDirectory

SOURCE = "public class Gate {\n    public void open() {}\n}\n"
FILE_NAMES = list(json.loads((BUNDLED_MODEL_DIRECTORY / MANIFEST_FILE).read_bytes())["checksums"])


@pytest.fixture
def directory(tmp_path):
    for name in (MANIFEST_FILE, *FILE_NAMES):
        (tmp_path / name).symlink_to(BUNDLED_MODEL_DIRECTORY / name)
    return tmp_path


def replace_file(path, content):
    path.unlink()
    path.write_bytes(content)


def set_manifest_value(directory, keys, value):
    parent = manifest = json.loads((directory / MANIFEST_FILE).read_bytes())
    for key in keys[:-1]:
        parent = parent[key]
    parent[keys[-1]] = value
    replace_file(directory / MANIFEST_FILE, json.dumps(manifest).encode())


def get_error_message(directory):
    with pytest.raises(GlossatorError) as raised:
        Glossator(directory).annotate(SOURCE, min_confidence=0)
    [message] = str(raised.value).splitlines()
    assert message.startswith(f"{directory}: damaged model directory: ")
    return message


@pytest.mark.parametrize("name", FILE_NAMES)
@pytest.mark.parametrize("damage", ["empty", "truncated", "wrong type"])
def test_damaged_file_is_named_even_if_its_checksum_matches(directory, capfd, name, damage):
    original = (BUNDLED_MODEL_DIRECTORY / name).read_bytes()
    content = {"empty": b"", "truncated": original[: len(original) // 2], "wrong type": b"[[1]]"}
    replace_file(directory / name, content[damage])
    assert f"{name} fails its checksum" in get_error_message(directory)
    set_manifest_value(directory, ["checksums", name], zlib.crc32(content[damage]))
    assert name in get_error_message(directory)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "content", [b"", b'{"format": 1, "pre', b"[]", b"\xff", b"[" * 500_000], ids=len
)
def test_unreadable_manifest_is_named(directory, content):
    replace_file(directory / MANIFEST_FILE, content)
    assert MANIFEST_FILE in get_error_message(directory)


@pytest.mark.parametrize("key", ["format", "preset", "thresholds", "checksums", "training"])
@pytest.mark.parametrize("value", [None, [], "1", -1, True])
def test_manifest_entry_of_the_wrong_type_is_refused(directory, key, value):
    set_manifest_value(directory, [key], value)
    assert MANIFEST_FILE in get_error_message(directory)


@pytest.mark.parametrize("value", [math.nan, math.inf, 92, -0.1, "0.9", True, [0.9]])
def test_invalid_threshold_is_refused(directory, value):
    set_manifest_value(directory, ["thresholds", "method"], value)
    expected = f'thresholds.method must be between 0 and 1, "rules-only" or null, got {value!r}'
    assert get_error_message(directory).endswith(expected)


@pytest.mark.parametrize("value", [0, 0.5, 1, None, "rules-only"])
def test_valid_threshold_is_read(directory, value):
    set_manifest_value(directory, ["thresholds", "method"], value)
    assert ModelDirectory.read(directory).thresholds["method"] == value


@pytest.mark.parametrize(
    ("key", "value"),
    [("beam", 2.5), ("beam", True), ("guarded", 3), ("dropout", "0"), ("tree", 1), ("bean", 4)],
)
def test_invalid_preset_setting_is_named(directory, key, value):
    set_manifest_value(directory, ["preset", key], value)
    assert f"preset.{key} " in get_error_message(directory)


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        (["header", "log_probability"], 0),
        (["header", "omitted_words"], 0.5),
        (["header", "intercept"], math.inf),
        (["tag", "intercept"], "1"),
        (["tag", "is_field"], 1),
        (["footer"], {}),
    ],
)
def test_invalid_calibration_is_named(directory, keys, value):
    set_manifest_value(directory, ["calibration", *keys], value)
    assert f"calibration.{'.'.join(keys)} " in get_error_message(directory)


def test_preset_that_does_not_match_the_graphs_is_reported(directory, capfd):
    has_tree = ModelDirectory.read(directory).preset.tree != "none"
    set_manifest_value(directory, ["preset", "tree"], "none" if has_tree else "sbt")
    assert "encoder.onnx does not match model.json" in get_error_message(directory)
    assert capfd.readouterr() == ("", "")
