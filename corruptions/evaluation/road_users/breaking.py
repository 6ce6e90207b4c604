"""Breaking points: where a model has lost a share of those whom it finds on clean frames."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from corruptions.core.arrays import F64
from corruptions.core.conditions import Condition
from corruptions.evaluation.figures.bootstrap import Estimate, joined
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.road_users.census import Group
from corruptions.evaluation.road_users.crossings import crossing
from corruptions.evaluation.road_users.figures import REACHES

TENTH, HALF = 0.1, 0.5
# With fewer, a single road user is more than a tenth, or a scene decides.
FEWEST_USERS, FEWEST_SCENES = 10, 3

Ends = tuple[float | None, float | None]  # The milder and the harder. None lies outside the tested range.


@dataclass(frozen=True, kw_only=True)
class BreakingPoint:
    """Where `share` of a group is first lost, of those within `within_m` that are found on clean frames."""

    subset: str
    group: Group
    share: float
    within_m: float | None  # The nearest of 30 m, 60 m and None that has enough of them.
    found_when_clean: int
    scenes: int
    # It lies between two tested levels, or the mildest loses as many already, or not even the hardest does.
    outcome: Literal["between", "mildest", "never", "too few"]
    severity: float | None = None  # For 'mildest' and 'never', that of the mildest and the hardest level.
    conditions: tuple[Condition, ...] = ()  # At that severity, the main quantity first.
    severity_interval: Ends | None = None
    interval: Ends | None = None  # In the main quantity, if that only rises or only falls with the level.


def levels_of(scores: Scores, subset: str) -> list[float]:
    return [level for level in scores.levels[subset] if level]


def losses(scores: Scores, model: str, subset: str, group: Group, reach: str) -> list[Estimate]:
    """At each level above 0."""
    levels = levels_of(scores, subset)
    return [scores.table.estimate(model, subset, level, f"{group}_loss", reach) for level in levels]


def has_enough(loss: Estimate) -> bool:
    return loss.trials >= FEWEST_USERS and loss.groups >= FEWEST_SCENES


def nearest_reach(scores: Scores, models: Sequence[str], subset: str, group: Group) -> str | None:
    """The first of `REACHES` within which each of these `models` finds enough to go by."""
    for reach in REACHES:
        rows = [loss for model in models for loss in losses(scores, model, subset, group, reach)]
        if rows and all(map(has_enough, rows)):
            return reach
    return None


def ladder(scores: Scores, subset: str) -> dict[float, tuple[Condition, ...]]:
    """A subset's conditions at each level above 0."""
    return {level: scores.details[subset, level].info.conditions for level in levels_of(scores, subset)}


def runs_one_way(conditions: Mapping[float, Sequence[Condition]]) -> bool:
    """Whether the main quantity tells the levels apart, which the share of covered ground, say, does not."""
    if not all(conditions.values()) or len({own[0].name for own in conditions.values()}) != 1:
        return False
    steps = np.diff([own[0].value for own in conditions.values()])
    return bool((steps > 0).all() or (steps < 0).all())


def conditions_at(conditions: Mapping[float, Sequence[Condition]], severity: float) -> tuple[Condition, ...]:
    """Between the two tested levels round it. A quantity that one of them leaves out is 0 there."""
    if severity in conditions:
        return tuple(conditions[severity])
    below, above = next(pair for pair in pairwise(conditions) if pair[1] > severity)
    start, end = ({own.name: own for own in conditions[level]} for level in (below, above))
    way, between = (severity - below) / (above - below), []
    for name, known in (end | start).items():
        nothing = known.model_copy(update={"value": 0.0, "scale": "linear"})
        value = start.get(name, nothing).towards(end.get(name, nothing), way)
        between.append(known.model_copy(update={"value": float(f"{value:.3g}")}))
    return tuple(between)


def _severity_interval(levels: Sequence[float], bounds: F64, share: float, *, reached: bool) -> Ends | None:
    """From where the loss may have reached `share` to where it surely has (Brookmeyer and Crowley, 1982).

    If the loss itself has not `reached` it, this begins at a tested level or is None, as it surely has not.
    """
    surely, maybe = crossing(levels, bounds, share).tolist()
    if not reached:
        return (maybe, None) if maybe < math.inf else None
    return (maybe if maybe > levels[0] else None), (surely if surely < math.inf else None)


