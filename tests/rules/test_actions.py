"""The summary of each kind of loop and paragraph, and similar code that must not get it."""

import pytest

from glossator.annotate.placement import PlacementStrategy, find_snippet_sites
from glossator.java.parsing import parse_java
from glossator.rules.facts import infer_rule_summary

METHOD = """\
class Depot {
  Cache cache;
  Object run(List<Job> jobs, int[] sizes, String path, int limit) {
    begin(); check(); prepare();

%s

    flush(); end();
  }
}
"""
EACH = "for (Job job : jobs) "
COUNTED = "for (int i = 0; i < sizes.length; i++) "
ITERATOR = "for (Iterator<Job> it = jobs.iterator(); it.hasNext();) { Job job = it.next(); "
THROW = "throw new Error();"

LOOP_SUMMARIES = {
    # Searches.
    EACH + "if (job.isDue()) return job;": "find the first job that is due",
    EACH + "if (job != null && job.getOwner() == user) { match = job.getName(); break; }": (
        "find the name of the first job whose owner is user"
    ),
    "for (int i = jobs.size() - 1; i >= 0; i--) if (jobs.get(i).isDue()) { at = i; break; }": (
        "find the index of the last job that is due"
    ),
    EACH + "if (job instanceof Batch) match = job;": "find the last job that is of type Batch",
    EACH + "if (job.isDue()) { any = true; break; }": "check whether any job is due",
    EACH + "if (!job.isDue()) return false;": "check that every job is due",
    EACH + "if (job.canRun()) return false;": "check that no job can run",
    EACH + "if (job.equals(other)) return true;": "check whether jobs contains other",
    EACH + "if (filter.accept(job)) return true;": (
        "check whether filter.accept(job) is true for any job"
    ),
    EACH + "if (canSee(job)) return job;": "find the first job for which canSee(job) is true",
    "for (int i = 0; i < jobs.size() && ok; i++) ok = jobs.get(i).isDue();": (
        "check whether every job is due"
    ),
    EACH + f"if (job.getCost() < 0) {THROW}": "require that there is no job whose cost is negative",
    EACH + "{ Plan plan = job.plan(path); if (plan != null) return plan; }": (
        "try the jobs in turn, until plan gives a non-null result"
    ),
    COUNTED + "if (sizes[i] != other[i]) return false;": (
        "compare sizes with other, element by element"
    ),
    "for (int i = 2; i < sizes.length; i++) if (sizes[i] != other[i]) return i;": (
        "find the first position from index 2 on at which sizes and other differ"
    ),
    COUNTED + "assertEquals(sizes[i], other.get(i));": (
        "check that sizes and other agree, element by element"
    ),
    EACH + "for (Step step : job.steps()) if (step.isDue()) return job.getId();": (
        "find the first step, across all jobs, that is due"
    ),
    EACH + "if (job.getName() == name && job.getOwner() == owner) return job;": (
        "find the first job whose name and owner match"
    ),
    EACH + 'if (job.getName().equals("main")) return job;': (
        "find the first job with a matching name"
    ),
    EACH + "for (Step step : job.steps()) if (fits(step) && step != last) return step;": (
        "find the first matching step of all jobs"
    ),
    EACH + 'assertTrue("late", job.isDue());': "check that every job is due",
    EACH + "assertFalse(job.canRun());": "check that no job can run",
    EACH + "assertEquals(limit, job.getCost());": "check that the cost of every job is limit",
    COUNTED + "if (text[at + i] != sizes[i]) return false;": (
        "compare a part of text with sizes, element by element"
    ),
    EACH + f"{{ if (job.cost < 0) {THROW} if (job.start > job.end) {THROW} }}": "validate the jobs",
    "for (Job pJob : jobs) if (pJob.isDue()) return pJob;": "find the first job that is due",
    # Accumulations.
    "int n = 0; " + EACH + "{ if (job.isDone()) continue; n++; }": (
        "count the jobs that are not done"
    ),
    "int n = count();" + EACH + "if (job.isDone()) n--;": (
        "decrease n by the number of jobs that are done"
    ),
    "long total = 0; " + EACH + "total += job.getCost();": "sum the costs of the jobs",
    "int total = 0; for (int i = 0; i < limit; i++) total += sizes[i];": (
        "sum the sizes before index limit"
    ),
    "int total = 5; "
    + EACH
    + "total += job.cost;": "add to total the sum of the costs of the jobs",
    "int top = Integer.MIN_VALUE; " + EACH + "top = Math.max(top, job.getCost());": (
        "find the largest cost among the jobs"
    ),
    "int m = sizes[0]; for (int i = 1; i < sizes.length; i++) if (sizes[i] < m) m = sizes[i];": (
        "find the smallest of the sizes"
    ),
    "int low = limit; " + EACH + "low = Math.min(low, job.cost);": (
        "update low with the smallest cost among the jobs"
    ),
    EACH + "{ int delay = job.delay(now); if (delay < best) { best = delay; match = job; } }": (
        "find the job with the smallest delay"
    ),
    "int top = Integer.MAX_VALUE; " + EACH + "top = Math.max(top, job.cost);": (
        "update top with the largest cost among the jobs"
    ),
    COUNTED + "n = n << 8 | sizes[i];": "assemble n from bytes, most significant first",
    "for (int i = 3; i >= 0; i--) n = n << 8 | sizes[i];": (
        "assemble n from bytes, least significant first"
    ),
    COUNTED + "{ out.append(sizes[i]); if (i < sizes.length - 1) out.append(','); }": (
        "join the sizes, with a separator between them"
    ),
    EACH + "hash = 31 * hash + job.hashCode();": "combine the jobs into a hash code",
    EACH + "{ if (!first) out.append(','); out.append(job.getName()); first = false; }": (
        "join the names of the jobs, with a separator between them"
    ),
    "for (char c : text) { if (isSpecial(c)) out.append('\\\\'); out.append(c); }": (
        "write out the characters in text, escaping the special ones"
    ),
    "int mask = 0; " + EACH + "mask |= job.flags;": (
        "compute the bitwise OR of the flags of the jobs"
    ),
    # Containers.
    "var due = new ArrayList<>(); " + EACH + "if (job.isDue()) due.add(job.getId());": (
        "collect the ids of the jobs that are due"
    ),
    EACH + "if (!seen.contains(job.owner)) seen.add(job.owner);": (
        "collect the owners of the jobs into seen, without duplicates"
    ),
    EACH + "if (job.isDue()) due.add(job);": "collect into due the jobs that are due",
    EACH + "{ Task task = new Task(job); task.setUp(); tasks.add(task); }": (
        "fill tasks with a Task for each job"
    ),
    EACH + "{ Plan plan = lookUp(job); if (plan != null) plans.add(plan); }": (
        "collect the non-null results of lookUp for the jobs"
    ),
    EACH + "for (Step step : job.steps()) all.add(step);": "collect the steps of all jobs into all",
    EACH + "if (job.isDue()) now.add(job); else later.add(job);": (
        "put the jobs that are due in now, and the rest in later"
    ),
    ITERATOR + "if (job.isDone()) it.remove(); }": "remove the jobs that are done",
    EACH + "table.put(job.getName(), job);": "index the jobs by name",
    EACH + "table.computeIfAbsent(job.getOwner(), k -> new Bin()).add(job);": (
        "group the jobs by owner"
    ),
    EACH + "table.merge(job.getOwner(), 1, Integer::sum);": "count the jobs by owner",
    COUNTED + "ends[i] = ends[i - 1] + sizes[i];": "compute running totals in ends",
    COUNTED + "order[i] = i;": "initialize order to the sequence 0, 1, 2 and so on",
    COUNTED + "for (int j = 0; j < n; j++) b[j][i] = a[i][j];": "transpose a into b",
    COUNTED + "for (int j = i + 1; j < sizes.length; j++) link(i, j);": (
        "visit each unordered pair of elements of sizes once"
    ),
    COUNTED + "{ int j = rng.nextInt(i + 1), t = sizes[i]; sizes[i] = sizes[j]; sizes[j] = t; }": (
        "shuffle sizes in place"
    ),
    EACH + "{ try { job.stop(); } catch (Failure e) { log.warn(e); } }": (
        "process the jobs independently: a Failure for one does not stop the rest"
    ),
    # Repetitions.
    "while (at < limit && Character.isWhitespace(path.charAt(at))) at++;": (
        "move at forward past whitespace"
    ),
    "while (at > 0 && path.charAt(at - 1) == ' ') at--;": "move at back past spaces",
    "while (node.getParent() != null) node = node.getParent();": "move node up to the root",
    "while (true) { try { connect(); break; } catch (IOException e) { pause(); } }": (
        "retry after an IOException, until an attempt succeeds"
    ),
    "while (!cache.isReady()) Thread.sleep(10);": "poll until cache.isReady() is true",
    "while (lo < hi) { int mid = (lo + hi) / 2; if (fits(mid)) hi = mid; else lo = mid + 1; }": (
        "do a binary search between lo and hi"
    ),
    "while (!queue.isEmpty()) { Job job = queue.poll(); queue.addAll(job.children()); }": (
        "process queue as a worklist, in which one item can add further items"
    ),
    "do { changed = false; if (shrink()) changed = true; } while (changed);": (
        "repeat until a whole pass changes nothing"
    ),
    "while (at < limit) { int n = in.read(data, at, limit - at); at += n; }": (
        "call read repeatedly, since one call can cover less than was requested"
    ),
    "while (limit > 0) { int n = Math.min(PAGE, limit); send(n); limit -= n; }": (
        "work in chunks of at most PAGE"
    ),
}
PARAGRAPH_SUMMARIES = {
    f"if (path == null) {THROW} if (limit < 0) {THROW}": "validate the arguments path and limit",
    "if (limit < 1) limit = 1; else if (limit > MAX) limit = MAX;": "clamp limit between 1 and MAX",
    "if (path == null) path = getHome(); if (path == null) path = ROOT;": (
        "try each source of path in turn, until one is not null"
    ),
    "if (path == null) path = ROOT; if (jobs == null) jobs = NONE;": (
        "supply defaults for path and jobs where they are null"
    ),
    "if (cache == null) cache = new Cache();": "initialize cache lazily",
    "if (in != null) in.close(); if (out != null) { out.close(); out = null; }": (
        "clean up the resources that are present"
    ),
    "if (n == sizes.length) sizes = Arrays.copyOf(sizes, 2 * n);": (
        "grow sizes if it has too little room, keeping its contents"
    ),
    "if (a > b) { int t = a; a = b; b = t; }": "order the two so that a is at most b",
    'if (path.startsWith("~/")) path = path.substring(2);': (
        "strip the prefix from path, if it is there"
    ),
    "int at = path.indexOf(':');\n"
    "if (at >= 0) { host = path.substring(0, at); port = path.substring(at + 1); }": (
        "split path at its first separator, if it has one"
    ),
    "if (a != null) out.add(a); if (b != null) out.add(b); if (c != null) out.add(c);": (
        "pass the optional values on to out, leaving out null ones"
    ),
    "int mask = 0; if (bold) mask |= 1; if (wide) mask |= 2;": (
        "encode the conditions as bits of mask"
    ),
    "b.setX(a.getX()); b.setY(a.getY()); b.setOpen(a.isOpen());": (
        "copy the x, y and open from a to b"
    ),
    "out.write(limit >> 8); out.write(limit & 0xFF);": (
        "write limit as 2 bytes, most significant first"
    ),
    "int page = limit >> 8; int slot = limit & 0xFF;": (
        "unpack page and slot from the bits of limit"
    ),
    "Color old = pen.getColor(); pen.setColor(RED); draw(); pen.setColor(old);": (
        "change the color of pen temporarily; it is restored below"
    ),
    "try { queue.take(); fail(); } catch (Empty expected) { }": "check that take() throws Empty",
    "try { queue.put(new Job(-1)); fail(); } catch (Invalid expected) { }": (
        "check that this call throws Invalid"
    ),
    "try { queue.take(); } catch (Empty e) { fail(); }": "check that take() does not throw Empty",
    "try { getQueue().take(); fail(); } catch (Empty e) { }": "check that take() throws Empty",
    "try { n = parse(path); } catch (Invalid e) { n = 0; }": (
        "fall back to 0 if parse() throws Invalid"
    ),
}
SUMMARIES = LOOP_SUMMARIES | PARAGRAPH_SUMMARIES


