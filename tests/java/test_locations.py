import pytest

from glossator import SourceError
from glossator.java.locations import SiteLocator
from glossator.java.parsing import parse_java

SOURCE = b"""\
import java.util.List;

/** A till. */
@Deprecated
public class Till {
    int total;
    static {
        System.gc();
    }

    @SuppressWarnings("all")
    Till(
        int start
    ) {
        this(start, 0);
    }

    int ring(List<Integer> prices) {
        // Add up the prices,
        // one by one.
        int sum = 0;
        for (int price : prices) {
            sum += price;
        }

        if (sum < 0)
            return 0;
        Runnable bell = new Runnable() {
            public void run() {
                total++;
            }
        };
        return switch (sum) {
            case 0 -> throw new Error();
            default -> sum;
        };
    }

    int broken() { return +; }
}
"""
LOCATOR = SiteLocator(parse_java(SOURCE))


@pytest.mark.parametrize(
    ("line_range", "expected"),
    [
        ((3,), "type Till 4-40"),
        ((4,), "type Till 4-40"),
        ((5,), "type Till 4-40"),
        ((6,), "field total 6-6"),
        ((8,), "snippet  8-8"),
        ((11,), "constructor Till 11-16"),
        ((12,), "constructor Till 11-16"),
        ((15,), "snippet Till 15-15"),
        ((18,), "method ring 18-37"),
        ((19,), "snippet ring 21-24"),
        ((20,), "snippet ring 21-24"),
        ((21,), "snippet ring 21-21"),
        ((22,), "snippet ring 22-24"),
        ((23,), "snippet ring 23-23"),
        ((27,), "snippet ring 26-27"),
        ((29,), "method run 29-31"),
        ((30,), "snippet ring 30-30"),
        ((34,), "snippet ring 33-36"),
        ((21, 27), "snippet ring 21-27"),
        ((19, 25), "snippet ring 21-24"),
        ((23, 23), "snippet ring 23-23"),
        ((27, 27), "snippet ring 26-27"),
        ((21, 23), "snippet ring 21-21"),
        ((18, 37), "method ring 18-37"),
    ],
)
def test_finds_site_at_line_range(line_range, expected):
    site = LOCATOR.find_site(*line_range)
    assert f"{site.kind} {site.name} {site.line}-{site.end_line}" == expected


@pytest.mark.parametrize(
    ("line_range", "message"),
    [
        *(((line,), "no declaration or statement") for line in (0, 1, 13, 17, 24, 25, 999)),
        ((39,), "line 39: syntax error"),
        ((25, 25), "no whole statement"),
        ((27, 21), "no whole statement"),
        ((15, 21), "no whole statement"),
    ],
)
def test_line_range_without_site_raises(line_range, message):
    with pytest.raises(SourceError, match=message):
        LOCATOR.find_site(*line_range)
