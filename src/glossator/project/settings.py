"""A project's `.glossator.toml`, whose keys are the long options of `annotate` and `check`."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from glossator.errors import GlossatorError
from glossator.project.encodings import BuildEncodings, get_codec_name
from glossator.project.options import CONSTRAINTS, Options
from glossator.setting_validation import STRING, validate_key

FILE_NAME = ".glossator.toml"
DEFAULT_ENCODING = "utf-8"
#: In a settings file these are strings, relative to that file. Elsewhere each is a `Path`.
_PATH_KEYS = ("baseline", "model")
_FILE_CONSTRAINTS = {
    name.replace("_", "-"): constraint
    for name, constraint in sorted((CONSTRAINTS | dict.fromkeys(_PATH_KEYS, STRING)).items())
    if name != "add_constructors"  # A hook that reads the file must never add code.
}


@dataclass(frozen=True)
class Settings(Options):
    """The options that a project can set, each with its default."""

    #: None until `SettingsResolver` has read the build files.
    encoding: str | None = None
    model: Path | None = None
    since: str | None = None
    fail_under: float | None = None
    baseline: Path | None = None
    #: Patterns of the rule ids that `check` runs; None for all.
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    #: The names of the tags that the build registers with javadoc, without `@`.
    custom_tags: tuple[str, ...] = ()
    #: Patterns relative to `directory`, wherever a command runs.
    exclude: tuple[str, ...] = ()
    #: The directory of the settings file; None for the defaults.
    directory: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        get_codec_name(self.codec)
        compile_patterns(self.exclude)

    @property
    def codec(self) -> str:
        """The encoding in which to read a file."""
        return DEFAULT_ENCODING if self.encoding is None else self.encoding

    def apply_overrides(self, **overrides: Any) -> Settings:
        """Returns these settings with each value of `overrides` that is not None."""
        return replace(self, **{key: item for key, item in overrides.items() if item is not None})

    def excludes(self, real_path: Path) -> bool:
        """Returns whether `exclude` matches `real_path`, which is absolute and resolved."""
        if not (self.exclude and self.directory and real_path.is_relative_to(self.directory)):
            return False
        return compile_patterns(self.exclude).match_file(real_path.relative_to(self.directory))


class SettingsResolver:
    """Finds the settings of each path. It reads each file once, so one resolver serves one run.

    `overrides` are command-line options or API keywords, of which None means not given.
    Each of `cleared_names` is a setting that stays None, whatever a settings file says.
    """

    def __init__(self, cleared_names: Iterable[str] = (), /, **overrides: Any) -> None:
        self._overrides = overrides
        self._cleared_values: dict[str, Any] = dict.fromkeys(cleared_names)
        self._defaults = Settings().apply_overrides(**overrides)
        self._find_directories = cache(self._find_settings_directories)
        self._read_settings = cache(self._read_overridden_settings)
        self._apply_encoding = cache(Settings.apply_overrides)
        self._working_directory = Path.cwd()
        self._find_build_encoding = cache(BuildEncodings().find_encoding)

    def get_directory_settings(self, directory: Path) -> Settings:
        """Returns the settings of the closest file in or above the resolved `directory`."""
        directories = self._find_directories(directory)
        return self._read_settings(directories[0]) if directories else self._defaults

    def get_file_settings(self, real_path: Path) -> Settings:
        """Returns the settings of the resolved `real_path`, with the encoding of its build."""
        directory = real_path.parent
        settings = self.get_directory_settings(directory)
        if settings.encoding is not None:
            return settings
        encoding = self._find_build_encoding(directory)
        return self._apply_encoding(settings, encoding=encoding)

    def find_excluding_file(self, real_path: Path, named_directory: Path) -> Path | None:
        """Returns the settings file that excludes the resolved `real_path`, or None.

        Every file from the closest one out to that of `named_directory` or of the working directory
        counts, so a vendored directory stays excluded even if it has a settings file of its own.
        """
        if not (directories := self._find_directories(real_path.parent)):
            return None
        named, working = map(self._find_directories, (named_directory, self._working_directory))
        outermost = {*directories[:1], *(named[:1] or directories[-1:]), *working[:1]}
        is_in_scope = False
        # Outermost first, so that a malformed file in an excluded directory is never read.
        for directory in reversed(directories):
            is_in_scope |= directory in outermost
            if is_in_scope and self._read_settings(directory).excludes(real_path):
                return directory / FILE_NAME
        return None

    def _find_settings_directories(self, directory: Path) -> tuple[Path, ...]:
        candidates = (directory, *directory.parents)
        return tuple(candidate for candidate in candidates if (candidate / FILE_NAME).is_file())

    def _read_overridden_settings(self, directory: Path) -> Settings:
        settings = replace(_read_settings_file(directory / FILE_NAME), **self._cleared_values)
        return settings.apply_overrides(**self._overrides)


@lru_cache(maxsize=256)
def compile_patterns(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    """Compiles exclusion `patterns`, which have the syntax of `.gitignore`."""
    try:
        return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except (ValueError, re.error) as error:
        raise GlossatorError(f"invalid exclude pattern in {list(patterns)}: {error}") from error


def load_settings(directory: Path = Path()) -> Settings:
    """Returns the settings of the closest file in or above `directory`, or the defaults."""
    return SettingsResolver().get_directory_settings(directory.resolve())


def validate_flags(**values: object) -> None:
    """Validates command-line `values`, keyed by field name, so that an error names the flag.

    None means that a flag was not given.
    """
    for name, value in values.items():
        if name in CONSTRAINTS and value is not None:
            CONSTRAINTS[name].validate(f"--{name.replace('_', '-')}", value)


def _read_settings_file(file: Path) -> Settings:
    try:
        return _parse_settings(tomllib.loads(file.read_text("utf-8-sig")), file.parent)
    except UnicodeDecodeError:
        raise GlossatorError(f"{file}: this is not UTF-8 text") from None
    except tomllib.TOMLDecodeError as error:
        raise GlossatorError(f"{file}: this is not valid TOML: {error}") from None
    except GlossatorError as error:
        raise GlossatorError(f"{file}: {error}") from None


def _parse_settings(table: dict[str, Any], directory: Path) -> Settings:
    for key, value in table.items():
        validate_key(key, _FILE_CONSTRAINTS)
        _FILE_CONSTRAINTS[key].validate(key, value)
    values: dict[str, Any] = {
        key.replace("-", "_"): tuple(value) if isinstance(value, list) else value
        for key, value in table.items()
    }
    values |= {key: directory / table[key] for key in _PATH_KEYS if key in table}
    return Settings(directory=directory, **values)
