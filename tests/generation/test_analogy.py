import pytest

from glossator import Glossator
from glossator.analysis.exemplars import ExemplarIndex
from glossator.annotate.pipeline import add_exemplars
from glossator.generation.analogy import derive_analogous_summary
from glossator.java.declarations import find_declarations
from glossator.java.excerpts import extract_code_excerpt
from glossator.java.parsing import parse_java

GETTER = "int get{0}() {{ return {0}; }}".format


def derive_summary(comment, sibling, member):
    file = parse_java(f"class Tank {{\n/** {comment}. */\n{sibling}\n{member}\n}}".encode())
    index = ExemplarIndex()
    add_exemplars(index, file, "")
    site = list(find_declarations(file))[-1]
    excerpt = extract_code_excerpt(site)
    return derive_analogous_summary(excerpt, index.find_nearest(excerpt, "", site.line))


@pytest.mark.parametrize(
    ("comment", "sibling", "member", "expected"),
    [
        (
            "Returns the min level of a full tank",
            GETTER("MinLevel"),
            GETTER("MaxLevel"),
            "returns the max level of a full tank",
        ),
        (
            "Sets whether the lid is sealed",
            "void setSealed(boolean on) { sealed = on; }",
            "boolean isSealed() { return sealed; }",
            "returns whether the lid is sealed",
        ),
        (
            "Reads a Long from the gauge as a LongReading",
            "Object readLong(Gauge gauge) { return gauge.read(); }",
            "Object readDouble(Gauge gauge) { return gauge.read(); }",
            "reads a Double from the gauge as a DoubleReading",
        ),
        (
            "Flushes the sediment",
            "void flush(Pump pump) { pump.run(); }",
            "void flush(Pump pump, int rate) { pump.run(rate); }",
            "flushes the sediment",
        ),
        ("Returns the min level, the lowest", GETTER("MinLevel"), GETTER("MaxLevel"), None),
        ("Returns the offset into the pipe", GETTER("Offset"), GETTER("Type"), None),
        (
            "Sets the level to the given height",
            "void setLevel(int value) { level = value; }",
            GETTER("Level"),
            None,
        ),
        (
            "Drains the valve at the given index",
            "void drain(int index) { valves.drain(index); }",
            "void drain(String name) { valves.drain(name); }",
            None,
        ),
        (
            "Adds a pump to the circuit",
            "void addPump(Pump pump) { pumps.add(pump); }",
            "void removePump(Pump pump) { pumps.remove(pump); }",
            None,
        ),
        (
            "Converts the tank to text",
            "Object toText(Object value) { return convert(value); }",
            "Object fromText(Object value) { return convert(value); }",
            None,
        ),
        (
            "Stops the pump and the alarm",
            "void stop(Pump pump) { pump.stop(); alarm.stop(); }",
            "void stop(Pump pump, int delay) { pump.stop(); }",
            None,
        ),
    ],
)
def test_derives_summary_only_where_it_holds(comment, sibling, member, expected):
    assert derive_summary(comment, sibling, member) == expected


def test_annotate_writes_analogous_summary():
    source = """public class Tank {
    /** Returns the min level of a sealed tank. */
    public int getMinLevel() { return minLevel; }

    public int getMaxLevel() { return maxLevel; }
}
"""
    comment = Glossator().annotate(source, min_confidence=0).comments[-1]
    assert comment.summary == "Returns the max level of a sealed tank."
    assert comment.source == "exemplar"
