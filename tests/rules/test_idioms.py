import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.annotate.placement import PlacementStrategy, find_snippet_sites
from glossator.generation.scoring import RULE_CONFIDENCE
from glossator.java.parsing import parse_java
from glossator.rules.idioms.detection import describe_idiom
from glossator.rules.idioms.patterns import IDIOMS

CATCH_TEMPLATE = "try {{ nap(); }} catch ({} e) {{ log(e);\nThread.currentThread().interrupt(); }}"
EXPECTED_TEXTS = {
    CATCH_TEMPLATE.format("InterruptedException"): "restore the interrupt flag",
    CATCH_TEMPLATE.format("java.lang.InterruptedException"): "restore the interrupt flag",
    "if (p == null) { synchronized (this) { if (p == null) { p = make(); } } }": "test a second",
    "if (p == null) synchronized (k) { p = q; if (p == null) q = p = go(); }": "test a second",
    "while (!open) { gate.wait(); }": "test again after each wait",
    "while (n < 1) try { wait(); } catch (Stop e) { a(); b(); }": "test again after each wait",
    "do { n = sum.get(); } while (!sum.compareAndSet(n, n + 1));": "has changed sum",
    "final int t = a[i]; a[i] = a[i+1]; a[i + 1] = t;": "swap a[i] and a[i+1]",
    "Bin b = bins.get(k); if (b == null) { b = new Bin(); bins.put(k, b); }": "for k from bins",
    "b = bins.get(k); if (b == null) bins.put(k, b = new Bin());": "for k from bins",
    "for (int i = xs.size() - 1; i >= 0; --i) { if (bad(i)) xs.remove(i); }": "go backwards",
    "for (final Ear e : new ArrayList<>(ears)) e.hear();": "loop over a copy",
    "System.arraycopy(a, at + 1, a, at, n - at);": "after index at one place down",
    "System.arraycopy(a, at, a, at + 1, n - at);": "from index at one place up",
    "int at = Arrays.binarySearch(a, k); \nif (at < 0) { at = -(at + 1); }": "insertion point",
    "while ((n = src.read(b)) != -1) { sink.write(b, 0, n); }": "copy the rest of src to sink",
    "bits &= (bits - 1);": "clear the lowest set bit of bits",
    "long t = bits & -bits;": "take the lowest set bit of bits",
    "if ((n & (n - 1)) == 0) go();": "n has at most one bit set",
    "return (n & -n) != n;": "n has several bits set",
    "words[i >>> 6] |= (1L << i);": "set bit i",
    "words[i / 64] &= ~(1L << i);": "clear bit i",
    "k = 31 - Integer.numberOfLeadingZeros(n);": "position of the highest",
    "k = 64 - Long.numberOfLeadingZeros(n);": "count the bits",
    "k = (in.get() & 0xff) << 8 | in.get() & 0xFF;": "join two bytes",
    "k = n & 0xffffffffL;": "low 32 bits",
    "int mid = (low + high) >>> 1;": "even if the sum overflows",
    "int mid = low + (high - low) / 2;": "midpoint of low and high",
    "pages = (xs.size() + size - 1) / size;": "divide by size, rounding up",
    "end = (end + step - 1) / step * step;": "round up to a multiple of step",
    **{f"k = (n + {2**n - 1}) >> {n};": f"divide by {2**n}, rounding" for n in range(2, 7)},
    **{f"k = (n + {2**n - 1}) & ~{2**n - 1};": f"multiple of {2**n}" for n in range(2, 7)},
    "k = ((n % 360) + 360) % 360;": "made non-negative",
    "room = size + (size >> 1);": "one and a half times size",
    "float s, t;\nx = a + (b - a) * t;": "interpolate linearly between a and b",
    "d = Math.sqrt(dx * dx + dy * dy);": "Euclidean length of (dx, dy)",
}


def find_idiom_texts(code):
    file = parse_java(f"class Tank {{ void run() {{ begin();\n{code}\n}} }}".encode())
    assert not file.problems
    return [describe_idiom(site) for site in find_snippet_sites(file, PlacementStrategy.RULES)]


@pytest.mark.parametrize(("code", "expected"), EXPECTED_TEXTS.items())
def test_idiom_is_detected(code, expected):
    [text] = find_idiom_texts(code)
    assert expected in text


def test_every_idiom_has_test_case():
    assert len(
        {text.split(" for k")[0] for code in EXPECTED_TEXTS for text in find_idiom_texts(code)}
    ) == len({idiom.text for idiom in IDIOMS})


