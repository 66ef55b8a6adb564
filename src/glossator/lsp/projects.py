"""The settings and the model that apply to a document."""

from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

from pygls.uris import to_fs_path

from glossator.backends.llm.client import LlmClient
from glossator.check.selection import validate_settings
from glossator.generation.scheduler import GenerationScheduler
from glossator.lsp.messages import Notifier
from glossator.project.line_width import resolve_line_width
from glossator.project.options import Options
from glossator.project.settings import Settings, SettingsResolver


@dataclass(frozen=True)
class Project:
    """The current configuration of one document."""

    #: None for a document that has never been saved.
    path: Path | None
    settings: Settings
    #: Whether an `exclude` pattern matches the document.
    is_excluded: bool = False

    @property
    def options(self) -> Options:
        """The annotation options; raises `SourceError` for an invalid `.editorconfig`."""
        return replace(self.settings, width=resolve_line_width(self.settings.width, self.path))


class ProjectResolver:
    """Loads each model once, but reads the settings on each call, so a change needs no restart."""

    def __init__(self, model: Path | None, notifier: Notifier, llm: LlmClient | None) -> None:
        self._model, self._notifier, self._llm = model, notifier, llm
        self._schedulers: dict[Path | None, GenerationScheduler] = {}
        self._load_lock = Lock()

    def resolve_project(self, uri: str, root: str | None) -> Project:
        """Returns the project of `uri`; for an unsaved document, that of the workspace `root`."""
        file_path = to_fs_path(uri)
        path = Path(file_path) if file_path else None
        with self._notifier.report_errors(once=True, suffix=". Using the default settings."):
            resolver = SettingsResolver(model=self._model)
            if path is None:
                settings = resolver.get_directory_settings(Path(root or "").resolve())
                return Project(None, self._validate_selection(settings))
            real_path = path.resolve()
            if resolver.find_excluding_file(real_path, Path(root or real_path.parent).resolve()):
                return Project(path, Settings(model=self._model), is_excluded=True)
            settings = resolver.get_directory_settings(real_path.parent)
            with self._notifier.report_errors(once=True, suffix=". Using UTF-8."):
                settings = resolver.get_file_settings(real_path)
            return Project(path, self._validate_selection(settings))
        return Project(path, Settings(model=self._model))

    def _validate_selection(self, settings: Settings) -> Settings:
        """Returns `settings`; without their rule selection and baseline if one is invalid."""
        with self._notifier.report_errors(once=True, suffix=". Showing all findings."):
            validate_settings(settings)
            return settings
        return replace(settings, select=None, ignore=(), baseline=None)

    def get_scheduler(self, project: Project) -> GenerationScheduler:
        """Returns the scheduler for the model of `project`. A failed load is not cached."""
        model_directory = project.settings.model
        with self._load_lock:
            if model_directory not in self._schedulers:
                self._schedulers[model_directory] = GenerationScheduler.load(
                    model_directory, self._llm
                )
            return self._schedulers[model_directory]
