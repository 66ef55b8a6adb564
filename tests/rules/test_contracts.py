"""The results, effects and parameter notes of public methods."""

import pytest
from fact_texts import format_fact

from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.java.sites import Tag
from glossator.rules.facts import infer_rule_summary, list_facts, select_facts
from glossator.rules.templates import Position, Template, parse_fact

IMPORTS = """
    import java.io.*; import java.nio.file.*; import java.time.*; import java.util.*;
    import java.util.concurrent.*; import java.util.regex.*;
"""
FIELDS = """
    private int level; private boolean closed; private Pump pump; private Socket mSocket;
    private final List<Pump> pumps = new ArrayList<>(); private final Set<String> tags = null;
    private final Map<String, Pump> pumpsByName = new HashMap<>();
    private final List<LevelListener> listeners = new ArrayList<>();
    public static final int MAX = 9; private static final int FULL = 2;
    public int getLevel() { return level; }
    public interface LevelListener { void levelChanged(int level); }
"""


def parse_member(member):
    source = f"{IMPORTS} public class Tank {{ public {member} {FIELDS} }}"
    _, site, *_ = find_declarations(parse_java(source.encode()))
    return site


def list_texts(member):
    return list(map(format_fact, select_facts(parse_member(member))))


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        # Booleans.
        ("boolean a() { return level >= MAX; }", "return true if `#getLevel()` is at least `MAX`"),
        (
            "boolean a(int n) { if (n < 0) return false; return n <= MAX; }",
            "return true if `n` is zero or positive and at most `MAX`",
        ),
        (
            "boolean a(int n) { return n == 1 || n == FULL || n == MAX; }",
            "return true if `n` is 1, 2 or `MAX`",
        ),
        (
            "boolean a() { return pump != null && pump.isRunning(); }",
            "return true if the pump is running",
        ),
        (
            "boolean a(int n) { return (n & MAX) != 0; }",
            "return true if `n` has a bit of `MAX` set",
        ),
        ("boolean a(Pump p) { return pumps.remove(p); }", "return true if `p` was present"),
        (
            "boolean a(String s) { return tags.add(s); }",
            "return true if `s` was not already present",
        ),
        (
            "boolean a() { for (Pump p : pumps) if (!p.isRunning()) return false; return true; }",
            "return true if `p` is running for every `p` in the pumps",
        ),
        # Special results.
        ("int a(int n) { if (n < 0) return -1; return go(n); }", "return -1 if `n` is negative"),
        (
            'String a() { return pump == null ? "" : pump.name(); }',
            "return an empty string if the pump is not set",
        ),
        (
            "int a(int n) { return n < 0 ? -1 : n > 0 ? 1 : 0; }",
            "return -1 if `n` is negative, otherwise 1 if `n` is positive, otherwise 0",
        ),
        (
            "Pump a() { for (Pump p : pumps) if (p.isOn()) return p; return null; }",
            "return null if there is none",
        ),
        (
            "Pump a(String s, Pump p) { return pumpsByName.getOrDefault(s, p); }",
            "return `p` if there is none",
        ),
        (
            "Pump a(String s, Pump p) { return pumpsByName.put(s, p); }",
            "return the previous value for `s`, or null if there was none",
        ),
        ("Pump a() { Pump p = null; if (go()) p = find(); return p; }", "return may be null"),
        ("@Nullable Pump a() { return find(); }", "return may be null"),
        (
            "List<Pump> a() { return List.of(); }",
            "this implementation always returns an empty result",
        ),
        # Sharing.
        (
            "Pump[] a() { return pumps.toArray(new Pump[0]); }",
            "return a new array that the caller may modify",
        ),
        (
            "List<Pump> a() { return Collections.unmodifiableList(pumps); } "
            "public void add(Pump p) { pumps.add(p); }",
            "return an unmodifiable view, which reflects later changes",
        ),
        (
            "Tank half() { return of(1); } public static Tank of(int n) { return new Tank(); }",
            "return a new instance, not this object",
        ),
        # The sources of a getter's value.
        (
            "Pump getPump() { return pump; } public void setPump(Pump p) { pump = p; }",
            "return null until `#setPump` is called",
        ),
        (
            "boolean isClosed() { return closed; } public void close() { closed = true; }",
            "return changed by `#close()`",
        ),
        ("void setLevel(int n) { level = n; } Tank() { level = 4; }", "the default is 4"),
        ("void setRate(float f) { rate = f; } private float rate = 0.5f;", "the default is 0.5"),
        ("Tank closed(boolean b) { closed = b; return this; }", "the default is false"),
        (
            "Pump getPump() { if (pump == null) pump = new Pump(); return pump; } "
            "void reset() { pump = null; }",
            "the result is made when needed, and kept until it is reset",
        ),
        # Effects.
        ("void a() { if (closed) System.exit(1); go(); }", "may exit the JVM"),
        (
            "void a(Future<?> f) throws Exception { f.get(); }",
            "may block the calling thread while it waits for an asynchronous result",
        ),
        ("void a(Path p) throws IOException { go(Files.readString(p)); }", "reads a file"),
        ("void a(File f) { go(); if (closed) f.delete(); }", "may delete a file"),
        ("void a() { System.out.println(level); }", "prints to standard output"),
        ("void a(Runnable r) { new Thread(r).start(); }", "starts a new thread"),
        (
            "void a() { for (LevelListener x : listeners) x.levelChanged(level); }",
            "notifies each listener through `LevelListener#levelChanged`",
        ),
        ("void a() { go(); if (closed) fireChanged(); }", "may notify the listeners"),
        (
            "void a() throws IOException { go(); if (mSocket != null) mSocket.close(); }",
            "closes the socket",
        ),
        ("void a() { pumps.clear(); tags.clear(); }", "clears the pumps and the tags"),
        (
            "void a(List<Pump> p) { pumps.clear(); pumps.addAll(p); }",
            "discards the previous contents of the pumps",
        ),
        (
            "void a(String s, Pump p) { pumpsByName.put(s, p); }",
            "replaces any previous value for `s`",
        ),
        ("void a(String s) { tags.add(s); }", "adding the same `s` again has no effect"),
        ("void a() { try { go(); } catch (Leak e) { log.warn(e); } }", "catches and logs `Leak`"),
        ("void a() { level = 0; }", "afterwards, `#getLevel()` returns 0"),
        ("void a() { synchronized (pumps) { go(); } }", "holds an internal lock while it runs"),
        (
            "void setLevel(int n) { level = n; updateGauge(); } private void updateGauge() { "
            "go(); }",
            "it also updates the gauge",
        ),
        # Parameters.
        (
            "void a(int n) { if (n < 0 || n > MAX) throw new IllegalArgumentException(); }",
            "n must be from 0 to `MAX`",
        ),
        ("void a(String s) { go(s.trim()); }", "s must not be null"),
        (
            "void a(int n) { level = Math.max(0, Math.min(n, MAX)); }",
            "n clamped to the range from 0 to `MAX`",
        ),
        ("void a(int n) { if (n == 0) n = MAX; go(n); }", "n 0 is treated as `MAX`"),
        ("void a(long n) { go(n, TimeUnit.SECONDS); }", "n in seconds"),
        (
            "void a(int n) { level = n; } void b() throws Exception { Thread.sleep(level); }",
            "n in milliseconds",
        ),
        ("long a(Date d) { return d.getTime(); }", "return in milliseconds since the epoch"),
        ("void a(String s) { go(Pattern.compile(s)); }", "s interpreted as a regular expression"),
        ("Pump a(String s) { return pumpsByName.get(s.toLowerCase()); }", "s case is ignored"),
        ("Pump a(int n) { return pumps.get(n); }", "n a zero-based index into the pumps"),
        ("void a(int m, int n) { for (int i = m; i < n; i++) go(i); }", "n exclusive"),
        (
            "void a(boolean b) { if (b) drain(); } public void drain() { go(); }",
            "b if true, it calls `#drain()`",
        ),
        (
            "void a(Reader r) throws IOException { try (var b = new BufferedReader(r)) { go(b); "
            "} }",
            "r it is closed by this call",
        ),
        ("void a(Writer w) throws IOException { w.write(level); }", "w it is left open"),
        (
            "void a(File f) throws IOException { go(new FileWriter(f)); }",
            "f an existing file is overwritten",
        ),
        ("void a(int[] v) { Arrays.sort(v); }", "v may be changed in place"),
        ("void a(Pump p) { p.setRate(level); }", "p modified through `setRate`"),
        ("void a(StringBuilder b) { b.append(level); }", "b the output is appended to it"),
        ("Tank(int n) { level = n; }", "n available from `#getLevel()`"),
        ("void a(Pump p) { pump = p; } public void run() { pump.start(); }", "p used by `#run()`"),
        # Callees.
        (
            "void a(long t) throws Exception { b(t); } "
            "public final void b(long n) throws Exception { Thread.sleep(n); }",
            "t in milliseconds",
        ),
        (
            "int a(int k) { return b(k); } public final int b(int n) { if (n < 0) return -1; "
            "return go(); }",
            "return -1 if `k` is negative",
        ),
        (
            "void a() { a(Clock.systemUTC()); } private void a(Clock clock) { go(clock); }",
            "uses `Clock.systemUTC()` as the clock",
        ),
    ],
)
def test_contract_is_stated(member, expected):
    assert expected in list_texts(member)


