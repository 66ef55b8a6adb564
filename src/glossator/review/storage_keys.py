"""Keys under which the browser stores decisions, so that they apply to a regenerated page.

A key depends on no line number, comment or white space, all of which a patch changes.
"""

import hashlib
import json
from collections import Counter

from glossator.annotate.results import Annotation, Comment
from glossator.java.lexing import LINE_END, strip_comments
from glossator.java.sites import Kind

_DIGEST_LENGTH = 16


def compute_proposal_keys(file_name: str, annotation: Annotation) -> list[dict[str, str]]:
    """For each comment, a digest of its site (`siteKey`) and one of its text (`textKey`)."""
    code = strip_comments(annotation.source.data.decode("utf-8", "replace"))
    lines = ["".join(line.split()) for line in LINE_END.split(code)]
    counts, occurrences = Counter[str](), []
    for line in lines:
        occurrences.append(counts[line])
        counts[line] += 1
    keys = []
    for comment in annotation.comments:
        indexes = _find_code_lines(comment, lines)
        # Identical sites differ in the occurrence number of any line. That of the rarest line is
        # the least likely to change when other code does.
        rarest_index = min(indexes, key=lambda index: counts[lines[index]], default=0)
        site_code = "".join(lines[index] for index in indexes)
        site = (file_name, comment.kind, comment.name, site_code, occurrences[rarest_index])
        keys.append(
            {"siteKey": compute_digest(site), "textKey": compute_digest(comment.text.split())}
        )
    return keys


def _find_code_lines(comment: Comment, lines: list[str]) -> list[int]:
    """The indexes of the non-blank lines that `comment` describes; for a type, up to its brace."""
    indexes = []
    for index in range(comment.line - 1, comment.end_line):
        if lines[index]:
            indexes.append(index)
        if comment.kind is Kind.TYPE and "{" in lines[index]:
            break
    return indexes


def compute_digest(value: object) -> str:
    """Returns a short hash of the JSON text of `value`."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:_DIGEST_LENGTH]
