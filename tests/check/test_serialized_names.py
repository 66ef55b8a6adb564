"""Pins the printed and stored names that derive from Python names in `check` and its settings."""

import json

from glossator.project.settings import load_settings

RULE_IDS = [
    *("missing-comment", "not-javadoc", "missing-description", "missing-tag"),
    *("empty-tag", "stale-tag", "duplicate-tag", "misplaced-tag"),
]
COVERAGE = {"package": None, "declarations": 2, "documented": 1, "complete": 1, "percent": 50.0}


def test_coverage_keys_and_rule_ids(run, tmp_path):
    (tmp_path / "A.java").write_text(
        "/** A. */\npublic class A { private A() {} public int size; }"
    )
    result = run("check", ".", "--format", "json", cwd=tmp_path)
    assert json.loads(result.stdout.splitlines()[-1]) == {"record": "coverage", **COVERAGE}
    [log] = json.loads(run("check", ".", "--format", "sarif", cwd=tmp_path).stdout)["runs"]
    assert log["properties"]["coverage"][-1] == COVERAGE
    assert [rule["id"] for rule in log["tool"]["driver"]["rules"]][: len(RULE_IDS)] == RULE_IDS


def test_settings_keys(tmp_path):
    table = {
        "complete": True,
        "encoding": "GBK",
        "exclude": ["old/"],
        "fail-under": 80,
        "min-confidence": 0.5,
        "model": "adapted",
        "only": "headers",
        "since": "main",
        "visibility": "public",
        "width": 60,
    }
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in table.items())
    (tmp_path / ".glossator.toml").write_text("".join(lines))
    settings = load_settings(tmp_path)
    actual = {key: getattr(settings, key.replace("-", "_")) for key in table}
    assert actual == table | {"exclude": ("old/",), "model": tmp_path / "adapted"}