def list_summaries(code, template=METHOD):
    file = parse_java((template % code).encode())
    assert not file.problems
    return [infer_rule_summary(site) for site in find_snippet_sites(file, PlacementStrategy.RULES)]


@pytest.mark.parametrize(("code", "expected"), SUMMARIES.items())
def test_code_is_summarized_by_its_result(code, expected):
    assert list_summaries(code) == [expected]


@pytest.mark.parametrize(
    "code",
    [
        # The loop does not reach every element.
        "int n = 0; " + EACH + "{ if (job.isDue()) n++; else break; }",
        "int n = 0; " + EACH + "{ if (job.isDue()) { if (skip) continue; } n += job.cost; }",
        "int n = 0; " + COUNTED + "{ n += sizes[i]; i++; }",
        "int n = 0; for (int i = 0; i < sizes.length; i += 2) n += sizes[i];",
        "int n = 0; for (int i = 0; i < sizes.length && n < 9; i++) n += sizes[i];",
        "int n = 0; " + EACH + "{ job = job.next(); n += job.cost; }",
        ITERATOR + "it.next(); if (job.isDone()) it.remove(); }",
        EACH + "{ if (job.isDue()) break; if (job.isDue()) { match = job; break; } }",
        # Earlier iterations affect the condition, or the condition has a side effect.
        "int n = 0; " + EACH + "if (job.cost > n) n++;",
        EACH + "if (job.compareTo(best) > 0) this.best = job;",
        "int n = 0; " + EACH + "if (queue.remove(job)) n++;",
        EACH + "if (due.size() < job.cost) due.add(job);",
        # The result goes to another variable for each element.
        EACH + "job.owner.tasks.add(job.getId());",
        EACH + "for (Step step : job.steps()) if (step.isDue()) job.isDue = true;",
        # The operator or the operands differ from those of the action.
        'String text = ""; ' + EACH + "text += job.getName();",
        EACH + "if (job.cost > top) top = job.size;",
        COUNTED + "{ if (i == 0) out.append('['); out.append(sizes[i]); }",
        EACH + "{ if (first) out.append('['); out.append(job); first = false; }",
        "while (true) { try { serve(); } catch (IOException e) { pause(); } }",
        "while (true) { try { connect(); break; } catch (IOException e) { return null; } }",
        "while (sizes[limit - at] > 0) at++;",
        "if (limit < 1) limit = 2; else if (limit > MAX) limit = MAX;",
        'if (path.startsWith("~/")) path = path.substring(1);',
        "if (path == null) path = new String();",
        "if (n < sizes.length) sizes = Arrays.copyOf(sizes, n);",
        "b.setX(a.getY()); b.setY(a.getX()); b.setZ(a.getZ());",
        "Color old = pen.getColor(); pen.setColor(RED); if (done) pen.setColor(old);",
        "for (int i = 2; i < n; i++) series[i] = series[i - 1] + series[i - 2];",
        "int mask = 0; if (bold) mask |= pen.flags; if (wide) mask |= font.flags;",
        "int half = limit >> 1; int quarter = limit >> 2;",
        "if (n == a.length) { int[] b = a; a = new int[m]; System.arraycopy(b, 1, a, 0, n); }",
        f"if (!path.delete()) {THROW} if (!path.createNewFile()) {THROW}",
        f"if (path == null && limit > 0) {THROW} else {THROW}",
        # The separator is on the wrong side of its element, or can precede the first one.
        COUNTED + "{ out.append(sizes[i]); if (i > 0) out.append(','); }",
        COUNTED + "{ if (i < sizes.length - 1) out.append(','); out.append(sizes[i]); }",
        COUNTED + "if (sizes[i] > 0) { if (i > 0) out.append(','); out.append(sizes[i]); }",
        # Nested loops cover only a part, or run in opposite directions.
        COUNTED + "for (int j = 0; j < i; j++) b[j][i] = a[i][j];",
        COUNTED + "for (int j = i; j < n; j++) b[j][i] = a[i][j];",
        COUNTED + "if (sizes[i] > 0) for (int j = i + 1; j < sizes.length; j++) link(i, j);",
        COUNTED + "for (int j = 0; j < n; j++) if (a[i][j] != b[i][j]) return false;",
        "for (int i = jobs.size() - 1; i >= 0; i--)"
        " for (Step step : jobs.get(i).steps()) if (step.isDue()) return step;",
        # Each attempt has another operand, so it is not a retry.
        "while (at < n) { try { return open(sizes[at]); } catch (Failure e) { at++; } }",
        "while (!queue.isEmpty()) { try { return open(queue.poll()); } catch (Failure e) { } }",
        # Control can bypass the statement that the summary relies on.
        EACH + "{ job.flush(); try { job.stop(); } catch (Failure e) { } }",
        "Color old = pen.getColor(); pen.setColor(RED); if (done) return 0; pen.setColor(old);",
        "try { queue.take(); fail(); } catch (Throwable expected) { }",
        # The condition is an operation, so the loop is not a check.
        EACH + "if (ship(job)) return null;",
        EACH + "if (!job.deliver()) return false;",
        EACH + "{ boolean ok = ship(job); if (ok && job.isDue()) return true; }",
        EACH + f"if (!job.delete()) {THROW}",
        # The loop tests another element than the one at the index.
        "while (at < limit && sizes[at + 1] < limit) at++;",
        "while (at > 0 && path.charAt(at + 1) == ' ') at--;",
        "while (at > 0 && sizes[at - 1] != limit) at--;",
        # A second match throws, so the result is not the last of several.
        EACH + f"if (job.isDue()) {{ if (match != null) {THROW} match = job; }}",
        # The condition is not an equality with the property.
        EACH + "{ int id = job.plan().hash(path); if (id == limit) return job; }",
        EACH + "if (job.getBounds().contains(x, y, z, width, height, depth, margin)) return job;",
        ITERATOR + "Date due = job.getDate(); if (due.compareTo(now) == -1) it.remove(); }",
        # The bits come from the index, not from the elements.
        "int mask = 0; " + COUNTED + "if (sizes[i] > 0) mask |= 1 << i;",
        # The exception is the outcome under test.
        EACH + "{ try { job.stop(); fail(); } catch (Failure e) { } }",
        EACH + "{ try { assertTrue(job.isDue()); } catch (Failure e) { } }",
        # The loop compares two computations, or tests a parallel sequence.
        EACH + f"if (computeFast(job) != computeExactly(job, path, limit, sizes, cache)) {THROW}",
        COUNTED + f"{{ if (sizes[i] < 0) {THROW} if (weights[i] < 0) {THROW} }}",
        # The target receives derived values, not those that are tested for null.
        "if (a != null) out.add(f(a)); if (b != null) out.add(f(b)); if (c != null) out.add(f(c));",
        # A summary would only read the statements aloud.
        EACH + "job.run();",
        "try { in.close(); } catch (IOException ignored) { }",
        EACH + "if (job != other && job.plan(path).isDue()) return false;",
        "switch (kind) { case 1: n = 4; break; case 2: n = 7; break; default: n = 0; }",
        EACH + "all.add(job);",
        "String name = lookUp(); if (name == null) name = NONE;",
        f"if (path == null) {THROW}",
    ],
)
def test_similar_code_gets_no_summary(code):
    assert list_summaries(code) == []


