"""What GitHub code scanning requires of a SARIF log."""

import json

from glossator.check.findings import Rule


def test_every_rule_has_descriptions_and_help(run, tmp_path):
    (tmp_path / "A.java").write_text("public class A {}")
    [log] = json.loads(run("check", ".", "--format", "sarif", cwd=tmp_path).stdout)["runs"]
    rules = log["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in rules] == list(Rule)
    for rule in rules:
        for key in ("shortDescription", "fullDescription", "help"):
            assert 0 < len(rule[key]["text"]) <= 1024
    assert not log["invocations"][0]["toolExecutionNotifications"]


def test_results_past_the_limit_are_counted_and_errors_are_kept(run, tmp_path):
    fields = "".join(f"public int a{index};\n" for index in range(25_001))
    stale = "/** Runs.\n@param gone x */ public void run() {}"
    (tmp_path / "A.java").write_text(
        f"/** A. */ public class A {{ private A() {{}}\n{fields}{stale}\n}}"
    )
    result = run("check", ".", "--format", "sarif", cwd=tmp_path)
    [log] = json.loads(result.stdout)["runs"]
    rule_ids = [entry["ruleId"] for entry in log["results"]]
    assert rule_ids == ["missing-comment"] * 24_999 + ["stale-tag"]
    [notification] = log["invocations"][0]["toolExecutionNotifications"]
    assert "25,000 of 25,002 findings" in notification["message"]["text"]
    assert b"25,000 of 25,002 findings" in result.stderr
    assert result.returncode == 1
