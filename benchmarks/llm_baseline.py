"""The baseline of `llm.py`: a plain prompt for one declaration, with no context or validation."""

import json
import random
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from glossator.annotate.site_selection import find_undocumented_sites
from glossator.corpus.filters import is_test_path
from glossator.java.comments import is_generated
from glossator.java.excerpts import extract_code_excerpt
from glossator.java.parsing import parse_java
from glossator.java.sites import Kind

#: The length of a sampled method, with its white space collapsed.
MIN_METHOD_LENGTH, MAX_METHOD_LENGTH = 100, 700
MAX_REPLY_TOKEN_COUNT = 160


def sample_methods(project, count, seed):
    """Yields one undocumented method from each of `count` random files outside the tests."""
    rng = random.Random(f"{project.name} {seed}")
    paths = sorted(project.rglob("*.java"))
    rng.shuffle(paths)
    for path in paths:
        if not count:
            return
        if is_test_path(str(path.relative_to(project))):
            continue
        file = parse_java(path.read_bytes())
        sites = [] if is_generated(file) else find_undocumented_sites(file, "protected")
        if methods := list(filter(is_eligible_method, sites)):
            site, count = rng.choice(methods), count - 1
            yield {"path": str(path), "line": site.line, "code": read_code(site)}


def is_eligible_method(site):
    if site.kind is not Kind.METHOD or not site.member.child_by_field_name("body"):
        return False
    return MIN_METHOD_LENGTH <= len(" ".join(read_code(site).split())) <= MAX_METHOD_LENGTH


def read_code(site):
    """Returns the code of `site` without its comments, blank lines and common indentation."""
    first, _, rest = extract_code_excerpt(site).code.partition("\n")
    return "\n".join(filter(str.strip, [first, *textwrap.dedent(rest).split("\n")]))


def build_messages(code):
    """The reply is prefilled with the comment's opening, or a small model would echo the code."""
    return [
        {"role": "user", "content": f"Write Javadoc for this:\n```java\n{code}\n```"},
        {"role": "assistant", "content": "```java\n/**"},
    ]


def request_comment(url, model, code):
    """Returns the comment and its token counts. Generation stops at the end of the comment."""
    body = {
        "model": model,
        "messages": build_messages(code),
        "temperature": 0,
        "max_tokens": MAX_REPLY_TOKEN_COUNT,
        "stop": ["*/"],
    }
    response = httpx2.post(f"{url}/chat/completions", json=body, timeout=None, trust_env=False)
    reply = response.raise_for_status().json()
    text = reply["choices"][0]["message"]["content"].rpartition("/**")[2]
    return {"comment": text, "usage": reply["usage"]}


def run_baseline(methods, directory: Path, url, model, concurrency):
    """Writes the reply for each of `methods` into `directory`, unless it is already there."""

    def write_reply(index):
        path = directory / f"{index}.json"
        if not path.exists():
            path.write_text(json.dumps(request_comment(url, model, methods[index]["code"])))

    directory.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(concurrency) as threads:
        list(threads.map(write_reply, range(len(methods))))
