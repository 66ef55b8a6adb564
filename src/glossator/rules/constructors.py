"""One wording for the summaries of all constructors."""

from glossator.analysis.file_index import Parameter
from glossator.rules.body import PLAIN_NAME, Body, format_list
from glossator.rules.member_names import format_words

_MAX_NAMED_COUNT = 3
_FUNCTION_WORDS = frozenset({"at", "by", "from", "in", "is", "no", "of", "on", "other", "to", "up"})


def describe_constructor(body: Body) -> str | None:
    """Names the class, and the parameters if they are few and their names are nouns."""
    if not PLAIN_NAME.fullmatch(body.site.name):
        return None
    summary, parameters = f"creates a new `{body.site.name}`", body.method.parameters
    if [item.type.name for item in parameters] == [body.site.name]:
        return summary
    names = [format_words(_expand_name(item)) or "" for item in parameters]
    is_named = 0 < len(names) <= _MAX_NAMED_COUNT and all(
        words and _FUNCTION_WORDS.isdisjoint(words.split()) and item.type.name != "boolean"
        for words, item in zip(names, parameters, strict=True)
    )
    is_used = all(item.name in body.scan.variables for item in parameters)
    return (
        f"{summary} with the given {format_list(names, 'and')}" if is_named and is_used else summary
    )


def _expand_name(parameter: Parameter) -> str:
    """Returns the name of the type, if `parameter` is named by a prefix of it such as `loc`."""
    type_name = parameter.type.name
    is_prefix = not parameter.type.is_immutable and type_name.lower().startswith(parameter.name)
    return type_name if is_prefix else parameter.name
