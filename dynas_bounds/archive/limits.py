"""How large an input may be. docs/own-data.md lists these beside the sizes of real data."""

from dataclasses import dataclass

from dynas_bounds.data.errors import DynasError

MIB = 2**20


@dataclass(frozen=True)
class Limit:
    most: int
    what: str
    unit: int = 1

    def check(self, amount: int, where: object, error: type[DynasError] = DynasError) -> None:
        if amount > self.most * self.unit:
            raise error(f"{where} is past the limit of {self.most:,} {self.what}.")


UNPACKED = Limit(8192, "MiB unpacked for one data set", MIB)
MEMBER = Limit(256, "MiB for one file of a data set", MIB)
INDEX = Limit(32, "MiB for one index file", MIB)
INDEXES = Limit(256, "MiB of index files in one data set", MIB)
MEMBERS = Limit(200_000, "files and folders in one data set")
NESTING = Limit(4, "levels of archives within a data set")
RUNS = Limit(500_000, "runs in one data set")
LINE = Limit(1, "MiB for one line", MIB)
UNREADABLE_ROWS = Limit(100_000, "blank or unreadable rows in one data set")
CATALOGUE = Limit(2, "MiB for a catalogue", MIB)
DOWNLOAD = Limit(2048, "MiB for one download", MIB)
TABLE_BYTES = Limit(1024, "MiB unpacked for one table", MIB)
TABLE_ROWS = Limit(10_000_000, "rows in one table")
TABLE_CELLS = Limit(1_000_000, "combinations of algorithm, function and dimension in one table")
TABLE_HEADERS = Limit(1_000, "changes of header in one table")
EVALUATION_BYTES = Limit(65_536, "MiB unpacked for one table of evaluations", MIB)
EVALUATION_ROWS = Limit(1_000_000_000, "rows in one table of evaluations")
IMPROVEMENTS = Limit(30_000_000, "improvements in one table of evaluations")
ALGORITHMS = Limit(10_000, "algorithms in one file or folder")

# Counts beyond these are damage, not data; they also keep sums of evaluations exact in 64 bits.
MAX_EVALUATIONS = 10**13
MAX_DIM = 10**6
MAX_INSTANCE = 10**15