def breaking_point(
    scores: Scores, model: str, subset: str, group: Group, share: float, reach: str | None
) -> BreakingPoint:
    """Without a `reach`, there are too few."""
    levels, conditions = levels_of(scores, subset), ladder(scores, subset)
    rows = losses(scores, model, subset, group, reach or list(REACHES)[-1])
    point = BreakingPoint(
        subset=subset,
        group=group,
        share=share,
        within_m=REACHES[reach] if reach else None,
        found_when_clean=rows[0].trials,
        scenes=rows[0].groups,
        outcome="too few",
    )
    if reach is None:
        return point
    [severity] = crossing(levels, np.array([row.value for row in rows]), share).tolist()
    if severity == levels[0]:
        return replace(point, outcome="mildest", severity=severity, conditions=conditions[severity])
    reached, severity = severity < math.inf, min(severity, levels[-1])
    bounds = [scores.table.measure(model, subset, level, f"{group}_loss", reach).interval for level in levels]
    ends = _severity_interval(levels, np.array(bounds), share, reached=reached) if all(bounds) else None
    point = replace(
        point,
        outcome="between" if reached else "never",
        severity=severity,
        conditions=conditions_at(conditions, severity),
        severity_interval=ends,
    )
    if not (ends and runs_one_way(conditions)):
        return point
    milder, harder = (end and conditions_at(conditions, end)[0].value for end in ends)
    return replace(point, interval=(milder, harder))


def counted_subsets(scores: Scores) -> list[str]:
    """Those whose road users every model has counted."""
    return [
        subset
        for subset, levels in scores.levels.items()
        if all(scores.table.has(model, subset, levels[0], "people_found") for model in scores.models)
    ]


def exposed_subsets(scores: Scores) -> list[str]:
    """Those of them whose levels act on the road users."""
    return [subset for subset in counted_subsets(scores) if not scores.infos[subset].only_inserts]


def swept_subsets(scores: Scores) -> list[str]:
    """Those that can have a breaking point: they have clean frames, and two levels or more."""
    return [s for s in exposed_subsets(scores) if s in scores.paired and len(levels_of(scores, s)) > 1]


@dataclass(frozen=True, kw_only=True)
class Endurance:
    """One model's place among others, by where it loses half of a group."""

    model: str
    rank: int
    point: BreakingPoint
    surely_beyond_next: bool | None = None  # By paired resamples. None for the last, or without any.


def _lasting(levels: Sequence[float], rows: Sequence[Estimate]) -> Estimate:
    """The severity at which half are lost. Outside the tested levels, no model outlasts another."""
    past_the_hardest = 2 * levels[-1] - levels[-2]

    def severity(shares: F64) -> F64:
        return np.minimum(crossing(levels, shares, HALF), past_the_hardest).reshape(shares.shape[1:])

    return joined(rows, severity)


def endurance(scores: Scores, subset: str, group: Group) -> list[Endurance]:
    """The models by their breaking points within one reach, the latest first.

    One that finds too few is left out, and so is one near chance, which loses nobody by not looking.
    """
    models = [
        model
        for model in scores.models
        if nearest_reach(scores, [model], subset, group) and not scores.near_chance(model)
    ]
    if (reach := nearest_reach(scores, models, subset, group)) is None:
        return []
    levels = levels_of(scores, subset)
    lasting = {model: _lasting(levels, losses(scores, model, subset, group, reach)) for model in models}
    order, places = sorted(lasting, key=lambda model: -lasting[model].value), []
    for model, after in zip(order, [*order[1:], None], strict=True):
        paired = after is not None and min(len(lasting[name].draws) for name in (model, after)) > 1
        lead = (lasting[model] - lasting[after]).measure(scores.table.bootstrap) if after and paired else None
        places.append(
            Endurance(
                model=model,
                rank=1 + sum(other.value > lasting[model].value for other in lasting.values()),
                point=breaking_point(scores, model, subset, group, HALF, reach),
                surely_beyond_next=None if lead is None else lead.sure_sign() > 0,
            )
        )
    return places
