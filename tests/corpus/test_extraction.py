"""The examples extracted from one file, and the reason for each dropped comment."""

from collections import Counter

import pytest

from glossator.corpus.extraction import extract_source_examples
from glossator.java.comment_cleaning import clean_summary
from glossator.java.sites import Kind, Tag

DOCUMENTED_CLASS = "class Tank {\n  /** Fills the tank. */\n  void fill() {}\n}\n"


def extract_examples(source, path="Tank.java"):
    drop_counts = Counter()
    return extract_source_examples("farm", path, source.encode(), drop_counts), drop_counts


def extract_inline_comment(comment):
    return extract_examples(f"class Tank {{ void fill() {{\n  // {comment}\n  pump.start();\n}} }}")


def test_header_is_extracted_with_its_tags():
    [example], drop_counts = extract_examples(
        """class Tank {
          /**
           * Fill the {@link farm.water.Tank} up to a <b>mark</b>. It takes a while.
           * @param mark - The height to reach, must not be null
           * @param pump must not be null
           * @param gone no such parameter
           * @return the litres added (see the gauge)
           * @exception java.io.IOException if the pump fails
           */
          int fill(Height mark, Pump pump) throws IOException { return 0; /* none */ }
        }"""
    )
    assert (example.summary, example.line, drop_counts) == ("fills the Tank up to a mark", 10, {})
    assert dict(example.tags) == {
        Tag("param", "mark"): "the height to reach",
        Tag("return"): "the litres added",
        Tag("throws", "IOException"): "if the pump fails",
    }
    assert "none" not in example.excerpt.code


def test_snippet_ends_at_next_comment_or_blank_line():
    examples, _ = extract_examples(
        """class Tank { void fill() {
          // Prime the pump.
          prime();
          listen(); // trailing remarks describe nothing below
          check();
          /* Open the valve: */
          open();

          close();
        } }"""
    )
    actual = [
        (example.summary, example.excerpt.name, example.excerpt.own_code.split())
        for example in examples
    ]
    assert actual == [
        ("prime the pump", "fill", ["prime();", "listen();", "check();"]),
        ("open the valve", "fill", ["open();"]),
    ]


@pytest.mark.parametrize(
    ("comment", "reason"),
    [
        ("pump.stop();", "commented-out code"),
        ("level = 3", "commented-out code"),
        ("noinspection unchecked", "directive"),
        ("Start the pump. TODO check its fuse", "TODO"),
        ("Copyright the Tank Makers", "licence text"),
        ("Auto-generated method stub", "IDE template"),
        ("Gets the value of the level property", "IDE template"),
        ("die Pumpe wird gestartet", "non-English text"),
        ("\u542f\u52a8 \u6c34\u6cf5", "non-English text"),
        ("needed since FARM-123", "history, ticket or link"),
        ("we start the pump here", "opinion or first person"),
        ("same as the other pump", "inherited or hidden text"),
        ("the second pump - see the list above", "inherited or hidden text"),
        ("------ pumps ------", "not a sentence"),
        ("start the the pump", "not a sentence"),
        ("Phase: start the pump", "not a sentence"),
        ("StartCommand, StopCommand", "not a sentence"),
        ("end of while", "not a sentence"),
        ("start", "too short or too long"),
        ("start it " * 16, "too short or too long"),
    ],
)
def test_comment_is_dropped_with_reason(comment, reason):
    assert extract_inline_comment(comment) == ([], {reason: 1})


@pytest.mark.parametrize(
    ("comment", "summary"),
    [
        ("Decode the name as UTF-16", "decode the name as UTF-16"),
        ("check to see if I/O is done", "check to see if I/O is done"),
        ("Now start the pump", "start the pump"),
        ("first pump of the row", "first pump of the row"),
        ("Start the pump\n// Skip the warm-up", "start the pump"),
        ("Start the pump of the\n// Northern tank", "start the pump of the Northern tank"),
        ("start the pump (see its manual)", "start the pump"),
    ],
)
def test_comment_is_kept(comment, summary):
    assert [example.summary for example in extract_inline_comment(comment)[0]] == [summary]


@pytest.mark.parametrize(
    ("name", "sentence", "summary"),
    [
        ("make", "This method should create a pump", "creates a pump"),
        ("make", "Factory method to create a pump", "creates a pump"),
        ("make", "This method should not run twice", "this method should not run twice"),
        ("sum", "Add both and store the sum", "adds both and stores the sum"),
        ("sum", "Tries to add both and store the sum", "tries to add both and store the sum"),
        ("sync", "Read and write the level", "reads and writes the level"),
        ("getStartTime", "Start time in seconds", "start time in seconds"),
        ("names", "Set of all names", "set of all names"),
    ],
)
def test_method_summary_is_normalized_to_third_person(name, sentence, summary):
    assert clean_summary(sentence, Kind.METHOD, name) == summary


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ("/* Under the GNU General Public License. */", "file: copyleft header"),
        ("/*\n * Under the GNU Lesser General\n * Public License.\n */", "file: copyleft header"),
        ("// Under the ECLIPSE\n// PUBLIC LICENSE", "file: copyleft header"),
        ("// SPDX-License-Identifier: MPL-2.0", "file: copyleft header"),
        ("// Under the GPLv3", "file: copyleft header"),
        ("// Generated by a tool. DO NOT EDIT.", "file: generated"),
        ("class Open {", "file: cannot be parsed"),
    ],
)
def test_file_is_dropped_with_reason(header, reason):
    assert extract_examples(f"{header}\n{DOCUMENTED_CLASS}") == ([], {reason: 1})


def test_permissive_license_header_is_accepted():
    assert (
        len(extract_examples(f"/* Licensed under the Apache License. */\n{DOCUMENTED_CLASS}")[0])
        == 1
    )


def test_oversized_member_is_dropped():
    assert extract_examples(DOCUMENTED_CLASS.replace("{}", f"{{{'g();' * 3001}}}")) == (
        [],
        {"member too long": 1},
    )


def test_about_one_eighth_of_test_files_is_kept():
    drop_counts = sum(
        (extract_examples(DOCUMENTED_CLASS, f"src/test/T{n}.java")[1] for n in range(400)),
        Counter(),
    )
    assert drop_counts == {"file: surplus test code": pytest.approx(350, abs=15)}


def test_copy_constructor_is_not_conjugated():
    assert clean_summary("Copy constructor", Kind.CONSTRUCTOR, "Depot") == "copy constructor"
