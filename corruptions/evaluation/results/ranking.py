"""Models on the same frames: their order, and whether they really differ.

Each resample draws the same scenes for every model, so what a hard scene costs them all cancels.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from corruptions.core.errors import InputError
from corruptions.evaluation.answers import Answers
from corruptions.evaluation.counting.frames import number
from corruptions.evaluation.figures.bootstrap import UNBOUNDED, Measure, uncertainty
from corruptions.evaluation.figures.metrics import MEANS, key_text
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.documents import Evaluation, Result
from corruptions.evaluation.sweeps import SeverityCurve, SweepEvaluation

Scored = Evaluation | SweepEvaluation


@dataclass(frozen=True)
class Difference:
    """One figure of two models."""

    subset: str  # Empty for a figure over all subsets.
    metric: str
    summary: str  # On a sweep: 'mpc', 'rpc' or 'at_<severity>'. Else empty.
    first: float | None
    second: float | None
    better: str | None  # 'first' or 'second', if the interval of the difference leaves out 0.


@dataclass(frozen=True)
class RankedFigure:
    """One of the figures that a ranking shows, by model."""

    subset: str
    metric: str
    summary: str
    values: dict[str, Measure]
    behind_first: dict[str, Measure]  # The figure of the ranking's first model less each other's, paired.


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One model of a comparison."""

    name: str
    rank: int  # Models with the same figure share one.
    inputs: dict[str, Any]
    leads: dict[str, Measure]  # Its ranked figure less that of each model after it, paired.
    bravo: dict[str, Measure]  # BRAVO's means, at the severity that is shown in detail.
    curves: list[SeverityCurve]  # Of the kinds of the ranked figures.
    answers: Answers | None


@dataclass(kw_only=True)
class Comparison(Result):
    """Of exactly two models, `metrics` and `intervals` also hold the second's figures less the first's."""

    kind = "comparison"

    dataset_ids: list[str]
    figures: dict[str, Difference]
    ranking: list[Standing] = field(default_factory=list)  # The best first.
    ranked_figures: list[RankedFigure] = field(default_factory=list)  # The first one decides.
    severities: list[float] = field(default_factory=list)  # Of a sweep.
    frames: dict[str, int] = field(default_factory=dict)  # By subset.


def _levels(result: Scored) -> dict[float | None, Evaluation]:
    return {None: result} if isinstance(result, Evaluation) else dict(result.levels.items())


def _detailed(result: Scored) -> Evaluation:
    return result if isinstance(result, Evaluation) else result.levels[result.detailed_severity]


def _basis(result: Scored) -> dict[str, Any]:
    """What must be equal for results to be compared. None is unknown."""
    subsets = [subset for level in _levels(result).values() for _, subset in sorted(level.subsets.items())]
    digests = [subset.scenes_digest for subset in subsets]
    return {
        "severities": sorted({s.info.severity for s in subsets} - {None}) or list(_levels(result)),
        "subsets": sorted(_detailed(result).subsets),
        "datasets": sorted({name for level in _levels(result).values() for name in level.dataset_ids}),
        "numbers of frames": [subset.frames for _, subset in sorted(_detailed(result).subsets.items())],
        "scenes": digests if all(digests) else None,
        "kinds of scoring": [subset.info.scoring for subset in subsets],
        "numbers of valid and invalid pixels": [(s.valid_pixels, s.invalid_pixels) for s in subsets],
        "images": result.inputs.get("images_digest"),
        "labels": [{own.name: own.pixels for own in subset.classes if own.pixels} for subset in subsets],
        "protocols": result.protocol,
        "UIoU thresholds": _detailed(result).uiou_thresholds,
        "resamples": result.bootstrap if result.can_be_paired else None,
    }


def _check_comparable(results: Mapping[str, Scored]) -> None:
    bases = {name: _basis(result) for name, result in results.items()}
    for what in next(iter(bases.values())):
        known = [(name, basis[what]) for name, basis in bases.items() if basis[what] is not None]
        for name, value in known[1:]:
            if value != known[0][1]:
                found = f" ({known[0][1]} and {value})"
                raise InputError(
                    f"{known[0][0]} and {name} have different {what}{found * (len(found) < 130)}; "
                    "only results on the same frames, with the same options, can be compared"
                )


