"""Summaries and tag texts that follow from names."""

import pytest

from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.java.sites import Tag
from glossator.rules.body import Body
from glossator.rules.declared_exceptions import describe_error_kind, describe_propagated_exception
from glossator.rules.name_summaries import describe_command, describe_name, describe_plainly
from glossator.rules.signatures import Signature
from glossator.rules.tag_texts import derive_return_text, describe_tag


def parse_site(members):
    source = f"public abstract class Tank {{ int fillColor;\n{members} }}"
    return list(find_declarations(parse_java(source.encode())))[-1]


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("int getMaxRPM();", "returns the max RPM"),
        ("List<Pump> getAllPumps();", "returns all pumps"),
        ("void setFlowRate(int rate);", "sets the flow rate"),
        ("void setEnabled(boolean on);", "sets whether this `Tank` is enabled"),
        ("boolean isEmpty();", "returns whether this `Tank` is empty"),
        ("boolean isValvesClosed();", "returns whether the valves are closed"),
        ("boolean hasOutlet();", "returns whether this `Tank` has an outlet"),
        ("void removeValves(Filter filter);", "removes the valves"),
        ("Pump createPump();", "creates a pump"),
        ("void register(Listener listener);", "registers the given listener"),
        ("void close();", "closes this `Tank`"),
        ("void onOverflow();", "handles the overflow event"),
        ("Image toImage();", "returns this `Tank` as an `Image`"),
        ("Date getTimeAfter(Date date);", "returns the time after `date`"),
        ("boolean contains(int k);", "returns whether this `Tank` contains `k`"),
        ("boolean isValidName(String name);", "returns whether `name` is a valid name"),
        ("static Tank load(InputStream in) {}", "loads a `Tank`"),
        ("void addClausesSumGreaterEqVar(Var v);", None),
        ("void saveToFile(String fileName);", "saves to the given file"),
        ("void sortOn(Sort key);", "sorts on `key`"),
        ("byte[] toWire(int limit);", "returns the wire form of this `Tank`"),
        ("Selection get(byte value);", "returns the `Selection` for `value`"),
        ("Tank normalize(Query query);", "normalizes this `Tank`"),
        ("boolean supportsHeating();", "returns whether this `Tank` supports heating"),
        ("boolean isLevelReadCommitted();", None),
        ("String onValves(Report report);", None),
        ("Date getRunningSince();", None),
        ("int getWidthUpTo(int n);", None),
        ("Pump getOrCreatePump();", None),
        ("long startTime();", None),
        ("Tank fillColor(int color);", None),
        ("boolean isComment();", None),
        ("boolean checkExists(Key key);", None),
        ("void ensureAvailable();", None),
        ("void closeQuietly();", None),
        ("void print(Writer writer);", None),
        ("@Test void addValve() {}", None),
    ],
)
def test_name_becomes_a_sentence_only_if_its_form_is_certain(member, expected):
    assert describe_name(parse_site(member)) == expected


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("void open();", "opens this `Tank`"),
        ("void startAutoFill(float rate);", "starts the auto fill"),
        ("void setWholeWord(boolean on);", "sets the `wholeWord` property"),
        ("List<Pump> pumps();", "returns the pumps"),
        ("static long parse(String s, boolean clamp) {}", "parses `s`"),
        ("static Tank newLPG(int size) {}", "creates a `Tank`"),
        ("void scan();", None),
        ("void printReportWordWrap(Page page);", None),
        ("String format(String pattern, String unit);", None),
    ],
)
def test_less_certain_name_heads_a_comment_with_facts(member, expected):
    assert describe_command(parse_site(member)) == expected


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("static final int HOST_NOT_FOUND = 3;", "the `HOST_NOT_FOUND` constant"),
        ("int mFlowRate;", "the flow rate"),
        ("boolean isFull;", "the `isFull` flag"),
        ("void wobble();", "the `wobble` method"),
        ("interface Gauge {}", "the `Gauge` interface"),
    ],
)
def test_plain_summary_only_names_the_declaration(member, expected):
    assert describe_plainly(parse_site(member)) == expected


@pytest.mark.parametrize(
    ("member", "tag", "expected"),
    [
        ("void setRate(int r);", ("param", "r"), "the new rate"),
        ("void setFlag(int bit);", ("param", "bit"), None),
        ("void storeJob(Job newJob);", ("param", "newJob"), "the job to store"),
        ("void applyZoom(float oldZoom);", ("param", "oldZoom"), None),
        ("String getString(String key);", ("param", "key"), None),
        ("int getDepthOf(Pump pump);", ("return",), "the depth"),
        ("void replaceJob(Key key, Job newJob);", ("param", "newJob"), None),
        ("int f(int serial1, int serial2);", ("param", "serial2"), "the second serial"),
        ("Pump findPump(String name);", ("param", "name"), "the name of the pump"),
        ("int getWidth(int index);", ("param", "index"), None),
        ("void f(boolean replaceOld);", ("param", "replaceOld"), "whether to replace old"),
        ("void f(boolean loadComplete);", ("param", "loadComplete"), "the `loadComplete` flag"),
        ("void f(byte[] b, int off, int len);", ("param", "off"), "the start index in `b`"),
        ("void drawAt(int x, int y);", ("param", "y"), "the y coordinate"),
        ("void removeEdge(int x, int y);", ("param", "y"), "the `y` value"),
        ("int max(int x, int y);", ("param", "y"), "the `y` value"),
        ("void f(Pump[] p);", ("param", "p"), "the `p` array"),
        ("boolean isEnabled();", ("return",), "whether this `Tank` is enabled"),
        ("<T> T f();", ("param", "<T>"), "the type of the result"),
        ("int f() { int volume = g(); return volume; }", ("return",), "the volume"),
        ("int f() { int res = g(); return res; }", ("return",), None),
        ("void f();", ("throws", "PumpNotFoundException"), "if the pump is not found"),
    ],
)
def test_tag_text_relates_its_subject_to_the_declaration(member, tag, expected):
    assert describe_tag(Tag(*tag), Signature(parse_site(member))) == expected


@pytest.mark.parametrize(
    ("result", "summary", "expected"),
    [
        ("int", "returns the litres left", "the litres left"),
        ("int", "computes the volume", "the volume"),
        ("boolean", "checks if the lid leaks", "whether the lid leaks"),
        ("Pump", "creates a new `Pump` from `rate`", "the new `Pump`"),
        ("boolean", "creates a directory", None),
        ("boolean", "gets the lock", None),
        ("int", "checks if the lid leaks", None),
        ("Pump", "returns null if `key` is null", None),
    ],
)
def test_summary_gives_the_return_text_if_the_type_agrees(result, summary, expected):
    assert derive_return_text(summary, Signature(parse_site(f"{result} f();"))) == expected


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("open(); log();", "if `#open()` throws it"),
        ("try { open(); } catch (Leak e) { retry(); }", None),
        ("log();", None),
    ],
)
def test_declared_exception_names_the_callee_that_declares_it(statements, expected):
    callee = "public abstract void open() throws Leak;"
    site = parse_site(f"{callee} public void f() throws Leak {{ {statements} }}")
    assert describe_propagated_exception(Body(site), "Leak") == expected


@pytest.mark.parametrize(
    ("exception", "expected"),
    [
        ("JobPersistenceException", "if a job persistence error occurs"),
        ("SizeExceededException", "if the size is exceeded"),
        ("java.lang.Exception", None),
        ("Leak", None),
    ],
)
def test_exception_name_is_put_into_words(exception, expected):
    assert describe_error_kind(exception) == expected
