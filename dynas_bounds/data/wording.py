"""Counts, sizes and lists as they stand in a sentence."""

from collections.abc import Iterable
from itertools import groupby


def count(number: int, noun: str) -> str:
    """
    >>> count(1, "run"), count(2160, "run")
    ('1 run', '2,160 runs')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Text from a file, with a mark in place of control characters and of bytes that are no characters."""
    return "".join(character if character.isprintable() else "\ufffd" for character in text)


def file_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def series(words: Iterable[str]) -> str:
    """
    >>> series(["a", "b", "c"])
    'a, b and c'
    """
    *others, last = list(words) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def dim_list(dims: Iterable[int]) -> str:
    return series(f"{dim}-D" for dim in dims)


def function_list(functions: Iterable[int]) -> str:
    """
    >>> function_list([1, 2, 3, 7, 9, 10])
    'f1–f3, f7, f9 and f10'
    """
    words = []
    for _, stretch in groupby(enumerate(sorted(functions)), lambda pair: pair[1] - pair[0]):
        names = [f"f{function}" for _, function in stretch]
        words += [f"{names[0]}–{names[-1]}"] if len(names) > 2 else names
    return series(words)
