"""What an experiment on a user's problems costs, told before any evaluation, and the cap on it."""

from collections.abc import Callable

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.wording import count
from dynas_bounds.live.experiments.pilot import PROBES
from dynas_bounds.live.experiments.runner import Runner
from dynas_bounds.live.experiments.settings import Experiment

LEAST_BUDGET = 20
"""Below 20·D evaluations, a population has too few generations to show what it can do."""


def within_cap[Kind: Experiment](experiment: Kind, evaluations: Callable[[Kind, int], int], runner: Runner) -> Kind:
    """The experiment, with its default budget lowered as far as `max_evaluations` needs.

    `evaluations` gives the most that an experiment can spend on one problem of a dimension.
    """
    if not experiment.problems:
        return experiment
    dims, cap = [problem.box().dim for problem in experiment.problems], experiment.max_evaluations

    def total(each: Kind) -> int:
        return sum(PROBES + evaluations(each, dim) for dim in dims)

    budget = getattr(experiment, "budget", None)
    choices = [experiment]
    if budget and not experiment.is_given("budget"):
        choices += [experiment.model_copy(update={"budget": less}) for less in range(budget - 1, LEAST_BUDGET - 1, -1)]
    chosen = next((each for each in choices if cap is None or total(each) <= cap), None)
    if chosen is None:
        shortest = f", and {total(choices[-1]):,} with runs of only {LEAST_BUDGET}·D" if len(choices) > 1 else ""
        raise UsageError(
            f"This takes up to {total(experiment):,} evaluations{shortest}, but --max-evaluations is {cap:,}. "
            "Raise that, or ask for fewer solvers, fewer runs or shorter ones."
        )
    lowered = "" if chosen is experiment else f" The budget is lowered from {budget}·D to keep that within {cap:,}."
    advice = " --max-evaluations caps that." if cap is None else lowered
    runner.executor.note(f"This takes at most {total(chosen):,} evaluations of {count(len(dims), 'problem')}.{advice}")
    return chosen
