"""The idioms that get an inline comment: code patterns whose purpose is not obvious."""

from collections.abc import Callable
from typing import NamedTuple

from glossator.java.sites import Site
from glossator.rules.idioms import preconditions
from glossator.rules.idioms.templates import Match

_NON_NEGATIVE = "for non-negative operands"


class Idiom(NamedTuple):
    """A comment, in which `{a}` is the operand `$a`, and the templates that it describes."""

    text: str
    templates: tuple[str, ...]
    #: A further test of the match, given the site of its statements.
    precondition: Callable[[Match, Site], bool] = lambda *_: True
    #: Added to the text unless the named operands are proven not to be negative.
    assumption: str = ""


def _expand_template(template: str, *choices: str) -> tuple[str, ...]:
    """Returns `template` with `#` replaced by each of `choices`."""
    return tuple(template.replace("#", choice) for choice in choices)


def _build_rounding_idiom(text: str, *templates: str) -> Idiom:
    """Builds an idiom that rounds up only for non-negative operands, since `/` truncates."""
    return Idiom(
        text, templates, preconditions.is_unsigned_integer_arithmetic, assumption=_NON_NEGATIVE
    )


def _build_power_of_two_idioms(exponent: int) -> tuple[Idiom, ...]:
    """Builds the idioms that round up to `2**exponent`. `>>` and `&` are exact for any sign."""
    power = 2**exponent
    total = f"($_x + {power - 1}) #"
    division_text, alignment_text = (
        f"divide by {power}, rounding up",
        f"round up to a multiple of {power}",
    )
    return (
        _build_rounding_idiom(
            division_text, *_expand_template(total, f"/ {power}", f">>> {exponent}")
        ),
        _build_rounding_idiom(alignment_text, *_expand_template(total, f"/ {power} * {power}")),
        Idiom(division_text, _expand_template(total, f">> {exponent}")),
        Idiom(alignment_text, _expand_template(total, f"& ~{power - 1}", f"& -{power}")),
    )


_WAITS = ("wait();", "$_.wait();")
_ASSIGNMENTS = ("$a = $_;", "$_ = $a = $_;", "$_; $a = $_;", "$a = $_; $_;")
_WORD_OF_BIT = ("$words[$i >> 6]", "$words[$i >>> 6]", "$words[$i / 64]")
_EXPONENTS = range(2, 7)

