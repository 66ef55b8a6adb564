from glossator.annotate.siblings import omit_partial_enums
from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java

CONSTRUCTORS = """\
public class Tank {
  public Tank() {
    start();
  }

  public Tank(Pump pump) {
    start(pump);
  }

  public Tank(int q, int z, boolean w, Object o) {
    start(q, z, w, o);
  }
}
"""


def test_constructors_share_one_wording(glossator):
    comments = glossator.annotate(CONSTRUCTORS).comments
    assert [comment.summary for comment in comments if comment.kind == "constructor"] == [
        "Creates a new Tank.",
        "Creates a new Tank with the given pump.",
        "Creates a new Tank.",
    ]


def test_enum_loses_its_comments_if_one_constant_has_none():
    file = parse_java(b"class A { enum B { X, Y; int size; } enum C { X, Y } }")
    sites = list(find_declarations(file))
    entries = [(site, None) for site in sites if (site.owner, site.name) != ("B", "Y")]
    kept = [f"{site.owner}.{site.name}" for site, _ in omit_partial_enums(entries, sites)]
    assert kept == [".A", "A.B", "B.size", "A.C", "C.X", "C.Y"]


def test_constants_that_share_a_line_leave_the_whole_enum_undocumented(annotate_with):
    source = b"enum Color {\n  RED, GREEN,\n  BLUE\n}\n\nenum Size {\n  SMALL,\n  LARGE\n}\n"
    annotation = annotate_with("the text", source)
    assert [comment.name for comment in annotation.comments] == ["Color", "Size", "SMALL", "LARGE"]
    assert not annotate_with("the text", annotation.content).comments