@pytest.mark.parametrize(
    "code",
    [
        EACH + 'if (job.getName().equals("hunter2")) return job;',
        EACH + 'if (job.matches("hunter2")) return job;',
        EACH + "if (job.getPin() == 987654) return job;",
        'for (String key : "hunter2".split(",")) if (key.isEmpty()) return key;',
        'int n = 0; for (int i = 0; i < 7; i++) n += "hunter2".charAt(i);',
        'try { key = read(); } catch (Invalid e) { key = "hunter2"; }',
    ],
)
def test_summary_never_contains_string_or_long_number(code):
    assert not [text for text in list_summaries(code) if "hunter" in text or "987" in text]


@pytest.mark.parametrize(
    ("code", "false_phrase"),
    [
        ("int n = 0; " + EACH + "n += job.getOpsDone();", "dones"),
        ("int n = 0; " + EACH + "{ int v = job.last(); if (v > n) n = v; }", "largest last "),
        (EACH + "result.add(job.job);", "jobs of the jobs"),
        (EACH + f"if (quota.get(job) > pool.count(job)) {THROW}", "validate"),
        (f"if (jobs.isEmpty()) {THROW} if (!isSet(jobs.pollLast())) {THROW}", "validate"),
        (f"if (jobs.lower() > parsed) {THROW} if (jobs.upper() < parsed) {THROW}", "validate"),
        ("if (jobs instanceof A) throw (A) jobs; if (jobs instanceof B) throw (B) jobs;", "valid"),
    ],
)
def test_summary_has_no_garbled_or_misleading_phrase(code, false_phrase):
    assert false_phrase not in " ".join(list_summaries(code))


