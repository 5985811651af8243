"""The files of an export: each figure and table, and the document that shows them all."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from anyascii import anyascii

from dynas_bounds.data.suite import Suite
from dynas_bounds.reports.paper.drawing.figure import Drawing
from dynas_bounds.reports.paper.drawing.spec import NotDrawnWarning
from dynas_bounds.reports.paper.floats import figure_float, for_print, table_float
from dynas_bounds.reports.paper.numbers import Macro
from dynas_bounds.reports.paper.references import Reference
from dynas_bounds.reports.parts import Chart, Section, Table
from dynas_bounds.tables.formats import to_csv
from dynas_bounds.tables.typography import escape, prose

MAIN = r"""% Compile with pdflatex. This file is yours to edit: a new export keeps it.
\documentclass[a4paper]{article}
\usepackage[textwidth=7.02in,vmargin=2cm]{geometry}
\usepackage{booktabs,graphicx,float}
\usepackage[font=small,labelfont=bf,skip=5pt]{caption}
\input{dynas-numbers}

% Here every figure and table stands where it is named.
\floatplacement{figure}{H}
\floatplacement{table}{H}
\renewenvironment{figure*}{\begin{figure}[H]}{\end{figure}}
\renewenvironment{table*}{\begin{table}[H]}{\end{table}}
\setlength{\parindent}{0pt}
\setlength{\parskip}{5pt}
\raggedbottom
\sloppy

\begin{document}
{\LARGE What switching solvers during a run could gain\par}
\input{dynas-contents}
\end{document}
"""
_LONGEST_FILE_NAME = 70


def _items(title: str, items: Iterable[tuple[str, str]]) -> list[str]:
    lines = [rf"\item[{{{term}}}] {text}" for term, text in items]
    return [rf"\section{{{title}}}", r"\begin{description}\setlength{\itemsep}{0pt}", *lines, r"\end{description}"]


@dataclass
class Document:
    """Add the parts in their order. `rename` shortens the names that are still long.

    `drawings` gives those of the charts, in the same order.
    """

    suite: Suite
    rename: Callable[[str], str]
    drawings: Iterator[Drawing]
    files: dict[str, bytes] = field(default_factory=dict)
    _body: list[str] = field(default_factory=list)
    _long_tables: list[str] = field(default_factory=list)

    def _name(self, folder: str, title: str) -> str:
        """From the title, so that it stays when other figures come or go."""
        text = re.sub(r"(\d)-D\b", r"\1d", anyascii(title)).lower().replace("'", "")
        stem = "-".join(re.findall("[a-z0-9]+", text))
        if len(stem) > _LONGEST_FILE_NAME:  # The end has the dimension.
            stem = f"{stem[: _LONGEST_FILE_NAME - 20]}{stem[-20:]}"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if f"{folder}/{name}.tex" not in self.files)

    def _title(self, part: Chart | Table, dim: int | None) -> str:
        return self.rename(part.title if dim is None or f"{dim}-D" in part.title else f"{part.title}, {dim}-D")

    def _figure(self, chart: Chart, dim: int | None) -> None:
        title = self._title(chart, dim)
        name, drawing = self._name("figures", title), next(self.drawings)
        self.files |= {
            f"figures/{name}.pdf": drawing.pdf,
            f"figures/{name}.svg": drawing.svg,
            f"figures/{name}.csv": to_csv(chart.data).encode(),
            f"figures/{name}.tex": figure_float(name, title, self.rename(chart.caption), drawing.width).encode(),
        }
        self._body.append(rf"\input{{figures/{name}}}")

    def _table(self, table: Table, dim: int | None) -> None:
        table = replace(table, title=self._title(table, dim), caption=self.rename(table.caption))
        name = self._name("tables", table.title)
        self.files[f"tables/{name}.csv"] = to_csv(table.data if table.csv is None else table.csv).encode()
        self.files[f"tables/{name}.tex"] = table_float(name, table, self.suite, self.rename).encode()
        (self._long_tables if table.folded else self._body).append(rf"\input{{tables/{name}}}")

    def add_section(self, section: Section) -> None:
        start = len(self._body)
        for part in section.parts:
            if isinstance(part, str):
                self._body.append(prose(for_print(self.rename(part))) + "\n")
            elif isinstance(part, Chart):
                self._figure(part, section.dim)
            elif isinstance(part, Table):
                self._table(part, section.dim)
            else:
                warnings.warn(f"The export lacks a part of '{section.title}': {type(part)}.", NotDrawnWarning, 2)
        if len(self._body) > start:
            title = section.title if section.dim is None else f"{section.title}, {section.dim}-D"
            self._body.insert(start, rf"\section{{{prose(title)}}}")

    def contents(
        self, macros: Sequence[Macro], terms: Mapping[str, str], references: Sequence[Reference], command: str
    ) -> str:
        numbers = [(rf"\texttt{{\char92 dynas{m.name}}}", rf"{prose(m.meaning)}: \dynas{m.name}") for m in macros]
        cited = [(rf"\texttt{{{r.key}}}", f"For {escape(r.purpose)}. {prose(r.sentence())}.") for r in references]
        lines = [
            "% Each export writes this file anew. Copy the lines that you need into your paper.",
            *self._body,
            *_items("Terms", ((prose(term), prose(meaning)) for term, meaning in terms.items())),
            *_items("Numbers", numbers),
            *_items("What to cite", cited),
            f"Made with: {prose(command)}",
        ]
        if self._long_tables:
            lines += [r"\clearpage", r"\section{Further tables}", *self._long_tables]
        return "\n".join(lines) + "\n"
