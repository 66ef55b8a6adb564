"""Compares the calls that the index resolves with those that javac does."""

import subprocess
from collections import defaultdict
from pathlib import Path

from glossator.analysis.project_index import ProjectIndex
from glossator.analysis.type_outlines import MemberKind
from glossator.analysis.type_resolver import TypeResolver
from glossator.java.parsing import parse_java

CALLS = ("method_invocation", "object_creation_expression", "explicit_constructor_invocation")


def run_javac(directory):
    """Returns one line for each call: path, end offset, whether the target has source, target."""
    script = Path(__file__).with_name("ListCallTargets.java")
    command = ["java", "-XX:TieredStopAtLevel=1", script, directory]
    return subprocess.check_output(command, text=True).splitlines()


def compare_targets(lines):
    """Yields the code, javac's target in the project or None, and the resolved target or None."""
    targets, index = defaultdict(dict), ProjectIndex()
    for path, end, is_in_project, target in (line.split("\t") for line in lines):
        targets[Path(path)][int(end)] = target if is_in_project == "true" else None
    for path, expected in targets.items():
        if not (data := path.read_bytes()).isascii():
            continue
        resolver = TypeResolver(parse_java(data), path, index=index)
        pending = [resolver.file.root]
        while pending:
            node = pending.pop()
            pending += node.named_children
            end = node.type in CALLS and node.child_by_field_name("arguments").end_byte
            if end in expected:
                target = resolver.resolve_call(node)
                yield resolver.file.get_text(node), expected[end], target and format_target(target)


def format_target(member):
    name = "<init>" if member.kind is MemberKind.CONSTRUCTOR else member.name
    return f"{member.owner.qualified_name}#{name}[{', '.join(member.parameter_names)}]"