SEARCH = EACH + "if (job.isDue()) match = job;"
SUM = "int n = 0; " + EACH + "n += job.cost;"
SEARCH_TEXT, SUM_TEXT = "find the last job that is due", "sum the costs of the jobs"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"{SEARCH}\n{SUM}", [SEARCH_TEXT]),
        (f"{SEARCH}\n\n{SUM}", [SEARCH_TEXT, SUM_TEXT]),
        (f"{SEARCH}\n\n{SEARCH}", [SEARCH_TEXT]),
        (f"if (ready) {{\n{SEARCH}\n}}", [SEARCH_TEXT]),
        (f"{SEARCH}\nbits &= bits - 1;", ["clear the lowest set bit of bits"]),
        (f"// Existing.\n{SEARCH}\n{SUM}", []),
        (f"{SEARCH} // Existing.\n{SUM}", []),
        (f"go(); {SEARCH}", []),
    ],
)
def test_paragraph_gets_at_most_one_comment(code, expected):
    assert list_summaries(code) == expected


@pytest.mark.parametrize("other_statements", ["", "return n;", "begin(); return n;"])
def test_short_method_gets_no_summary(other_statements):
    assert list_summaries(f"{SUM} {other_statements}", "class A { int f() {\n%s\n} }") == []


def test_constructor_does_not_initialize_lazily():
    template = METHOD.replace("Object run", "Depot")
    assert list_summaries("if (cache == null) cache = new Cache();", template) == []


