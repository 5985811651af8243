"""The quick reader of COCO's usual rows, against the plain one."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynas_bounds.archive import batches
from dynas_bounds.archive.coco_rows import MARGIN, usual_rows
from dynas_bounds.archive.ingest import read
from dynas_bounds.archive.layouts import COCO
from dynas_bounds.archive.rows import irregular_row
from tests.samples import HEADING, coco_files, write

USUAL = b"7 0 +1.234567890e-03 +1.0e+02\n"


def row(count, value, second="0", exponent_digits=2):
    mantissa, exponent = f"{value:+.9e}".split("e")
    return f"{count} {second} {mantissa}e{int(exponent):+0{exponent_digits + 1}} +1.0e+02\n".encode()


def read_lines(text, *, skip_repeats=False):
    """Each line that was kept, with its count and precision if it has the usual form."""
    text = MARGIN + b"\n" + text + MARGIN
    edges, counts, precisions, is_usual = usual_rows(text, skip_repeats=skip_repeats)
    lines = [text[start : text.index(b"\n", start) + 1] for start in edges[:-1]]
    return [(line, (counts[i], [precisions[i]]) if is_usual[i] else None) for i, line in enumerate(lines)]


@given(
    st.lists(
        st.builds(
            row,
            st.integers(1, 10**12 - 1),
            st.floats(-1e300, 1e300) | st.floats(1e-15, 1e11),
            st.sampled_from(["0", "123", "-4.000000000e+01", "+4.000000000e+001"]),
            st.sampled_from([2, 3]),
        ),
        min_size=1,
    )
)
def test_usual_rows_give_exactly_the_numbers_that_python_reads(lines):
    assert read_lines(b"".join(lines)) == [(line, irregular_row(line, COCO)) for line in lines]


def test_no_float_is_off_by_a_bit():
    lines = [row(1, value) for value in 10 ** np.random.default_rng(0).uniform(-16, 12, 20_000)]
    assert [numbers[1][0] for _, numbers in read_lines(b"".join(lines))] == [float(line.split()[2]) for line in lines]


@pytest.mark.parametrize("sound", [row(1234, 5.5e-7), row(98, -3e12, "+4.000000000e+001", 3)])
def test_a_damaged_row_is_never_misread(sound):
    refused = 0
    for place in range(len(sound)):
        changes = [bytes([byte]) for byte in b"\0\t\n ,-./09:Ee%\xff"]
        for damaged in (sound[:place] + new + sound[place + lost :] for new in [b"", *changes] for lost in (0, 1)):
            for line, numbers in read_lines(USUAL * 50 + damaged + USUAL)[50:]:
                refused += numbers is None
                if numbers and b"\0" not in line:  # Unlike `split`, this reader takes NUL for a gap.
                    assert numbers == irregular_row(line, COCO), line
    assert refused > 300


def test_other_forms_are_left_to_the_general_reader():
    assert usual_rows(MARGIN + b"\n" + b"1 0 0.5 0.5\n" * 9 + USUAL + MARGIN, skip_repeats=False) is None


def test_only_repeats_within_a_run_are_skipped():
    longer = [b"8 0 +1.00000000000e-0%d 1\n" % exponent for exponent in (1, 2, 3)]
    run = [row(1, 2.0), row(2, 2.0), row(3, -2.0), row(4, 1e-10, "0", 3), row(5, 1e-11, "0", 3), row(6, 1), row(7, 1)]
    lines = [HEADING.encode(), *run, HEADING.encode(), *[row(7, 1)] * 99, *longer, USUAL]
    kept = [line for line, _ in read_lines(b"".join(lines), skip_repeats=True)]
    assert kept == [*lines[:2], *lines[3:10], *longer, USUAL]


def assert_both_readers_agree(path, monkeypatch):
    (quick,) = read(path)
    monkeypatch.setattr(batches, "usual_rows", lambda *_, **__: None)
    (plain,) = read(path)
    np.testing.assert_equal(vars(quick.data.untimed()), vars(plain.data.untimed()))
    assert quick.data.timed.frame().equals(plain.data.timed.frame()) and quick.problems == plain.problems


def test_the_real_loggers_output_reads_the_same_without_it(logged, monkeypatch):
    assert_both_readers_agree(logged["wide"].path, monkeypatch)


@pytest.mark.parametrize("name", ["experiments/Nelder-Mead.tgz", "experiments/aborted.tgz", "mirror/*/*/Brent*"])
def test_real_data_reads_the_same_without_it(shared, monkeypatch, name):
    assert_both_readers_agree(next(shared.glob(name)), monkeypatch)


def test_a_helper_reads_usual_rows_without_importing_polars(tmp_path):
    script = (
        "import sys; from dynas_bounds.archive.ingest import read; read(sys.argv[1]); print('polars' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script, write(tmp_path, coco_files())], capture_output=True)
    assert result.stdout.strip() == b"False"
