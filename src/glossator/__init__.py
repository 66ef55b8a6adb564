"""Adds missing Javadoc and inline comments to Java code, offline, on a CPU."""

# Nothing is imported here: under `python -m glossator` this runs while the current directory is
# still first in `sys.path`, and before Ctrl-C is handled.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from glossator.annotate.explainer import Location
    from glossator.annotate.overview.model import TypeOverview
    from glossator.annotate.results import Annotation, Comment, Explanation, FileAnnotation
    from glossator.api import Glossator
    from glossator.backends.llm.client import LlmClient
    from glossator.backends.llm.settings import LlmSettings
    from glossator.errors import GlossatorError, Problem, SourceError

__all__ = [
    "Annotation",
    "Comment",
    "Explanation",
    "FileAnnotation",
    "Glossator",
    "GlossatorError",
    "LlmClient",
    "LlmSettings",
    "Location",
    "Problem",
    "SourceError",
    "TypeOverview",
]

_MODULE_NAMES = {
    "Glossator": "glossator.api",
    "LlmClient": "glossator.backends.llm.client",
    "LlmSettings": "glossator.backends.llm.settings",
    "TypeOverview": "glossator.annotate.overview.model",
    "Location": "glossator.annotate.explainer",
    **dict.fromkeys(("GlossatorError", "Problem", "SourceError"), "glossator.errors"),
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that `glossator --help` does not load ONNX Runtime."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'glossator' has no attribute {name!r}")
    return getattr(import_module(_MODULE_NAMES.get(name, "glossator.annotate.results")), name)