@pytest.mark.parametrize(
    ("member", "absent_text"),
    [
        ("boolean a() { advance(); return level > 0; }", "true if"),
        ("boolean a(double d) { return !(d < 0); }", "true if"),
        ('boolean a(String s) { return s.equals("swordfish"); }', "true if"),
        ("boolean a() { return state == FULL; } private int state;", "true if"),
        (
            "boolean a() { for (Pump p : pumps) { if (go()) break; if (p.isOn()) return true; } "
            "return false; }",
            "true if",
        ),
        ("Pump a() { advance(); if (level < 0) return null; return pump; }", "null if"),
        (
            "int a(int n) { if (n == 1) return 4; if (n == 2) return 8; throw new Error(); }",
            "otherwise",
        ),
        (
            "Pump a() { Pump p = null; if (go()) p = find(); if (p == null) p = pump; return p; }",
            "null",
        ),
        ("List<Pump> a() { List<Pump> x = new ArrayList<>(); register(x); return x; }", "new list"),
        ("Tank half() { return closed ? this : new Tank(); }", "new instance"),
        (
            "Pump getPump() { return pump; } public void setPump(Pump p) { pump = p; } Tank() { "
            "init(); } void init() { setPump(find()); }",
            "null until",
        ),
        ("Pump getPump() { return pump; } private Tank(Pump p) { pump = p; }", "constructor"),
        ("List<Pump> a() { return List.of(); }", "equivalent"),
        ("void setLevel(int n) { level = n; } Tank() { level = 4; } Tank(int n) {}", "default"),
        ("Pump a() { return pump().motor().isHot() ? null : pump; }", "null if"),
        (
            "Pump getPump() { return pump; } public void setPump(Pump p) { pump = p; } "
            "public void reset() { setPump(find()); }",
            "null until",
        ),
        (
            "void a() { b(); } "
            "private void b() { try { go(); } catch (Leak e) { mSocket.close(); } }",
            "closes",
        ),
        ("void a(int n) { if (n > MAX) n = MAX; else fail(); go(n); }", "clamped"),
        ("void a(String s) { try { s.trim(); } finally { if (closed) return; } }", "must not"),
        ("int a(int n) { if (Gauge.update(n)) return -1; return go(); }", "-1"),
        ("Tank() { setSize(16); }", "equivalent"),
        ("void a() { later(() -> Thread.sleep(1)); }", "block"),
        ("void a(Future<?> f) throws Exception { if (f.isDone()) f.get(); }", "block"),
        ("void a() { try { go(); } catch (Leak e) { System.out.println(e); } }", "prints"),
        ("void a() { try { go(); } catch (Leak e) { handle(e); } }", "catches and"),
        ("void a() { go(); if (closed) pumps.clear(); }", "pumps"),
        ("void a(String s, Pump p) { check(s); pumpsByName.put(s, p); }", "replaces"),
        ("void a(String s) { if (closed) return; go(s.trim()); }", "must not"),
        ("void a(String s) { try { go(s.trim()); } catch (Exception e) { go(); } }", "must not"),
        ("void a(int n) { level = n; if (n < 0) n = 0; go(n); }", "clamped"),
        ("void a(long n) { go(n * 2, TimeUnit.SECONDS); }", "seconds"),
        (
            "void a(long n) { Thread.sleep(n); } static class Thread { "
            "static void sleep(long n) {} }",
            "seconds",
        ),
        ("void a(Reader r) throws IOException { r.read(); go(r); }", "open"),
        ("void a(File f) throws IOException { go(new FileWriter(f, true)); }", "overwritten"),
        (
            "Pump a() { return b(false); } public final Pump b(boolean x) { "
            "if (go(x)) return null; return pump; }",
            "null",
        ),
    ],
)
def test_unproven_contract_is_not_stated(member, absent_text):
    facts = list_facts(parse_member(member))
    assert [fact.text for fact in facts if absent_text in fact.text] == []


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("void a() { pumps.clear(); }", "clears the pumps"),
        ("void a(Pump p) { pumps.add(p); }", "adds `p` to the pumps"),
        ("void a(Pump pump) { this.pump = pump; }", "sets the pump"),
        ("void a() { mSocket = null; }", "sets the socket to null"),
        ("Pump a() { return pump; }", None),
        ("Pump getPump(String s) { return pumpsByName.get(s); }", None),
        ("void a(int n) { pump.set(Key.RATE, n); }", None),
        ("void a() { qs.clear(); } private List<Pump> qs;", None),
        ("Tank() { go(); }", "creates a new `Tank`"),
        (
            "Tank(Pump pump, int maxLevel) { go(pump, maxLevel); }",
            "creates a new `Tank` with the given pump and max level",
        ),
        ("Tank(Location loc) { go(loc); }", "creates a new `Tank` with the given location"),
        ("Tank at(int n) { checkRange(n); level = n; return this; }", "sets the level"),
        ("Tank(Pump p, boolean open) { go(p, open); }", "creates a new `Tank`"),
    ],
)
def test_public_summary_names_no_private_member(member, expected):
    assert infer_rule_summary(parse_member(member)) == expected


