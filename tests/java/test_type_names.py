import pytest

from glossator.java.declarations import get_type_name
from glossator.java.parsing import parse_java


@pytest.mark.parametrize(
    "declaration",
    [
        "import a.b.C;",
        "import static a.b.C.*;",
        "import a . b\n.C;",
        "import a.b./* x.y */C;",
        "@Deprecated package a.b.C;",
    ],
)
def test_type_name_omits_layout_comments_and_annotations(declaration):
    file = parse_java(declaration.encode())
    assert get_type_name(file, file.root.children[0]) == "a.b.C"