@pytest.mark.parametrize(
    "code",
    [
        "Thread.currentThread().interrupt();",
        CATCH_TEMPLATE.format("InterruptedException | IOException"),
        "if (p == null) synchronized (this) { if (q == null) go(); }",
        "while (true) { wait(); }",
        "t = i; i = next[i]; next[i] = t;",
        "t = node; node = node.next; node.next = t;",
        "t = a[i++]; a[i++] = b; b = t;",
        "t = a; a = b; b += t;",
        "int t = a, u = 0; a = b; b = t;",
        "t = größe; größe = b; b = t;",
        "b = bins.get(k); if (b == null) { b = new Bin(); bins.put(j, b); }",
        "b = bins.get(k); if (b == null) bins.put(k, b = new Bin()); else b.fill();",
        "for (int i = xs.size() - 1; i >= 0; i--) { ys.remove(i); }",
        "for (int i = xs.size() - 1; i >= 0; i--) { maxs.remove(i); }",
        'for (int i = xs.size() - 1; i >= 0; i--) { say("xs.remove(i)"); }',
        "for (Ear e : new Crowd(ears)) e.hear();",
        "System.arraycopy(a, at + 1, b, at, n);",
        "at = find(k);\nif (at < 0) at = -at - 1;",
        'say("at = binarySearch(");\nif (at < 0) at = -at - 1;',
        "at = binarySearch(k);\nif (at >= 0) at = -at - 1;",
        "double mean = (a + b + 3) / 4;",
        "float a, size;\nk = (height + size - 1) / size;",
        "pages = 1 + (count - 1) / 2;",
        "at = off + (row - off) * width;",
        "t = this.head; this.head = head.next; head.next = t;",
        "while (!page.loaded()) { Utils.wait(500); }",
        "do { Thread.yield(); } while (!state.compareAndSet(0, 1));",
        "for (int i = xs.size() - 1; i >= 0; i--) { if (bad(i)) { xs.remove(i); return; } }",
        "for (int n : new ArrayList<>(Arrays.asList(1, 2))) go();",
        "if (b == null) synchronized (this) { b = spare; if (b == null) throw new Jam(); }",
        "t = in.next() & -in.next();",
        "words[i >> 6] |= 1 << i;",
        "k = n & 0xffffffff;",
        "half = (n + 1) >>> 1;",
        "k = f(n + size - 1) / size;",
        "k = 3 * (n + 7) / 8 + 1;",
        "k = (n + 7) / 4;",
        "k = (n + 7) / 8.0;",
        "k = (n + 3f) / 4;",
        "k = (n + 70) / 80;",
        "int count = 3;\nfor (String s : new ArrayList<String>(count)) go();",
        "for (String s : new ArrayList<String>(xs.size())) go();",
        "for (String s : new ArrayList<String>(n + 1)) go();",
        "int delta = -Math.abs(n);\nk = (delta + 7 - 1) / 7;",
        "int step = -4;\nk = ((n % step) + step) % step;",
        "var width = Math.sqrt(n);\nk = (width + 7) / 8;",
        "int at = Arrays.binarySearch(a, k); at = find(k);\nif (at < 0) at = -at - 1;",
        "t = a[t]; a[t] = b; b = t;",
    ],
)
def test_similar_code_is_not_an_idiom(code):
    assert find_idiom_texts(code) == []


@pytest.mark.parametrize(
    ("code", "is_proven"),
    [
        ("int n = go();\nk = (n + 7) / 8;", False),
        ("int n = go();\nk = (n + 7) >>> 3;", False),
        ("int n = go();\nk = (n + 7) >> 3;", True),
        ("int n = go(); if (n < 0) return;\nk = (n + 7) / 8;", True),
        ("int[] a = go();\nk = (a.length * 2 + 7) / 8;", True),
    ],
)
def test_rounding_states_its_assumption_unless_it_is_proven(code, is_proven):
    assumption = "" if is_proven else " (for non-negative operands)"
    assert find_idiom_texts(code) == [f"divide by 8, rounding up{assumption}"]


def test_idiom_is_commented_once_and_never_on_sole_statement():
    code = "go(); z &= z - 1;\nif (a) {\nx &= x - 1; }\ny &= y - 1;"
    assert find_idiom_texts(code) == ["clear the lowest set bit of x"]
    assert not list(
        find_snippet_sites(parse_java(b"class A { int low(int n) { return n & -n; } }"))
    )


@pytest.mark.parametrize(
    "code",
    [
        "// Ours.\nx &= x - 1;",
        "x &= x - 1; // Ours.",
        "// Ours.\ngo();\nx &= x - 1;",
        "// Ours.\nx &= x - 1;\n\ny &= y - 1;",
        "x &= x - 1;\n\n//noinspection all\ngo();",
    ],
)
def test_commented_code_is_skipped(code):
    assert find_idiom_texts(code) == []


@given(st.sampled_from(sorted(EXPECTED_TEXTS)), st.sampled_from(["\r\n\t", "\n", "  "]))
def test_whitespace_does_not_change_text(code, space):
    assert find_idiom_texts(code.replace(" ", space)) == find_idiom_texts(code)


def test_operand_may_span_lines():
    assert find_idiom_texts("t = this\n.x; this.x = y; y = t;") == ["swap this.x and y"]


def test_deep_expression_does_not_overflow_stack():
    assert find_idiom_texts(
        f"k = {'(' * 3000}n & -n{')' * 3000};\nj = {' + '.join('n' * 5000)};"
    ) == ["take the lowest set bit of n, and no other"]


SOURCE = """\
class Deck {
  static int cut(int[] cards, int low, int high) {
    int mid = (low + high) >>> 1;
    int top = cards[low];

    cards[low] = cards[mid];
    cards[mid] = top;
    return mid;
  }
}
"""


def test_idioms_get_inline_comments_by_default(glossator, tmp_path):
    annotation = glossator.annotate(SOURCE)
    assert [
        (comment.line, comment.end_line, comment.confidence) for comment in annotation.comments
    ] == [
        (3, 3, RULE_CONFIDENCE),
        (4, 7, RULE_CONFIDENCE),
    ]
    assert annotation.comments[1].text == "    // Swap cards[low] and cards[mid]."
    assert annotation.held_back == 0
    assert not glossator.annotate(annotation.text).comments
    assert not glossator.annotate(SOURCE, only="headers").comments
    for options in ({"only": "snippets"}, {"min_confidence": 0}):
        written = glossator.annotate(SOURCE, **options).comments
        assert {comment.text for comment in annotation.comments} <= {
            comment.text for comment in written
        }
        assert not {6, 7} & {comment.line for comment in written}
    (tmp_path / "Deck.java").write_text(annotation.text)
    subprocess.run(["javac", "Deck.java"], cwd=tmp_path, check=True)