def test_comment_states_at_most_two_effects():
    member = """synchronized void a(Path p) throws Exception {
        Thread.sleep(1); Files.delete(p); System.out.println(); pumps.clear(); level = 0; }"""
    site = parse_member(member)
    assert sum(fact.position is Position.REMARK for fact in list_facts(site)) >= 5
    assert [fact.text for fact in select_facts(site) if not fact.tag] == [
        "may block the calling thread while it sleeps",
        "deletes a file",
    ]


@pytest.mark.parametrize(
    ("member", "is_informative"),
    [
        ("void a(@Nullable Pump p) { go(p); }", False),
        ("void a(Pump p) { go(); if (p != null) pump = p; }", True),
        ("boolean hasNoTags() { return tags.isEmpty(); }", True),
        ("boolean isTagsEmpty() { return tags.isEmpty(); }", False),
        ("boolean isEmpty() { return tags.isEmpty(); }", False),
        ("void a(String s, String regex) { go(s.split(regex)); }", False),
        ("void a(String s, String separator) { go(s.split(separator)); }", True),
    ],
)
def test_fact_that_the_signature_shows_is_not_informative(member, is_informative):
    facts = select_facts(parse_member(member))
    assert facts
    assert any(fact.is_informative for fact in facts) == is_informative


@pytest.mark.parametrize("template", [item for item in Template if "{" not in item.form])
def test_fixed_text_is_recognized_as_its_own_template(template):
    tag = template.tag_name and Tag(template.tag_name)
    assert parse_fact(template.form, tag).template is template
