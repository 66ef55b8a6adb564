"""The shared pipeline: comment sources, the order of files, options, and work that it avoids."""

import shutil
from dataclasses import replace

import pytest

from glossator import Glossator
from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.annotator import ProjectAnnotator, SelectedFile
from glossator.annotate.pipeline import CommentPipeline, Document
from glossator.api import AnnotateOptions
from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY
from glossator.generation.generator import CommentGenerator
from glossator.generation.scheduler import GenerationScheduler
from glossator.java.parsing import parse_java
from glossator.project.changed_lines import ALL_LINES
from glossator.project.discovery import discover_files
from glossator.project.options import Options

SOURCE = b"""\
/** Holds the lookup table. */
public class Table {
    private int size;

    public int count(String name) {
        return name.length() + size;
    }

    public void swap(int[] values, int first, int second) {
        int previous = values[first];
        values[first] = values[second];
        values[second] = previous;
    }
}
"""


def test_comment_source_matches_the_explanation(glossator):
    comments = glossator.annotate(SOURCE, min_confidence=0).comments
    sources = {comment.line: comment.source for comment in comments}
    assert sources[10] == "rule"
    assert "model" in sources.values()
    assert sources == {
        line: glossator.explain(SOURCE, line, min_confidence=0).source for line in sources
    }


@pytest.mark.parametrize(
    ("signature", "expected_source"),
    [
        ("void load() throws IOException", "rule"),
        # With more than 64 tags, the model generates none of their texts.
        (f"void load({', '.join(f'int size{index}' for index in range(65))})", "fallback"),
    ],
    ids=["standard exception text", "too many tags"],
)
def test_source_of_a_completion_describes_its_tags(glossator, signature, expected_source):
    source = f"/** A table. */\npublic interface Table {{\n/** Loads it. */\n{signature};\n}}\n"
    [comment] = glossator.annotate(source, complete=True).comments
    assert comment.source == expected_source


def test_results_of_several_models_are_in_path_order(tmp_path, monkeypatch):
    shutil.copytree(BUNDLED_MODEL_DIRECTORY, tmp_path / "model")
    paths = [tmp_path / "src" / name / "Table.java" for name in "abc"]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_bytes(SOURCE)
    paths[1].with_name(".glossator.toml").write_text('model = "../../model"\nonly = "snippets"')
    results = iter(Glossator().annotate_files(tmp_path / "src", min_confidence=0))
    first_result = next(results)
    # Every exemplar has been read by now, so no comment of this run can become one.
    monkeypatch.delattr("glossator.annotate.annotator.add_exemplars")
    results = [first_result, *results]
    assert [result.path for result in results] == paths
    assert [result.annotation.comments[0].kind for result in results] == [
        "method",
        "snippet",
        "method",
    ]


def test_none_is_the_same_as_an_omitted_option(glossator, tmp_path):
    options = dict.fromkeys(AnnotateOptions.__optional_keys__)
    assert options.keys() == vars(Options()).keys()
    assert glossator.annotate(SOURCE, **options) == glossator.annotate(SOURCE)
    (tmp_path / "Table.java").write_bytes(SOURCE)
    (tmp_path / ".glossator.toml").write_text('visibility = "private"\nmin-confidence = 0')
    [result] = glossator.annotate_files(tmp_path, **options)
    assert result.annotation.comments[0].name == "size"


@pytest.mark.parametrize("value", [None, 50])
def test_unknown_option_is_rejected(glossator, tmp_path, value):
    with pytest.raises(TypeError, match="fail_under"):
        glossator.annotate(SOURCE, fail_under=value)
    with pytest.raises(TypeError, match="fail_under"):
        glossator.annotate_files(tmp_path, fail_under=value)


@pytest.mark.parametrize("is_enabled", [False, True])
def test_class_context_is_built_only_if_the_preset_reads_it(is_enabled):
    generator = CommentGenerator()
    generator.preset = replace(generator.preset, class_context=is_enabled)
    document = Document(TypeResolver(parse_java(SOURCE)))
    pipeline = CommentPipeline(generator, Options(), document, width=100)
    request = pipeline.build_request(pipeline.select_targets()[0])
    assert bool(request.generation_request.excerpt.class_context) == is_enabled


def test_single_file_is_parsed_once_for_exemplars_and_sites(tmp_path):
    # A syntax tree takes over 100 times the memory of its source.
    (tmp_path / "Table.java").write_bytes(SOURCE)
    files, parsed_sources = list(discover_files([tmp_path])), []

    def record_and_parse(data):
        parsed_sources.append(data)
        return parse_java(data)

    selected = SelectedFile(files[0], ALL_LINES, GenerationScheduler.load())
    [annotation] = ProjectAnnotator(files, record_and_parse).annotate_files([selected])
    assert not annotation.problems
    assert parsed_sources == [SOURCE]
