"""Rows in the one form that COCO's loggers write: a count, a second field, and the precision as `%+10.9e`.

They are nearly all of an archive's rows. Their digits stand at known places, so arithmetic on all rows at once reads
them in half a CSV parser's time. Any other text is left to `rows.py`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynas_bounds.data.runs import Bools, Floats, Ints

Bytes = NDArray[np.uint8]

MARGIN = b" " * 64
"""Around the rows, so that a window at the first or the last stays within the text."""

_SPACE, _ZERO, _LINE_END = b" 0\n"
_CACHED = 2**17  # So many bytes stay in a core's own cache.
_LONGEST_COUNT = 12
_MOST_UNUSUAL = 0.05  # Up to this share, reading the other rows one by one is quicker than a CSV parser on all.
_HEAD = 32  # The first two fields end within so many bytes.
_LOWEST, _HIGHEST = (np.frombuffer(form, np.uint8)[:, None] for form in (b"+0.000000000e+00", b"-9.999999999e-99"))
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])


class UsualRows(NamedTuple):
    """`edges` are where the lines start, and where the last one ends. Only one that `is_usual` has numbers."""

    edges: Ints
    counts: Floats
    precisions: Floats
    is_usual: Bools


def _windows(text: bytes, places: Ints, width: int) -> Bytes:
    """The `width` bytes from each place, one place a row."""
    everywhere: NDArray[np.void] = np.ndarray(len(text) - width + 1, f"V{width}", text, strides=(1,))
    return everywhere[places].view(np.uint8).reshape(-1, width)


def _lowest_bit(bits: NDArray[np.unsignedinteger]) -> Bytes:
    """Its place; the number of bits where none is set."""
    return np.asarray(np.bitwise_count(~bits & (bits - 1)))


def line_starts(text: bytes) -> Ints:
    """The place after each line end."""
    chars = np.frombuffer(text, np.uint8)
    parts = (chars[start : start + _CACHED] == _LINE_END for start in range(0, len(chars), _CACHED))
    packed = np.concatenate([np.packbits(part, bitorder="little") for part in parts])  # An eighth is left to search.
    groups = np.flatnonzero(packed != 0)
    bits = packed[groups]
    if (bits & (bits - 1)).any():  # Two in one group.
        return np.flatnonzero(chars == _LINE_END) + 1
    return groups * 8 + (_lowest_bit(bits) + 1)


def _number(digits: Bytes) -> Floats:
    """From a row for each decimal place, the highest first. Their number is even. Narrow sums are the quickest."""
    pairs = digits[::2] * 10 + digits[1::2]
    odd = len(pairs) % 2
    fours: NDArray[np.uint16] = pairs[odd::2].astype(np.uint16) * 100 + pairs[odd + 1 :: 2]
    highest, *lower = list(pairs[:odd]) + list(fours)
    number: Floats = highest.astype(float)
    for four_digits in lower:
        number *= 10_000
        number += four_digits
    return number


def _counts(text: bytes, starts: Ints, widths: Bytes) -> tuple[Floats, Bools]:
    widest = min(int(widths.max(initial=1)) + 1, _LONGEST_COUNT) // 2 * 2
    digits = _windows(text, starts + widths - widest, widest).T.copy() - _ZERO
    digits *= np.arange(widest, 0, -1, dtype=np.uint8)[:, None] <= widths  # What stands before a count is no digit.
    counts = _number(digits)
    return counts, (digits.max(0) <= 9) & (widths <= widest) & (counts > 0)


def _precisions(text: bytes, places: Ints) -> tuple[Floats, Bools]:
    """The same floats as `float` gives. On Windows, exponents have three digits."""
    chars = _windows(text, places, 18).T.copy()
    digits, third_digit = chars[:16] - _LOWEST, chars[16] - _ZERO
    is_long = (third_digit <= 9) & (chars[17] == _SPACE)
    has_form = (digits <= _HIGHEST - _LOWEST).all(0) & (is_long | (chars[16] == _SPACE))
    has_form &= (chars[0] != ord(",")) & (chars[13] != ord(","))  # It lies between + and -.
    exponent = (digits[14] * 10 + digits[15]).astype(np.int16)
    exponent = np.where(is_long, exponent * 10 + third_digit, exponent)
    # The digits of the two signs are 0 for + and 2 for -.
    shift = exponent * (1 - digits[13].astype(np.int16)) - 9
    # Ten digits and a power up to 1e22 are exact floats, so their quotient is rounded correctly.
    values = _number(digits[[1, *range(3, 12)]]) / _EXACT_POWERS.take(-shift, mode="clip")
    others = np.flatnonzero(has_form & ((shift > 0) | (shift <= -len(_EXACT_POWERS)) | (digits[0] > 0)))
    values[others] = _windows(text, places[others], 17).view("S17")[:, 0].astype(float)
    return values, has_form


def _unrepeated(text: bytes, places: Ints, is_row: Bools) -> Ints:
    """The lines but those within a run whose third field repeats that of the line before."""
    fields = _windows(text, places, 24)
    front, middle, _ = fields.view(np.uint64).T
    last = fields[:, 16].copy()
    repeats = is_row & ((last == _SPACE) | (fields[:, 17] == _SPACE))  # No field is longer than what is compared.
    repeats[1:] &= (front[1:] == front[:-1]) & (middle[1:] == middle[:-1]) & (last[1:] == last[:-1]) & is_row[:-1]
    repeats[:-1] &= is_row[1:]
    repeats[[0, -1]] = False
    return np.flatnonzero(~repeats)


def usual_rows(text: bytes, *, skip_repeats: bool) -> UsualRows | None:
    """Each line but the first. None if many rows have another form.

    `text` has whole lines, and a `MARGIN` on either side.
    """
    edges = line_starts(text)
    if len(edges) < 2:
        return None
    starts = edges[:-1]
    heads = _windows(text, starts, _HEAD)
    gaps = np.packbits(heads <= _SPACE, bitorder="little").view("<u4")
    first_gap, second_gap = _lowest_bit(gaps), _lowest_bit(gaps & (gaps - 1))
    places, is_row = starts + (second_gap + 1), heads[:, 0] - _ZERO <= 9
    is_usual = is_row & (second_gap > first_gap + 1) & (second_gap < _HEAD) & (places < edges[1:])
    rows = np.count_nonzero(is_row)
    if skip_repeats:
        kept = _unrepeated(text, places, is_usual)
        starts, first_gap, places = starts[kept], first_gap[kept], places[kept]
        is_row, is_usual = is_row[kept], is_usual[kept]
    (counts, is_count), (precisions, is_precision) = _counts(text, starts, first_gap), _precisions(text, places)
    is_usual &= is_count & is_precision
    if np.count_nonzero(is_row & ~is_usual) > _MOST_UNUSUAL * rows:
        return None
    return UsualRows(np.append(starts, edges[-1]), counts, precisions, is_usual)
