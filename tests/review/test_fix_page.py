"""The review page of `check --format html`, in Chromium."""

from review_driver import ReviewDriver

SOURCE = """\
/** A cart. */
public class Cart {
  /**
   * Adds <b>naïve</b> items.
   *
   * @param amount how many to add
   */
  public void add(int count) {}

  /**
   * Moves the cart.
   *
   * @param gone a parameter that was removed,
   *     on two lines
   * @param y the row
   * @param x the column
   */
  public void move(int x, int y) {}
}
"""
RENAMED = SOURCE.replace("amount", "count")
FIXED = RENAMED.replace(
    RENAMED[RENAMED.index("gone") : RENAMED.index("\n   */\n  public void move")],
    "x the column\n   * @param y the row",
)
#: The encoding and the line ending of each file.
FORMATS = {
    "a": ("utf-8", "\n"),
    "b": ("utf-16", "\r\n"),
    "c": ("utf-16-be", "\n"),
    "d": ("latin-1", "\r"),
}


def test_page_shows_fixes_and_saves_the_accepted_ones(run, tab, tmp_path, git_apply):
    for name, (encoding, ending) in FORMATS.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / ".glossator.toml").write_text(f'encoding = "{encoding}"')
        (tmp_path / name / "Cart.java").write_bytes(SOURCE.replace("\n", ending).encode(encoding))
    result = run("check", ".", "--format", "html", cwd=tmp_path)
    review = ReviewDriver(tab, tmp_path, {}, result.stdout)

    assert review.get_totals() == ("0", "0", "8")
    assert "has @param amount, but no such parameter [stale-tag]" in review.get_text(".findings")
    assert (review.get_text("del"), review.get_text("ins")) == ("amount", "count")
    before, after = (tab.locator(selector).bounding_box() for selector in ("del", "ins"))
    assert before["y"] == after["y"]
    assert "Adds <b>naïve</b> items." in review.get_text("#view")

    review.press_keys("a", "r", "Shift+A")
    git_apply(review.read_patch(), tmp_path)
    for name, (encoding, ending) in FORMATS.items():
        expected = (RENAMED if name == "a" else FIXED).replace("\n", ending)
        assert (tmp_path / name / "Cart.java").read_bytes() == expected.encode(encoding), name
