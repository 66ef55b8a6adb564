"""Shows the facts of a declaration as strings."""

from glossator.rules.templates import Position


def format_fact(fact):
    """The text of `fact`, after the subject or the name of its tag."""
    return f"{fact.tag.subject or fact.tag.name} {fact.text}" if fact.tag else fact.text


def is_contract(fact):
    """False for a note such as "must not be null", which most tests are not about."""
    return fact.is_informative or fact.position is not Position.NOTE
