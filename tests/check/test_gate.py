"""Reporting only what is new: baselines, `--since`, rule selection and suppression."""

import pytest
from repositories import commit_files, run_git
from typer.testing import CliRunner

from glossator.check.rules import check_file
from glossator.cli.app import app
from glossator.errors import GlossatorError
from glossator.java.parsing import parse_java

LEGACY = """\
package shop;

public class Cart {
  /** Adds items. */
  public int add(int count, String... nmes) {
    return count + 1;
  }

  /**
   * Clears the cart.
   *
   * @param gone old
   */
  public void clear() {}

  public static class Item {
    public Item(java.util.List<String> tags) {}
  }
}
"""
BASELINE = """\
# Glossator baseline, format 1
shop.Cart missing-comment
shop.Cart#add(int,String[]) missing-tag @param count
shop.Cart#add(int,String[]) missing-tag @param nmes
shop.Cart#add(int,String[]) missing-tag @return
shop.Cart#clear() stale-tag @param gone
shop.Cart.Item missing-comment
shop.Cart.Item#Item(List) missing-comment
"""
SETTINGS = 'select = ["missing-*", "stale-*"]\n'


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Runs the command in this process, in a repository. Returns its code and its findings."""
    commit_files(tmp_path, {"Cart.java": LEGACY, ".glossator.toml": SETTINGS})
    (tmp_path / "known.txt").write_text(BASELINE)
    monkeypatch.chdir(tmp_path)

    def check(*arguments):
        result = CliRunner().invoke(app, ["check", ".", *arguments], catch_exceptions=False)
        lines = result.stdout.splitlines()
        return result.exit_code, [line.partition(": ")[2] for line in lines if line.endswith("]")]

    return check


def test_written_baseline_is_sorted_and_disregards_the_settings_that_hide_findings(check, tmp_path):
    (tmp_path / ".glossator.toml").write_text(f'{SETTINGS}baseline = "new.txt"\nsince = "HEAD"')
    for _ in range(2):
        assert check("--write-baseline", "new.txt") == (0, [])
        assert (tmp_path / "new.txt").read_text() == BASELINE
    (tmp_path / ".glossator.toml").write_text(f'{SETTINGS}baseline = "new.txt"')
    assert check() == (0, [])
    assert len(check("--no-baseline")[1]) == 7


@pytest.mark.parametrize("gate", ["--baseline=known.txt", "--since=HEAD"])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("+ 1", "+ 2", []),
        ("\n  ", "\r\n\r\n\t", []),
        ("@param gone", "@param\n   *     gone", []),
        ("(int count, ", "(\n      final int count,\n      ", []),
        ("nmes", "names", []),
        ("int count", "long count", []),
        ("clear() {}", "clear(long gone) {}", []),
        (
            "tags) {}",
            "tags) {}\n    public Item(int id) {}",
            ["constructor Item has no Javadoc [missing-comment]"],
        ),
        ("gone", "lost", ["method Cart.clear has @param lost, but no such parameter [stale-tag]"]),
        (
            "{}\n\n",
            "{}\n  public int size;\n",
            ["field Cart.size has no Javadoc [missing-comment]"],
        ),
        ("  /** Adds items. */\n", "", ["method Cart.add has no Javadoc [missing-comment]"]),
    ],
)
def test_only_new_findings_are_reported(check, tmp_path, gate, old, new, expected):
    (tmp_path / "Cart.java").write_text(LEGACY.replace(old, new), newline="")
    assert check(gate) == (int(bool(expected)), expected)


def test_since_follows_renamed_types_and_members(check, tmp_path):
    (tmp_path / "Cart.java").unlink()
    renamed = LEGACY.replace("class Cart", "class Basket").replace("add(int", "put(long")
    (tmp_path / "Basket.java").write_text(renamed.replace("clear()", "clear(int depth)"))
    assert check("--since=HEAD") == (1, ["method Basket.clear has no @param depth [missing-tag]"])


def test_since_resolves_the_old_version_against_the_old_project(check, tmp_path):
    base = "package shop;\n/** Base. */\nclass Base { void run() {} }"
    job = "package shop;\n/** Job. */\npublic class Job extends Base { public void run() {} }"
    commit_files(tmp_path, {"Base.java": base, "Job.java": job})
    (tmp_path / "Base.java").unlink()
    (tmp_path / "Job.java").write_text(job.replace("{}", "{ stop(); }"))
    assert check("--since=HEAD") == (1, ["method Job.run has no Javadoc [missing-comment]"])


@pytest.mark.parametrize("gate", ["--baseline=known.txt", "--since=HEAD"])
def test_fix_repairs_only_new_findings(check, tmp_path, gate):
    edited = LEGACY.replace("items. */", "items.\n   * @param <T> old\n   */")
    (tmp_path / "Cart.java").write_text(edited)
    assert check(gate, "--fail-under=1")[0] == 1
    assert check(gate, "--fix") == (0, [])
    assert (tmp_path / "Cart.java").read_text() == edited.replace("   * @param <T> old\n", "")
    assert check(gate, "--fail-under=1") == (0, [])


def test_baselines_of_two_branches_merge(check, tmp_path):
    commit_files(tmp_path, {})
    run_git(tmp_path, "branch", "topic")
    for branch, old, new in [
        ("topic", "public class", "/** A cart. */\npublic class"),
        ("main", "    public Item", "    /** {@inheritDoc} */\n    public Item"),
    ]:
        run_git(tmp_path, "switch", branch)
        commit_files(tmp_path, {"Cart.java": LEGACY.replace(old, new)})
        check("--write-baseline", "known.txt")
        commit_files(tmp_path, {})
    run_git(tmp_path, "merge", "topic")
    assert check("--baseline=known.txt") == (0, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BASELINE.replace("format 1", "format 2"), "format 2, .* upgrade Glossator"),
        ("{}", "not a baseline"),
        (f"{BASELINE}<<<<<<< HEAD\n", "known.txt:9: an unresolved merge conflict"),
        (f"{BASELINE}shop.Cart\n", "known.txt:9: expected a symbol and a rule id"),
    ],
)
def test_invalid_baseline_is_an_error(check, tmp_path, content, message):
    (tmp_path / "known.txt").write_text(content)
    with pytest.raises(GlossatorError, match=message):
        check("--baseline=known.txt")


def test_baseline_may_be_unsorted_with_a_byte_order_mark_and_crlf(check, tmp_path):
    header, *entries = BASELINE.splitlines()
    text = "\r\n".join([header, "# A note.", "", *reversed(entries), "shop.Cart later-rule"])
    (tmp_path / "known.txt").write_bytes(text.encode("utf-8-sig"))
    assert check("--baseline=known.txt") == (0, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--write-baseline Cart.java", "not a baseline"),
        ("--write-baseline known.txt --exclude *.java", "no file was checked"),
        ("--write-baseline known.txt --since HEAD", "cannot be combined with --since"),
        ("--baseline absent.txt", "create it with check --write-baseline absent.txt"),
        ("--fix --diff", "cannot be combined"),
        ("--select stale", r"unknown rule 'stale' in --select; did you mean 'stale-\*'"),
        ("--ignore missing-tags", "did you mean 'missing-tag'"),
    ],
)
def test_usage_errors_change_nothing(check, tmp_path, arguments, message):
    with pytest.raises(GlossatorError, match=message):
        check(*arguments.split())
    assert (tmp_path / "Cart.java").read_text() == LEGACY
    assert (tmp_path / "known.txt").read_text() == BASELINE


def test_select_and_ignore(check):
    assert len(check("--select", "missing-*,stale-tag", "--ignore", "missing-tag")[1]) == 4
    assert len(check("--select", "stale-tag", "--select", "missing-tag")[1]) == 4


def test_github_format_escapes_properties_and_messages(run, tmp_path):
    commit_files(tmp_path, {"src/a,b:%\n.java": "/** @param <%> */ public interface A {}"})
    (tmp_path / "src/B.java").write_text("\nclass {")
    result = run("check", ".", "--format", "github", "--select", "stale-tag", cwd=tmp_path / "src")
    assert result.stdout.decode().splitlines() == [
        "::error file=src/B.java,line=2,title=Glossator::"
        "src/B.java:2: syntax error: the braces do not match",
        "::error file=src/a%2Cb%3A%25%0A.java,line=1,endLine=1,col=5,endColumn=15,"
        "title=Glossator (stale-tag)::src/a,b:%25%0A.java:1: "
        "type A has @param <%25>, but no such type parameter [stale-tag]",
    ]


SUPPRESSED = """\
{0}
/** A cart. */
{1} public interface Cart {{
  {2}
  /**
   * Adds items.
   * @param <T> old
   */
  {3}
  @Deprecated {4}
  default void add(int count) {{ {5}
  }}

  {6}
  void clear();
}}
"""
STALE, MISSING, COMMENT = "stale-tag", "missing-tag", "missing-comment"


@pytest.mark.parametrize(
    ("index", "text", "expected"),
    [
        (1, '@SuppressWarnings("doclint")', []),
        (1, '@SuppressWarnings({"unchecked", "doclint:html,missing"})', [STALE]),
        (3, '@java.lang.SuppressWarnings(value = "doclint:reference")', [MISSING, COMMENT]),
        (3, '@SuppressWarnings("all" /* "doclint" */)', [STALE, MISSING, COMMENT]),
        (3, '@Named("doclint")', [STALE, MISSING, COMMENT]),
        (0, "// glossator: ignore-file[missing-*]\npackage shop;", [STALE]),
        (0, "// glossator: ignore[stale-tag] generated names", [MISSING, COMMENT]),
        (2, "// glossator: ignore", [COMMENT]),
        (3, "/* glossator: ignore[stale-tag, missing-tag] */", [COMMENT]),
        (4, "// glossator: ignore[missing-tag]", [STALE, COMMENT]),
        (5, "// glossator: ignore[stale-*]", [MISSING, COMMENT]),
        (5, "// glossator: ignore[no-such-rule]", [STALE, MISSING, COMMENT]),
        (5, 'log("// glossator: ignore-file");', [STALE, MISSING, COMMENT]),
        (6, "// glossator: ignore[missing-comment]", [STALE, MISSING]),
    ],
)
def test_suppression(index, text, expected):
    source = SUPPRESSED.format(*(text * (position == index) for position in range(7)))
    findings = check_file(parse_java(source.encode())).findings
    assert [finding.rule for finding in findings] == expected


def test_suppression_of_a_statement_covers_its_inline_comment_only():
    statement = "    {}\n    // Logs the minimumLeevl.\n    log(minimumLevel);\n"
    body = statement.format("// glossator: ignore[stale-name]") + "\n" + statement.format("")
    source = f"class Cart {{\n  void add(int minimumLevel) {{\n{body}  }}\n}}"
    findings = check_file(parse_java(source.encode())).findings
    assert [(finding.rule, finding.start.line) for finding in findings] == [("stale-name", 8)]
