"""The settings of a switch experiment."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import target_index
from dynas_bounds.live.experiment import Count, Several, one_of
from dynas_bounds.live.record import RecordExperiment
from dynas_bounds.live.switching.switch import ON_STALL, ORACLE, TRIGGERS


class SwitchExperiment(RecordExperiment):
    """The settings of `switch`: those of the records that it starts from, and the following.

    `a1`, `a2`, `split` and `on_stall` each fix a part of the switch; the rest is searched. With `search` off,
    what is not fixed comes from the bound on the records, and only `on_stall` is raced. `triggers` is all
    three by default, or `target` when `split` is given.

    `effort` is roughly the number of evaluations that one cell and trigger may spend on training, and again
    on scoring. It decides how many switches race, up to `candidates`, and how many runs each ERT rests on,
    from `instances` up to `max_runs`. Training uses the instances from 1 up, and scoring those from
    `first_fresh` up.
    """

    triggers: Several[Annotated[str, one_of(TRIGGERS)]] | None = None
    a1: str | None = None
    a2: str | None = None
    split: Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)] | None = None
    on_stall: Annotated[str, one_of(ON_STALL)] | None = None
    search: Annotated[bool, Field(strict=True)] = True
    effort: Count = 1_000_000
    candidates: Count = 36
    max_runs: Annotated[Count, Field(le=1000)] = 100
    first_fresh: Annotated[Count, Field(le=100_000)] = 1001

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.first_fresh <= (training := max(self.instances, self.max_runs)):
            raise UsageError(f"first_fresh must be above {training}, the last instance that training may use.")
        if self.split is None:
            return self
        trigger, *others = self.chosen_triggers()
        if others:
            raise UsageError("A split means something else to each trigger, so give just one trigger with it.")
        if trigger == ORACLE:
            target_index(self.split)
        elif trigger == "evaluations" and not self.split.is_integer():
            raise UsageError(f"The trigger evaluations needs a whole number as its split, not {self.split:g}.")
        return self

    def chosen_triggers(self) -> tuple[str, ...]:
        default = TRIGGERS if self.split is None else (ORACLE,)
        return tuple(trigger for trigger in TRIGGERS if trigger in (self.triggers or default))

    def runs_for(self, affordable: float) -> int:
        """As many runs as are affordable, within the limits."""
        return max(min(int(affordable), self.max_runs), self.instances)
