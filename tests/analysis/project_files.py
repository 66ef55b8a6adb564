"""Writes a small project, and opens its files."""

from glossator.analysis.type_resolver import TypeResolver
from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java


def write_project(directory, sources):
    (directory / "pom.xml").write_text("")
    for name, source in sources.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(source)


def open_resolver(path, index=None):
    return TypeResolver(parse_java(path.read_bytes()), path, index=index)


def find_site(resolver, name):
    return next(site for site in find_declarations(resolver.file) if site.name == name)
