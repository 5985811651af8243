"""The command line, with a report that lacks the ranking, the look-up, "Any budget" and "Scaling".

Commit 16af747 has none of these, so benchmarks.scale compares it with this report.
"""

import os

from dynas_bounds.cli import main

if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As `main` does, which here comes after numpy's import.
    from dynas_bounds.reports import analysis, anytime, page, sections, standings
    from dynas_bounds.reports.parts import Section

    standings.Standings.table = []
    page.lookup_data = lambda *_, **__: {}
    sections.anytime_section = lambda _: Section("anytime", "", [])
    anytime.scaling_sections = lambda _: []
    analysis.erts_by_cell = lambda _: None
    main()
