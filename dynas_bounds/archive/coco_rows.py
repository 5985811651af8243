"""Rows in the one form that COCO's loggers write: a count, a second field, and the precision as `%+10.9e`.

They are nearly all of an archive's rows. Their digits stand at known places, so arithmetic on all rows at once reads
them in half a CSV parser's time. Any other text is left to `rows.py`.
"""

import numpy as np
from numpy.typing import NDArray

from dynas_bounds.data.runs import Bools, Floats, Ints

Bytes = NDArray[np.uint8]

MARGIN = b" " * 64
"""Around the rows, so that a window at the first or the last stays within the text."""

_SPACE, _ZERO = ord(" "), ord("0")
_LONGEST_COUNT = 13
_HEAD = 32  # The first two fields end within so many bytes.
_LOWEST, _HIGHEST = (np.frombuffer(form, np.uint8)[:, None] for form in (b"+0.000000000e+00", b"-9.999999999e-99"))
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])


def _windows(text: bytes, places: Ints, width: int) -> Bytes:
    """The `width` bytes from each place, one place a row."""
    everywhere: NDArray[np.void] = np.ndarray(len(text) - width + 1, f"V{width}", text, strides=(1,))
    return everywhere[places].view(np.uint8).reshape(-1, width)


def _lowest_bit(bits: NDArray[np.unsignedinteger]) -> Bytes:
    """Its place; the number of bits where none is set."""
    return np.asarray(np.bitwise_count(~bits & (bits - 1)))


def _line_starts(text: bytes) -> Ints | None:
    """The place after each line end; None if two are so close that a line is no row."""
    ends = np.packbits(np.frombuffer(text, np.uint8) == ord("\n"), bitorder="little")  # An eighth is left to search.
    groups = np.flatnonzero(ends != 0)
    bits = ends[groups]
    return None if (bits & (bits - 1)).any() else groups * 8 + _lowest_bit(bits) + 1


def _number(digits: Bytes) -> Floats:
    """From one row for each decimal place, the highest first."""
    return np.asarray(np.flip(_EXACT_POWERS[: len(digits)]).copy() @ digits.astype(float))


def _counts(text: bytes, starts: Ints, widths: Bytes) -> tuple[Floats, Bools]:
    widest = int(np.clip(widths.max(), 1, _LONGEST_COUNT))
    digits = _windows(text, starts + widths - widest, widest).T.copy() - _ZERO
    digits *= (
        np.arange(widest, 0, -1, dtype=np.uint8)[:, None] <= widths
    )  # What stands before a count is no part of it.
    counts = _number(digits)
    return counts, (digits <= 9).all(0) & (widths <= widest) & (counts > 0)


def _precisions(text: bytes, places: Ints) -> tuple[Floats, Bools]:
    """The same floats as `float` gives. On Windows, exponents have three digits."""
    fields = _windows(text, places, 18)
    chars = fields.T.copy()
    digits, third_digit = chars[:16] - _LOWEST, chars[16] - _ZERO
    is_long = (third_digit <= 9) & (chars[17] == _SPACE)
    has_form = (digits <= _HIGHEST - _LOWEST).all(0) & (is_long | (chars[16] == _SPACE))
    has_form &= (chars[0] != ord(",")) & (chars[13] != ord(","))  # It lies between + and -.
    exponent = (digits[14] * 10 + digits[15]).astype(np.int16)
    exponent = np.where(is_long, exponent * 10 + third_digit, exponent)
    shift = np.where(digits[13], -exponent, exponent) - 9
    # Ten digits and a power up to 1e22 are exact floats, so one operation on them rounds correctly.
    values = _number(digits[[1, *range(3, 12)]])
    values *= _EXACT_POWERS.take(shift, mode="clip")
    values /= _EXACT_POWERS.take(-shift, mode="clip")
    np.negative(values, out=values, where=digits[0] > 0)
    extreme = np.flatnonzero(has_form & (np.abs(shift) >= len(_EXACT_POWERS)))
    values[extreme] = [float(text[place : place + 17]) for place in places[extreme].tolist()]
    return values, has_form


def _unrepeated(text: bytes, places: Ints, is_row: Bools) -> Ints:
    """The lines but those within a run that repeat the precision before them."""
    signs = np.frombuffer(text, np.uint8)[places]
    front, back = _windows(text, places + 1, 16).view(np.uint64).T
    repeats = np.zeros(len(places), bool)
    repeats[1:-1] = (front[1:-1] == front[:-2]) & (back[1:-1] == back[:-2]) & (signs[1:-1] == signs[:-2])
    repeats[1:-1] &= is_row[:-2] & is_row[1:-1] & is_row[2:]
    return np.flatnonzero(~repeats)


def usual_rows(text: bytes, *, skip_repeats: bool) -> tuple[Floats, list[Floats], Bools] | None:
    """The count and the precision of each line but the first, and whether it has the usual form.

    `text` has whole lines and a `MARGIN` on either side. None if they cannot all be rows and headings.
    """
    edges = _line_starts(text)
    if edges is None or len(edges) < 2:
        return None
    starts = edges[:-1]
    heads = _windows(text, starts, _HEAD)
    gaps = np.packbits(heads <= _SPACE, bitorder="little").view("<u4")
    first_gap, second_gap = _lowest_bit(gaps), _lowest_bit(gaps & (gaps - 1))
    places = starts + second_gap + 1
    is_row = (heads[:, 0] - _ZERO <= 9) & (second_gap > first_gap + 1) & (second_gap < _HEAD)
    if skip_repeats:
        kept = _unrepeated(text, places, is_row)
        starts, first_gap, places, is_row = starts[kept], first_gap[kept], places[kept], is_row[kept]
    (counts, is_count), (values, is_value) = _counts(text, starts, first_gap), _precisions(text, places)
    return counts, [values], is_row & is_count & is_value
