"""The results of `select` and the figures derived from them. This needs none of the `live` extra."""

from typing import NamedTuple

import polars as pl

from dynas_bounds.live.results import StoredExperiment

TRIAL = ["dim", "function", "instance", "run"]
SETTING = ["dim", "portfolio", "budget"]
ROW = ["dim", "selector", "validation", "portfolio", "budget"]
FITS = pl.Schema({"dim": int, "selector": str, "portfolio": str, "solver": str, "budget": int, "r2": float})


class Selection(NamedTuple):
    """A `select` experiment in full.

    `outcomes` has each solver's `log_precision` in each trial, at the budgets and at points between them.
    `choices` has the `solver` that each selector chose in each trial. `fits` has the `r2` of each of the
    paper's forests under leave-one-instance-out.
    """

    outcomes: pl.DataFrame
    choices: pl.DataFrame
    fits: pl.DataFrame

    def losses(self) -> pl.DataFrame:
        """The outcomes at the budgets, with `loss`: the decades behind the trial's best solver."""
        outcomes = self.outcomes.join(self.choices, on=SETTING, how="semi", maintain_order="left")
        precision = pl.col("log_precision")
        return outcomes.with_columns(loss=precision - precision.min().over(*TRIAL, "portfolio", "budget"))

    def chosen(self) -> pl.DataFrame:
        """The choices, each with its precision and loss."""
        return self.choices.join(self.losses(), on=[*TRIAL, "portfolio", "budget", "solver"], maintain_order="left")

    def summary(self) -> pl.DataFrame:
        """Each selector's mean loss, the share of the SBS–VBS gap that it closes, and its mean precision.

        `sbs` is the solver with the lowest mean loss, and `oracle_loss` that of the best solver for each
        function. Both are chosen with hindsight. `gap_closed` is empty where the SBS loses nothing.
        `fixed_loss` is that of the plan that is best on the selector's own training data.
        """
        losses, loss = self.losses(), pl.col("loss")
        by_function = losses.group_by(*SETTING, "solver", "function", maintain_order=True).agg(loss.mean())
        single = (
            by_function.group_by(*SETTING, "solver", maintain_order=True)
            .agg(loss.mean())
            .group_by(SETTING)
            .agg(sbs=pl.col("solver").get(loss.arg_min()), sbs_loss=loss.min())
        )
        oracle = (
            by_function.group_by(*SETTING, "function", maintain_order=True)
            .agg(loss.min())
            .group_by(SETTING)
            .agg(oracle_loss=loss.mean())
        )
        means = self.chosen().group_by(ROW, maintain_order=True).agg(pl.col("loss", "log_precision").mean())
        for reference in (single, oracle):
            means = means.join(reference, on=SETTING, maintain_order="left")
        fixed = pl.concat(self._fixed(losses, group) for group in self.choices["validation"].unique())
        means = means.join(fixed, on=[*SETTING, "validation"], maintain_order="left")
        # Rounded, so that the order of a sum does not show as a gap.
        closed = pl.when(pl.col("sbs_loss") > 0).then((1 - loss / pl.col("sbs_loss")).round(9) + 0.0)
        return means.with_columns(gap_closed=closed).select(
            *ROW, "loss", "gap_closed", "log_precision", "sbs", "sbs_loss", "oracle_loss", "fixed_plan", "fixed_loss"
        )

    @staticmethod
    def _fixed(losses: pl.DataFrame, validation: str) -> pl.DataFrame:
        """Each group left out gets the plan that is best on the others. `fixed_plan` is the one most often chosen."""
        loss = pl.col("loss")
        groups = losses.group_by(*SETTING, "solver", validation, maintain_order=True).agg(loss.mean())
        groups = groups.with_columns(training=(loss.sum().over(*SETTING, "solver") - loss).round(9))
        chosen = groups.group_by(*SETTING, validation).agg(pl.col("solver", "loss").get(pl.col("training").arg_min()))
        plan = pl.col("solver").mode().sort().first()
        fixed = chosen.sort(validation).group_by(SETTING).agg(fixed_plan=plan, fixed_loss=loss.mean())
        return fixed.with_columns(validation=pl.lit(validation))

    def best_counts(self) -> pl.DataFrame:
        """In how many trials each solver is best. Ties count for each, so the sum can exceed the trials."""
        return self.losses().group_by(*SETTING, "solver", maintain_order=True).agg(count=(pl.col("loss") == 0).sum())

    def selected_counts(self) -> pl.DataFrame:
        """In how many trials each selector chose each solver; no row for never."""
        return self.choices.group_by(*ROW, "solver", maintain_order=True).agg(count=pl.len())

    def confusion(self) -> pl.DataFrame:
        """Counts of the `best` against the chosen `solver`.

        As in the paper, a chosen solver that ties for best is the best, and a trial in which several others
        tie is left out.
        """
        keys = [*TRIAL, "portfolio", "budget"]
        winners = self.losses().filter(pl.col("loss") == 0)
        single = winners.filter(pl.len().over(keys) == 1).select(*keys, best="solver")
        best = pl.when(pl.col("loss") == 0).then("solver").otherwise("best")
        return (
            self.chosen()
            .join(single, on=keys, how="left", maintain_order="left")
            .with_columns(best=best)
            .drop_nulls("best")
            .group_by(*ROW, "best", "solver", maintain_order=True)
            .agg(count=pl.len())
        )


def stored_selection(experiment: StoredExperiment) -> Selection | None:
    """None where a command was killed before it had stored the outcomes and the choices."""
    outcomes, choices, fits = (experiment.tables.get(f"select-{name}") for name in Selection._fields)
    if outcomes is None or choices is None:
        return None
    return Selection(outcomes, choices, FITS.to_frame() if fits is None else fits)
