"""Generates small Java classes. The subject of each is its first and only public method."""

import re

#: In a production, `<name>` stands for a random production of `name`.
GRAMMAR = {
    "number": ["a", "a", "b", "level", "w", "s.length()"],
    "relation": ["<", "<=", ">", ">=", "==", "!="],
    "test": [
        *["<number> <relation> 0"] * 4,
        *("a <relation> b", "1 <relation> <number>", "d <relation> 0"),
        *("s == null", "s == null", "s != null", "w == null", "s.isEmpty()", "closed", "!closed"),
        *(
            "Harness.log(b)",
            "items.add(s) == b > 0",
            "level++ > 0",
            "isNegative(<number>)",
            "close()",
        ),
    ],
    "condition": [
        *["<test>"] * 4,
        *["<test> || <test>"] * 3,
        *("<test> && <test>", "!(<test> && <test>)", "(<test> || <test>) && <test>"),
    ],
    "exception": ["IllegalArgumentException"] * 2 + ["IllegalStateException"],
    "throw": [
        *["throw new <exception>();"] * 4,
        *("fail();", "failLater();", "throw new <exception>(s.trim());"),
    ],
    "guard": [
        *["if (<condition>) <throw>"] * 5,
        *["if (<condition>) <return>"] * 3,
        *("requirePositive(<number>);", "checkOpen();", 'Objects.requireNonNull(s, "s");'),
        "if (<test>) { <effect> } else <throw>",
        "if (<test>) { <guard> }",
    ],
    "effect": [
        *(
            "level = <number>;",
            "a = b;",
            "a++;",
            "closed = !closed;",
            "Harness.log(a);",
            "close();",
        ),
        *(
            "name = s;",
            's = "y";',
            "items = list;",
            "items = new ArrayList<>(list);",
            "copyItems();",
        ),
        *(
            'list.add("y");',
            "{ C other = this; other.level = b; }",
            "{ int[] array = new int[a]; }",
        ),
    ],
    "null_test": [
        *('if (s == null) s = "y";', "if (s == null) <throw>", "if (s == null) <return>"),
        *("if (s != null) name = s.trim();", 'name = s == null ? "" : s.trim();'),
        *(
            "level = w != null ? w : null;",
            "level = w == null ? 0 : w;",
            "if (w != null) level = w;",
        ),
        *("if (s == null) { close(); } else name = s;", "if (s != null && <test>) name = s;"),
        "{ String t = null; if (s != null) t = s; name = t.trim(); }",
        '{ String t = <test> ? s : "y"; name = t.trim(); }',
    ],
    "statement": [
        *["<guard>"] * 7,
        *["{ <effect> }"] * 3,
        *["<null_test>"] * 3,
        "try { <guard> } catch (<exception> e) { <effect> }",
        "try { <guard> } finally { <effect> }",
        "try { <guard> } finally { if (<test>) <return> }",
        "for (int i = 0; i < 2; i++) { <guard> <effect> }",
        "do { if (<test>) break; <guard> } while (false);",
        "switch (b) { case 0: { <guard> } case 2: { <effect> } break; default: }",
        "List.of(0).forEach(x -> { if (closed) throw new <exception>(); });",
        "{ boolean flag = <condition>; <effect> if (flag) <throw> }",
    ],
    "handler": ["return -1;", "return 0;", "throw new <exception>(e);", "throw new Error(e);"],
    "catches": [
        "catch (Exception e) { <handler> }",
        "catch (NoSuchFileException e) { <handler> } catch (IOException e) { <handler> }",
        "catch (RuntimeException e) { throw e; } catch (Exception e) { <handler> }",
        "catch (IOException | NumberFormatException e) { <handler> } catch (Exception e) { }",
    ],
    "cleanup": ["", "", "", "finally { level++; }", "finally { if (closed) return 5; }"],
    "raise": [
        *["Harness.raise(a);"] * 3,
        "try { Harness.raise(a); } catch (NoSuchFileException inner) { return 7; }",
    ],
    "store": ["items = list;", "items = new ArrayList<>(list);", "this.items = list;"],
    "after_store": ["", "", "copyItems();", "<statement>", "if (closed) copyItems();"],
    "setter": [
        "level = a; notifyListeners();",
        "if (level == a) return; level = a; notifyListeners();",
        "if (Objects.equals(this.level, a)) return; level = a; notifyListeners();",
        "if (a != level) { level = a; notifyListeners(); }",
        "if (closed) return; level = a; notifyListeners();",
        "if (a < 0) fail(); level = a; notifyListeners();",
        "level = a; if (closed) return; notifyListeners();",
    ],
    "getter": [
        "int[] getKey() { return <key>; }",
        "List<String> getItems() { return <items>; }",
        "Object getName() { if (name == null) name = <lazy>; return name; }",
        "int getLimit() { return limit; } void setLimit(int n) { limit = n; } <limit_writer>",
        "Object getEntry() { return map.get(name); } private final Map<String, C> map = <map>;",
    ],
    "query": [
        *["<number> <relation> 0"] * 3,
        *("a <relation> b", "d <relation> 0", "s == null", "s != null", "s.isEmpty()", "closed"),
        *("isNegative(<number>)", "w == null"),
    ],
    "question": ["<query>", "<query> || <query>", "<query> && <query>", "!(<query>)", "<test>"],
    "answer": ["return <question>;", "return <query> ? <query> : false;", "return true;"],
    "prelude": ["", "", "", "<guard>", "{ <effect> }", "if (<question>) return true;"],
    "clamp": [
        "if (a < 0) a = 0; level = a;",
        "if (a < 0) a = 0; else if (a > 1) a = 1; level = a;",
        "if (a < 0) a = 1; level = a;",
        "level = a; if (a < 0) a = 0;",
        "level = Math.max(0, Math.min(a, 1));",
        "level = a > 1 ? 1 : a;",
        'if (s == null) s = ""; name = s;',
        'name = s; if (s == null) s = "";',
        "if (w == null) w = 1; level = w;",
    ],
    "reading": [
        *["in.read();", "<guard> in.read();"] * 2,
        *("in.read(); in.close();", "if (closed) in.close();"),
        *("try (in) { <guard> }", "try (Reader r = new BufferedReader(in)) { r.read(); }"),
        *("if (closed) return; try (in) { }", "try { <guard> } finally { in.close(); }"),
        "in.read(); new BufferedReader(in).close();",
    ],
    "reset": [
        *["items.clear();"] * 2,
        *["level = 0;"] * 2,
        *("if (closed) items.clear();", 'items.add("z");', "<guard>", "{ <effect> }"),
    ],
    "fresh": [
        "List<String> x = new ArrayList<>(); x.addAll(items); return x;",
        "List<String> x = new ArrayList<>(); items = x; return x;",
        "List<String> x = new ArrayList<>(); if (closed) x = items; return x;",
        "List<String> x = new ArrayList<>(items); Collections.sort(x); return x;",
    ],
    "key": ["key", "key.clone()", "Arrays.copyOf(key, key.length)", "Arrays.copyOf(key, 1)"],
    "items": ["items", "new ArrayList<>(items)", "new ArrayList<>(level + 1)"],
    "lazy": ['new String("y")', 'System.getProperty("unset")', 'closed ? null : new String("y")'],
    "limit_writer": [
        *("", ""),
        "C() { limit = 4; }",
        "C() { new Inner(); } class Inner { Inner() { C.this.limit++; } }",
        "C() { setLimit(5); }",
    ],
    "map": [
        *["new HashMap<>()"] * 2,
        "new HashMap<>() { public C get(Object k) { throw new NoSuchElementException(); } }",
    ],
}
PARAMETERS = "int a, int b, double d, String s, Integer w, List<String> list"
#: Each subject with the `return` statement that it uses, and its weight.
SUBJECTS = [
    ("void run<parameters> { <statement> <statement> { <effect> } }", "return;", 6),
    ("void run<parameters> { <guard> <guard> Harness.log(0); }", "return;", 3),
    ("void run<parameters> { if (<condition>) { <effect> } }", "return;", 2),
    ("void run<parameters> { <null_test> <null_test> }", "return;", 2),
    ("void run<parameters> { <store> <after_store> }", "return;", 1),
    ("int run<parameters> { <guard> <statement> return 9; }", "return -1;", 3),
    ("Object run<parameters> { <guard> <statement> return this; }", "return null;", 2),
    (
        "int run<parameters> throws Exception { try { <raise> } <catches> <cleanup> return 9; }",
        "",
        2,
    ),
    ("void setLevel(int a) { <setter> }", "return;", 1),
    ("<getter>", "", 3),
    ("boolean run<parameters> { <prelude> <prelude> <answer> }", "return false;", 3),
    ("Object run<parameters> { <guard> return <question> ? null : this; }", "return null;", 1),
    ("void run<parameters> { <clamp> }", "", 0.8),
    ("void run(<parameter_list>, Reader in) throws IOException { <reading> }", "return;", 1),
    ("void run<parameters> { <reset> <reset> }", "return;", 0.8),
    ("List<String> getAll() { <fresh> }", "", 0.4),
]
MEMBERS = """
    int level; boolean closed; private String name; private int limit = 3;
    private List<String> items = new ArrayList<>(List.of("x")); private int[] key = {1, 2};
    private static boolean isNegative(int n) { return n < 0; }
    private boolean close() { closed = true; return level > 0; }
    private static void fail() { throw new IllegalStateException(); }
    void failLater() { fail(); }
    private static void requirePositive(int n) { if (n <= 0) throw new IllegalArgumentException(); }
    void checkOpen() { if (closed) throw new IllegalStateException(); }
    private void copyItems() { items = new ArrayList<>(items); }
    protected int getLevel() { return level; }
    void notifyListeners() { Harness.flags.add("notified"); }
"""


def generate_classes(rng, count):
    """The sources of the classes `C0`, `C1` and so on."""
    weights = [weight for *_, weight in SUBJECTS]
    sources = []
    for index, (subject, statement, _) in enumerate(rng.choices(SUBJECTS, weights, k=count)):
        grammar = GRAMMAR | {"parameters": [f"({PARAMETERS})"], "parameter_list": [PARAMETERS]}
        grammar["return"] = [statement]
        source = f"class C {{\npublic {expand_production(rng, grammar, subject)}{MEMBERS}}}"
        sources.append(re.sub(r"\bC\b", f"C{index}", source))
    return sources


def expand_production(rng, grammar, production):
    return re.sub(
        r"<([a-z_]+)>",
        lambda name: expand_production(rng, grammar, rng.choice(grammar[name[1]])),
        production,
    )