def _ranking(results: Mapping[str, Scored]) -> tuple[list[Standing], list[RankedFigure]]:
    estimates = {name: result.estimates for name, result in results.items()}
    measures: dict[str, dict[Any, Measure]] = {name: result.measures() for name, result in results.items()}
    keys = list(dict.fromkeys(key for result in results.values() for key in result.ranked_keys()))
    values = {key: {name: measures[name].get(key, Measure()) for name in results} for key in keys}
    keys = [key for key in keys if any(measure.value is not None for measure in values[key].values())]
    if not keys:
        raise InputError(
            "There is no figure to rank these models by: neither mIoU nor OOD scores are defined"
        )
    score = {name: -1.0 if m.value is None else m.value for name, m in values[keys[0]].items()}
    order = sorted(results, key=lambda name: -score[name])

    def lead(one: str, other: str, key: tuple[str, ...]) -> Measure:
        if key not in estimates[one] or key not in estimates[other]:
            return Measure()
        return (estimates[one][key] - estimates[other][key]).measure(results[one].bootstrap)

    def curves(result: Scored) -> list[SeverityCurve]:
        every = result.curves.values() if isinstance(result, SweepEvaluation) else ()
        return [curve for curve in every if curve.metric in {key[1] for key in keys}]

    standings = [
        Standing(
            name=name,
            rank=1 + sum(other > score[name] for other in score.values()),
            inputs=results[name].inputs,
            leads={other: lead(name, other, keys[0]) for other in order[place + 1 :]},
            bravo={mean: _detailed(results[name]).measures()["", mean] for mean in MEANS},
            curves=curves(results[name]),
            answers=results[name].answers,
        )
        for place, name in enumerate(order)
    ]
    return standings, [
        RankedFigure(
            key[0], key[1], "".join(key[2:]), values[key], {n: lead(order[0], n, key) for n in order[1:]}
        )
        for key in keys
    ]


def _add_differences(comparison: Comparison, first: Scored, second: Scored) -> None:
    ones, twos = first.estimates, second.estimates
    differences = {key: twos[key] - ones[key] for key in ones if key in twos}
    spread = uncertainty(differences, comparison.bootstrap, lambda key: UNBOUNDED)
    reasons = second.undefined | first.undefined
    for key, difference in differences.items():
        name, (low, high) = key_text(key), spread.intervals.get(key) or (0, 0)
        direction = TRAITS[key[1]].better if low > 0 or high < 0 else None
        better = direction and ("second" if (low > 0) == (direction == "higher") else "first")
        values = number(ones[key].value), number(twos[key].value)
        comparison.figures[name] = Difference(key[0], key[1], "".join(key[2:]), *values, better)
        comparison.metrics[name] = number(difference.value)
        if comparison.metrics[name] is None:
            comparison.undefined[name] = reasons.get(name, "a model's figure is undefined")
    comparison.intervals = {key_text(key): interval for key, interval in spread.intervals.items()}
    comparison.inputs = {"first": first.inputs, "second": second.inputs}


def _notes(results: Mapping[str, Scored]) -> list[str]:
    holders: dict[str, list[str]] = {}
    for name, result in results.items():
        unpaired = "The result holds no resamples, so its differences have no interval; score it again."
        for note in result.notes + ([] if result.can_be_paired else [unpaired]):
            holders.setdefault(note, []).append(name)
    return [
        note
        if len(names) == len(results) or note.startswith(f"{names[0]} ")
        else f"{', '.join(names)}: {note}"
        for note, names in holders.items()
    ]


def rank_results(results: Mapping[str, Scored]) -> Comparison:
    """Rank named results on the same frames, with the same options."""
    if not results:
        raise InputError("Give at least one result to compare")
    _check_comparable(results)
    first = next(iter(results.values()))
    ranking, ranked_figures = _ranking(results)
    by_pairing = sorted(results.values(), key=lambda result: not result.can_be_paired)
    comparison = Comparison(
        protocol=first.protocol,
        metrics={},
        intervals={},
        bootstrap=next((result.bootstrap for result in by_pairing if result.bootstrap), None),
        undefined={},
        unofficial=list(dict.fromkeys(reason for r in results.values() for reason in r.unofficial)),
        notes=_notes(results),
        dataset_ids=[name for level in _levels(first).values() for name in level.dataset_ids],
        figures={},
        ranking=ranking,
        ranked_figures=ranked_figures,
        severities=first.severities if isinstance(first, SweepEvaluation) else [],
        frames={name: subset.frames for name, subset in _detailed(first).subsets.items()},
    )
    if len(results) == 2:
        _add_differences(comparison, *results.values())
    return comparison
