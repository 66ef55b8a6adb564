"""Diffs and encodings of edits that replace bytes."""

import random

import pytest

from glossator.edit.diffs import build_unified_diff
from glossator.edit.insertions import apply_insertions, build_splice, encode_insertions
from glossator.project.source_file import DecodedSource


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_git_applies_the_diff_of_random_replacements(encoding, tmp_path, git_apply):
    generator, patch, expected = random.Random(1), b"", {}
    for index in range(60):
        text = "".join(generator.choices(["a", "bc", "\n", "\r\n"], k=80)) + "}"
        offsets = sorted(generator.choices(range(len(text)), k=6))
        splices = [
            build_splice(start, generator.choice([b"x", b"y\n", b"\nz\n "]), end)
            for start, end in zip(offsets[::2], offsets[1::2], strict=True)
        ]
        source = DecodedSource.decode(text.encode(encoding), encoding)
        (tmp_path / f"{index}.java").write_bytes(source.raw)
        patch += build_unified_diff(f"{index}.java", source.raw, encode_insertions(source, splices))
        expected[f"{index}.java"] = apply_insertions(source.data, splices).decode().encode(encoding)
    git_apply(patch, tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == expected
