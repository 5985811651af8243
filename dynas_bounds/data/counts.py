"""The counts that a user may set for an analysis, and their limits. docs/definitions.md lists them."""

from dataclasses import dataclass
from numbers import Integral

from dynas_bounds.data.errors import UsageError


@dataclass(frozen=True)
class Count:
    option: str
    least: int
    most: int
    what: str

    @property
    def allowed(self) -> str:
        return f"{self.least:,} to {self.most:,} {self.what}"

    def check(self, value: object) -> None:
        if not isinstance(value, Integral):
            fault = f"must be a whole number, not {value!r}"
        elif int(value) < self.least:
            fault = f"must be at least {self.least:,}"
        elif int(value) > self.most:
            fault = f"must be at most {self.most:,}"
        else:
            return
        raise UsageError(f"{self.option} {fault}. Give {self.allowed}.")


SPLITS = Count("--splits", 100, 10_000, "divisions of the runs")
SAMPLES = Count("--samples", 2, 100_000, "orders")
SWITCHES = Count("--switches", 0, 50, "switches")
SIZE = Count("--size", 1, 1_000, "algorithms in a portfolio")
TOP = Count("top", 1, 10_000, "algorithms in a figure")
MIN_RUNS = Count("--min-runs", 1, 1_000_000, "runs")
MIN_SUCCESSES = Count("--min-successes", 1, 1_000_000, "successes")

MOST_SWITCH_COST = 1e15


def check_switch_cost(cost: float) -> None:
    if not 0 <= cost <= MOST_SWITCH_COST:
        raise UsageError(f"--switch-cost cannot be negative, or above {MOST_SWITCH_COST:g} evaluations.")


def check_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise UsageError("--seed must be a whole number, and not negative.")
