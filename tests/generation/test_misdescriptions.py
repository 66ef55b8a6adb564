import pytest

from glossator.generation.validation import CandidateValidator
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag

BUILDER = Excerpt(Kind.TYPE, "TankBuilder", "", "class TankBuilder { PumpLogger log; Tank t; }")
MOCK = Excerpt(Kind.TYPE, "Mock", "", "class Mock extends Pump implements Valve<Pump> {}")
TEST_CLASS = Excerpt(Kind.TYPE, "TankTest", "", "class TankTest { TankManager manager; Tank t; }")
PARTS = Excerpt(Kind.METHOD, "testEmpty_read_atEnd", "FileTest", "void testEmpty_read_atEnd() {}")
CONSTANT = Excerpt(Kind.FIELD, "SCRIPT_ERR_SIZE", "Script", "int SCRIPT_ERR_SIZE = 1;")
KEY = Excerpt(Kind.FIELD, "PUMP_LOG", "Keys", 'String PUMP_LOG = "tank.pumpLog";')
FILTER = Excerpt(Kind.METHOD, "isAfter", "Column", "Selection isAfter(Date date);")
FLAG = Excerpt(Kind.METHOD, "getStartPump", "Tank", "boolean getStartPump();")
SETTER = Excerpt(Kind.METHOD, "setStartPump", "Tank", "void setStartPump(boolean b);")
FACTORY = Excerpt(Kind.METHOD, "create", "LinePlot", "static Figure create() { return draw(); }")
UNMAP = Excerpt(Kind.METHOD, "unmap", "Tank", "boolean unmap(Job job) { return unschedule(job); }")
TEST = Excerpt(Kind.METHOD, "testFull", "TankTest", "@Test void testFull() { tank.fill(); }")


@pytest.mark.parametrize(
    ("excerpt", "invalid_text", "valid_text"),
    [
        (BUILDER, "builder for TankBuilder", "a TankBuilder builds a Tank"),
        (BUILDER, "builder for PumpLogger", "builder for Tank"),
        (BUILDER, "tank builder", "builds a tank"),
        (BUILDER, "tank builder class", "class that builds a tank"),
        (MOCK, "implementation of the Pump interface", "implementation of the Valve interface"),
        (TEST_CLASS, "tests TankManager", "tests for Tank"),
        (PARTS, "tests empty read at end", "tests reading at the end of an empty file"),
        (PARTS, "tests empty read", "tests an empty read at the end"),
        (CONSTANT, "script err size", "the script has an invalid size"),
        (KEY, "the name of the pump log", "the key for the pump log"),
        (SETTER, 'sets the "start-pump" flag', "sets the start pump flag"),
        (FILTER, "returns true if it is after the date", "selects the rows after the date"),
        (FLAG, "gets the start pump", "returns whether to start the pump"),
        (SETTER, "sets the start pump", "sets whether to start the pump"),
        (FACTORY, "creates an instance of LinePlot", "creates a Figure"),
        (UNMAP, "returns true if the job was unscheduleed", "returns true if it was unscheduled"),
        (UNMAP, "performs unmaping", "performs unmapping"),
        (TEST, "tests that a full tank", "tests that a full tank overflows"),
        (TEST, "tests the test case", "tests a full tank"),
    ],
)
def test_misdescription_is_rejected(excerpt, invalid_text, valid_text):
    validator = CandidateValidator(excerpt)
    assert validator.validate_text(invalid_text) is None
    assert validator.validate_text(valid_text) is not None


def test_return_tag_claims_a_boolean_only_for_a_boolean_method():
    text, tag = "true if it is done", Tag("return")
    assert CandidateValidator(FILTER).validate_text(text, tag) is None
    assert CandidateValidator(FLAG).validate_text(text, tag) is not None


def test_return_tag_keeps_the_markup_of_a_rule_summary(glossator):
    source = """\
import java.util.List;
public class Tank {
    public List<Pump> pumps;
    public boolean zorp() { return pumps.isEmpty(); }
}
"""
    text = glossator.explain(source, 4).comment.text
    assert "@return {@code true} if {@code pumps} is empty" in text
