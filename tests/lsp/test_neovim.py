import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from glossator.annotate.results import format_confidence

TEST_DIRECTORY = Path(__file__).parent


def has_recent_neovim():
    command = [
        "nvim",
        "--clean",
        "--headless",
        "+if has('nvim-0.11') | quit | else | cquit | endif",
    ]
    return shutil.which("nvim") and subprocess.run(command, check=False).returncode == 0


@pytest.mark.skipif(not has_recent_neovim(), reason="needs Neovim 0.11 or newer")
def test_documented_configuration_works_in_neovim(tmp_path, glossator):
    manual = (TEST_DIRECTORY.parents[1] / "docs" / "editors.md").read_text("utf-8")
    (tmp_path / "init.lua").write_text(re.search(r"```lua\n(.*?)```", manual, re.DOTALL)[1])
    head, tail = "/** A box. */\r\npublic class Box {\r\n  public int width;\r\n", "}\r\n"
    (tmp_path / "Box.java").write_bytes((head + tail).encode())
    xdg_variables = {
        f"XDG_{name}_HOME": str(tmp_path) for name in ("CONFIG", "DATA", "STATE", "CACHE")
    }
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    result = subprocess.run(
        [
            "nvim",
            "--headless",
            "-u",
            "init.lua",
            "-l",
            TEST_DIRECTORY / "drive_neovim.lua",
            "Box.java",
        ],
        cwd=tmp_path,
        env={**os.environ, **xdg_variables, "PATH": path},
        capture_output=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    typed_line = '  @A("😀") public int größe() { return 1; }\r\n'
    comment = glossator.explain(head + typed_line + tail, 4).comment
    confidence = format_confidence(comment.confidence)
    assert json.loads(result.stdout) == {
        "before": ["width", "größe"],
        "titles": ["Document method größe", "Document this file"],
        "message": f"Glossator: Wrote 1 comment with confidence {confidence}.",
        "after": ["width"],
    }
    comment_text = f"{comment.text}\n".replace("\n", "\r\n")
    assert (tmp_path / "Box.java").read_bytes().decode() == head + comment_text + typed_line + tail
