"""A generated comment neither causes nor changes another one, under any options."""

import itertools
import random
import zlib
from dataclasses import replace

import pytest

from glossator.annotate.annotator import annotate_source
from glossator.generation.generator import GeneratedComment
from glossator.generation.scheduler import GenerationScheduler
from glossator.presets.preset import Preset
from glossator.project.options import Options
from glossator.project.source_file import DecodedSource

#: It would be carried if an author had written it.
RICH_TEXT = "the quota granted upstream nightly"
AUTHOR_TEXTS = ["the litres left after draining", "the value", "the rate, or null", "the x; see y"]
OPTION_SETS = [
    Options(
        visibility=visibility, complete=complete, informative=informative, min_confidence=minimum
    )
    for visibility, complete, informative, minimum in itertools.product(
        ("protected", "private"), (False, True), (False, True), (None, 0, 0.95)
    )
]


class RichTextGenerator:
    """Writes `RICH_TEXT` everywhere, with a confidence that depends on the code alone."""

    llm = None
    max_snippet_confidence = 0.0
    preset = Preset.load("glossator")

    def get_threshold(self, kind):
        return 0.9

    def generate_comments(self, jobs):
        return [self._generate_comment(*job) for job in jobs]

    def _generate_comment(self, request, min_confidence):
        confidence = (0.5, 0.92, 0.97)[zlib.crc32(request.excerpt.header.encode()) % 3]
        tags = tuple((tag, RICH_TEXT) for tag in request.tags)
        tag_confidences = dict.fromkeys(request.tags, confidence)
        comment = GeneratedComment(RICH_TEXT, confidence, tags, tag_confidences=tag_confidences)
        if request.rule_summary and (request.is_rule_first or confidence < min_confidence):
            markup = request.rule_summary
            return replace(comment, summary=markup, markup=markup, confidence=0.98, source="rule")
        return comment if confidence >= min_confidence else None


def generate_members(rng, name):
    """Yields the code of each member around the field `name`, and its parameters."""
    title, kind = name.title(), rng.choice(["int[]", "String", "java.util.List<String>"])
    guard = rng.choice(
        [
            "",
            f"if ({name} == null) return;",
            f"if ({name} == null) throw new IllegalStateException();",
        ]
    )
    yield f"{kind} {name};", None
    yield f"{kind} get{title}() {{ return {name}; }}", ()
    yield f"void set{title}({kind} {name}) {{ {guard} this.{name} = {name}; }}", (name,)
    yield f"void put{title}({kind} {name}) {{ set{title}({name}); }}", (name,)
    yield f"void mix{title}({kind} {name}, int n) {{ {guard} stir({name}); stop(n); }}", (name, "n")
    yield f"void mix{title}({kind} other) {{ mix{title}(other, count()); }}", ("other",)
    yield f"void {name}Again({kind} other) {{ mix{title}(other); }}", ("other",)


def generate_class(rng):
    lines, is_markdown = ["public class Tank {"], rng.random() < 0.25
    for name in ("level", "rate"):
        for code, parameters in generate_members(rng, name):
            if rng.random() < 0.3:
                text = rng.choice(AUTHOR_TEXTS)
                doc = [
                    f"{text.capitalize()}." if parameters is None else rng.choice(["Runs.", "Runs"])
                ]
                doc += [
                    f"@param {parameter} {rng.choice(AUTHOR_TEXTS)}{rng.choice(['', '.'])}"
                    for parameter in parameters or ()
                    if rng.random() < 0.6
                ]
                comment = "/** " + "\n * ".join(doc) + rng.choice([" */", "\n */"])
                lines.append("/// " + "\n/// ".join(doc) if is_markdown else comment)
            lines += [f"{rng.choice(['public', 'public', 'private'])} {code}", ""]
    return "\n".join([*lines, "}"]).replace("\n", rng.choice(["\n", "\r\n"])).encode()


def annotate_bytes(data, options):
    scheduler = GenerationScheduler(RichTextGenerator())
    return annotate_source(scheduler, options, DecodedSource.decode(data))


@pytest.mark.parametrize(
    "options", OPTION_SETS, ids=lambda options: str(OPTION_SETS.index(options))
)
def test_generated_comments_neither_cause_nor_change_others(options):
    rng = random.Random(OPTION_SETS.index(options))
    annotations = (annotate_bytes(generate_class(rng), options) for _ in range(6))
    commented = list(itertools.islice((item for item in annotations if item.comments), 3))
    assert len(commented) == 3
    for first in commented:
        assert not annotate_bytes(first.content, options).comments
        partial = replace(first, comments=first.comments[::2])
        remaining = annotate_bytes(partial.content, options).comments
        assert [item.text for item in remaining] == [item.text for item in first.comments[1::2]]


def test_second_run_of_the_model_on_a_project_adds_nothing(glossator, tmp_path):
    (tmp_path / "Tank.java").write_bytes(generate_class(random.Random(1)))
    (tmp_path / "Plant.java").write_text(
        "public class Plant {\n  private Tank tank;\n"
        "  public void blend(String other) { tank.levelAgain(other); }\n}\n"
    )
    for result in glossator.annotate_files(tmp_path, complete=True):
        result.write()
    assert "@param" in (tmp_path / "Plant.java").read_text()
    for options in ({}, {"informative": True}):
        results = glossator.annotate_files(tmp_path, complete=True, **options)
        assert [result.annotation.comments for result in results] == [(), ()]
