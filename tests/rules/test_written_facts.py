import subprocess

SOURCE = b"""\
public class Tank {
    public Tank fill(int litres) {
        return fill(litres, true);
    }

    public Tank fill(int litres, boolean fast) throws java.lang.IllegalArgumentException {
        if (litres < 0) throw new IllegalArgumentException();
        if (litres > 500) throw new IllegalStateException();
        return this;
    }
}
"""


def test_facts_follow_summary_and_replace_generated_tags(annotate_with, tmp_path):
    annotation = annotate_with("fills it", SOURCE, only="headers")
    _, short, full = annotation.comments
    assert short.summary == "Fills it."
    assert (
        "Fills it. Calls {@link #fill(int, boolean)} with {@code true} for {@code fast}."
        in short.text
    )
    assert [line.strip(" *") for line in full.text.split("\n")[3:-1]] == [
        "@param litres fills it; must be from 0 to 500",
        "@param fast fills it; this implementation ignores it",
        "@return this object, for chaining",
        "@throws java.lang.IllegalArgumentException if {@code litres} is negative",
        "@throws IllegalStateException if {@code litres} is greater than 500",
    ]
    (tmp_path / "Tank.java").write_bytes(annotation.content)
    subprocess.run(["javac", "-Xdoclint:all", "Tank.java"], cwd=tmp_path, check=True)


def test_expected_test_exception_gets_throws_text(annotate_with):
    source = b"class A {\n  @Test(expected = Jam.class)\n  void a() throws Jam { go(); }\n}"
    _, test = annotate_with("fills it", source).comments
    assert "@throws Jam as the test expects" in test.text
