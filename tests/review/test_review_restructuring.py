"""The review page for the edits of `--doclint`, which can remove bytes."""

from pathlib import Path

import pytest

CART = (Path(__file__).parents[1] / "javadoc/project/shop/Cart.java").read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_accepting_all_gives_the_annotated_file(
    open_review, annotate_with, git_apply, tmp_path, encoding
):
    source = CART.encode(encoding)
    annotation = annotate_with("it", source, encoding, doclint=True, add_constructors=True)
    review = open_review({"Cart.java": annotation})
    kinds = set()
    for _ in annotation.comments:
        kinds.add(review.get_text("#kindBadge"))
        review.press_keys("a")
    assert kinds >= {"promote", "split-line", "add-constructor", "completion"}
    (tmp_path / "Cart.java").write_bytes(source)
    git_apply(review.read_patch(), tmp_path)
    assert (tmp_path / "Cart.java").read_bytes() == annotation.content