@pytest.mark.parametrize("options", [{"only": "snippets"}, {"min_confidence": 0}])
def test_options_do_not_change_comments_from_rules(glossator, options):
    short_method = f"class Short {{ int f() {{\n{SEARCH}\n\nreturn 0;\n}} }}\n"
    source = short_method + METHOD % f"{SEARCH}\n\n{SEARCH}\n{SUM}\n\n{SEARCH}"

    def list_rule_comments(**options):
        comments = glossator.annotate(source, **options).comments
        return [
            (comment.line, comment.text)
            for comment in comments
            if (comment.kind, comment.source) == ("snippet", "rule")
        ]

    assert len(expected := list_rule_comments()) == 1
    assert list_rule_comments(**options) == expected


@pytest.mark.parametrize("separator", ["\r\n\t", "  "])
def test_whitespace_does_not_change_summary(separator):
    for code, expected in SUMMARIES.items():
        assert list_summaries(code.replace("; ", f";{separator}")) == [expected]


@pytest.mark.parametrize(
    "code",
    [
        EACH + "if (job.cost > " + " + ".join("n" * 5000) + ") return job;",
        EACH * 400 + "if (job.isDue()) n++;",
        "if (a == 0) n = 0;" + "".join(f" else if (a == {i}) n = {i};" for i in range(900)),
        EACH + "{ int a = b; int b = a; if (a > job.cost && b > 0) n += a; }",
    ],
    ids=["expression", "nesting", "branches", "cyclic"],
)
def test_extreme_code_does_not_overflow_stack(code):
    assert all(list_summaries(code))


def test_second_run_adds_nothing_and_explain_agrees(glossator):
    source = "".join(METHOD % code for code in SUMMARIES)
    annotation = glossator.annotate(source)
    assert [comment.summary[1:-1] for comment in annotation.comments] == [
        text[1:] for text in SUMMARIES.values()
    ]
    assert not glossator.annotate(annotation.text).comments
    for comment in annotation.comments[::16]:
        assert glossator.explain(source, comment.line).comment.text == comment.text