_THREAD_IDIOMS = (
    Idiom(
        "restore the interrupt flag, which was cleared when the exception was thrown",
        ("Thread.currentThread().interrupt();",),
        preconditions.has_caught_interrupt,
    ),
    Idiom(
        "test a second time under the lock, since another thread may have got there first",
        _expand_template(
            "if ($a == null) synchronized ($_) { # }",
            *_expand_template("if ($a == null) { # }", *_ASSIGNMENTS),
            *_expand_template("$a = $b; if ($a == null) { # }", *_ASSIGNMENTS),
        ),
        preconditions.is_shared,
    ),
    Idiom(
        "test again after each wait, since a thread can wake before the condition has changed",
        _expand_template(
            "while ($_condition) #",
            *_WAITS,
            *_expand_template("try { # } catch ($_ $_) { $_; }", *_WAITS),
        ),
        preconditions.has_exit_condition,
    ),
    Idiom(
        "retry if another thread has changed {a} in the meantime",
        _expand_template(
            "do { $old = $a.get(); # } while (!$a.compareAndSet($old, $_));", "", "$_;", "$_; $_;"
        ),
    ),
)
_COLLECTION_IDIOMS = (
    Idiom("swap {a} and {b}", ("$t = $a; $a = $b; $b = $t;",), preconditions.is_swap),
    Idiom(
        "get the value for {key} from {map}, or store a new one if it is absent",
        _expand_template(
            "$v = $map.get($key); if ($v == null) { # }",
            "$v = $_; $map.put($key, $v);",
            "$map.put($key, $v = $_);",
        ),
    ),
    Idiom(
        "go backwards, so that a removal does not shift the items that are still to come",
        _expand_template(
            "for (int $i = $list.size() - 1; $i >= 0; #",
            *_expand_template("#) if ($_) $list.remove($i);", "$i--", "--$i"),
            *_expand_template("#) { $_; if ($_) $list.remove($i); }", "$i--", "--$i"),
        ),
    ),
    Idiom(
        "loop over a copy, which changes to {a} cannot disturb",
        _expand_template("for ($_ $_ : new $_type(#)) $_;", "$a", "$a.keySet()", "$a.values()"),
        preconditions.is_list_copy,
    ),
    Idiom(
        "move the elements after index {i} one place down, over the one that is there",
        ("System.arraycopy($a, $i + 1, $a, $i, $_);",),
    ),
    Idiom(
        "move the elements from index {i} one place up",
        ("System.arraycopy($a, $i, $a, $i + 1, $_);",),
    ),
    Idiom(
        "if the binary search failed, turn its result into the insertion point",
        _expand_template("if ($i < 0) $i = #;", "-$i - 1", "-($i + 1)", "~$i"),
        preconditions.is_binary_search_result,
    ),
    Idiom(
        "copy the rest of {in} to {out}, a buffer at a time",
        _expand_template(
            "while (($n = $in.read($b)) #) $out.write($b, 0, $n);", "!= -1", "> 0", ">= 0"
        ),
    ),
)
_BIT_IDIOMS = (
    Idiom("clear the lowest set bit of {a}", ("$a &= $a - 1;", "$a = $a & $a - 1;")),
    Idiom("take the lowest set bit of {a}, and no other", ("$a & -$a",)),
    Idiom(
        "test whether {a} has at most one bit set, as a power of two has",
        ("($a & $a - 1) == 0", "($a & -$a) == $a"),
    ),
    Idiom(
        "test whether {a} has several bits set, and so is no power of two",
        ("($a & $a - 1) != 0", "($a & -$a) != $a"),
    ),
    Idiom(
        "set bit {i}; each word holds 64 bits, and the shift counts modulo 64",
        _expand_template("# |= 1L << $i;", *_WORD_OF_BIT),
    ),
    Idiom(
        "clear bit {i}; each word holds 64 bits, and the shift counts modulo 64",
        _expand_template("# &= ~(1L << $i);", *_WORD_OF_BIT),
    ),
    Idiom(
        "find the position of the highest set bit, counted from 0",
        ("31 - Integer.numberOfLeadingZeros($_)", "63 - Long.numberOfLeadingZeros($_)"),
    ),
    Idiom(
        "count the bits up to and including the highest set one",
        ("32 - Integer.numberOfLeadingZeros($_)", "64 - Long.numberOfLeadingZeros($_)"),
    ),
    Idiom(
        "join two bytes into an unsigned 16-bit number",
        (
            *_expand_template("(($_ & 0xFF) << 8) # ($_ & 0xFF)", "|", "+"),
            *_expand_template("($_ & 0xFF) # (($_ & 0xFF) << 8)", "|", "+"),
        ),
    ),
    Idiom("read the low 32 bits as an unsigned number", ("$_ & 0xFFFFFFFFL",)),
)
_NUMBER_IDIOMS = (
    Idiom(
        "take the midpoint; the unsigned shift keeps it right even if the sum overflows",
        ("$a + $b >>> 1",),
        preconditions.are_variables,
        assumption=_NON_NEGATIVE,
    ),
    Idiom(
        "take the midpoint of {a} and {b}",
        _expand_template("$a + (($b - $a) #)", "/ 2", ">> 1", ">>> 1"),
        preconditions.are_variables,
    ),
    _build_rounding_idiom(
        "divide by {n}, rounding up", "($_x + $n - 1) / $n", "($_x + ($n - 1)) / $n"
    ),
    _build_rounding_idiom("round up to a multiple of {n}", "($_x + $n - 1) / $n * $n"),
    *(idiom for exponent in _EXPONENTS for idiom in _build_power_of_two_idioms(exponent)),
    Idiom(
        "take the remainder, made non-negative",
        ("($_ % $n + $n) % $n",),
        preconditions.has_positive_modulus,
        assumption="for a positive modulus",
    ),
    Idiom("take one and a half times {n}", ("$n + ($n >> 1)",)),
    Idiom("take one and a half times {n}", ("$n + ($n >>> 1)",), assumption=_NON_NEGATIVE),
    Idiom(
        "interpolate linearly between {a} and {b}",
        ("$a + ($b - $a) * $t", "$a + $t * ($b - $a)"),
        preconditions.has_floating_factor,
    ),
    Idiom("take the Euclidean length of ({a}, {b})", ("Math.sqrt($a * $a + $b * $b)",)),
)

#: If several idioms match, the first one is used.
IDIOMS = (*_THREAD_IDIOMS, *_COLLECTION_IDIOMS, *_BIT_IDIOMS, *_NUMBER_IDIOMS)
