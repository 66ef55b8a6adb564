"""Reading and validating `.glossator.toml`."""

import pytest

from glossator.errors import GlossatorError
from glossator.project.settings import load_settings


def test_paths_are_relative_to_closest_settings_file(tmp_path):
    inner = tmp_path / "project" / "src"
    inner.mkdir(parents=True)
    (tmp_path / ".glossator.toml").write_text("width = 60")
    (inner.parent / ".glossator.toml").write_bytes(
        b'\xef\xbb\xbfmodel = "adapted"\r\nmin-confidence = 0\r\nexclude = ["src/old/"]\r\n'
    )
    settings = load_settings(inner)
    assert (settings.model, settings.min_confidence) == (inner.parent / "adapted", 0)
    assert settings.width is None
    assert settings.excludes(inner / "old" / "A.java")
    assert not settings.excludes(inner / "A.java")


def test_overrides_replace_file_settings(tmp_path):
    (tmp_path / ".glossator.toml").write_text('fail-under = 80\nwidth = 60\nexclude = ["*"]')
    settings = load_settings(tmp_path).apply_overrides(fail_under=0, width=None)
    assert (settings.fail_under, settings.width) == (0, 60)
    assert settings.excludes(tmp_path / "A.java")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"visiblity = 'public'", "unknown key 'visiblity'; did you mean 'visibility'"),
        (b"fail_under = 1", "did you mean 'fail-under'"),
        (b"[check]", "unknown key 'check'; the keys are"),
        (b"visibility = 'all'", "visibility must be one of public, .*, got 'all'"),
        (b"only = 'both'", "only must be one of headers, snippets, got 'both'"),
        (b"width = true", "width must be an integer of at least 40, got True"),
        (b"width = 0", "width must be an integer of at least 40, got 0"),
        (b"fail-under = '80%'", "fail-under must be a number .*, got '80%'"),
        (b"fail-under = nan", "fail-under must be a number between 0 and 100, got nan"),
        (b"min-confidence = 2", "min-confidence must be a number between 0 and 1, got 2"),
        (b"complete = 1", "complete must be true or false, got 1"),
        (b"model = 1", "model must be a string, got 1"),
        (b"exclude = 'a'", "exclude must be a list of strings, got 'a'"),
        (b"exclude = [1]", r"exclude must be a list of strings, got \[1\]"),
        (b"exclude = ['!']", "invalid exclude pattern.*'!'"),
        (b"exclude = ['[z-a]']", "invalid exclude pattern.*z-a"),
        (b"encoding = 'klingon'", "unknown encoding 'klingon'"),
        (b"width: 80", "not valid TOML.*line 1"),
        ("width = 80".encode("utf-16"), "not UTF-8"),
    ],
)
def test_error_names_file_key_and_value(tmp_path, text, message):
    (tmp_path / ".glossator.toml").write_bytes(text)
    with pytest.raises(GlossatorError, match=rf"\.glossator\.toml: .*{message}"):
        load_settings(tmp_path)
