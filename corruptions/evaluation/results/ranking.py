"""Models on the same frames, and subsets of one model: their order, and whether they really differ.

Each resample draws the same scenes for every model, so what a hard scene costs them all cancels.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from corruptions.core.errors import InputError
from corruptions.evaluation.figures.bootstrap import Estimate, Measure
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.notes import COUNTED_BY_EARLIER_RULES
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.results.table import ALL, MEAN, Level, Table

_UNPAIRED = "The result holds no resamples that pair with the others', so its differences have no interval."
_REMEDIES = {"numbers of frames": ". Score the one with fewer again, with the other's --limit and --exclude"}


@dataclass(frozen=True)
class Placing:
    """One model by one figure."""

    model: str
    rank: int  # Models with the same figure share one.
    measure: Measure
    lead: Measure  # How much better it is than the next, paired. Undefined for the last.


def placings(scores: Scores, subset: str, figure: str, level: Level = MEAN) -> list[Placing]:
    """The models by a figure, the best first. Those without it come last."""
    table, sign = scores.table, -1 if TRAITS[figure].better == "lower" else 1
    measures = {model: table.measure(model, subset, level, figure) for model in scores.models}
    merit = {
        model: -float("inf") if own.value is None else sign * own.value for model, own in measures.items()
    }
    order = sorted(merit, key=lambda model: -merit[model])

    def lead(better: str, worse: str) -> Measure:
        higher, lower = (better, worse)[::sign]
        return table.lead(higher, lower, subset, level, figure)

    return [
        Placing(
            model,
            1 + sum(other > merit[model] for other in merit.values()),
            measures[model],
            lead(model, after) if after else Measure(),
        )
        for model, after in zip(order, [*order[1:], None], strict=True)
    ]


def harm_figure(scores: Scores, subset: str) -> str:
    """The figure that measures what a subset does to a model. mIoU leaves out the objects themselves."""
    if not scores.infos[subset].has_objects:
        return "miou_present"
    if scores.infos[subset].semantic and subset not in scores.subsets_with("objects_found"):
        return "miou_present"
    return "objects_found"


def main_figure(scores: Scores) -> str:
    """The figure over all subsets that decides a ranking."""
    if not scores.averaged:
        return "ood_hmean"
    by_miou = scores.earlier_rules or any(harm_figure(scores, s) == "miou_present" for s in scores.averaged)
    return "miou_present" if by_miou else "objects_found"


def hardest_first(scores: Scores, model: str) -> dict[str, Estimate]:
    """What each subset with classes costs a model: its drop, or without any, its mIoU below the best's.

    Real sets beside corrupted ones have neither, and come last.
    """
    table, semantic = scores.table, [name for name, info in scores.infos.items() if info.semantic]
    if scores.paired:
        costs = {subset: table.estimate(model, subset, MEAN, "miou_drop") for subset in semantic}
    else:
        mious = {subset: table.estimate(model, subset, MEAN, "miou_shared") for subset in semantic}
        best = max(mious.values(), key=lambda own: own.value if own.defined else -1, default=None)
        costs = {subset: best - own for subset, own in mious.items() if best}
    return dict(sorted(costs.items(), key=lambda item: -item[1].value if item[1].defined else float("inf")))


def _basis(scores: Scores) -> dict[str, Any]:
    """What must be equal for results to be compared. None is unknown."""
    places = [(subset, level) for subset, levels in sorted(scores.levels.items()) for level in levels]
    subsets = [scores.details[place] for place in places]
    digests = [subset.scenes_digest for subset in subsets]
    return {
        "subsets": sorted(scores.levels),
        "severities": scores.severities if scores.sweep else sorted({s for _, s in places if s is not None}),
        "datasets": sorted({own.info.dataset_id for own in subsets if own.info.dataset_id}),
        "numbers of frames": [subset.frames for subset in subsets],
        "scenes": digests if all(digests) else None,
        "kinds of scoring": [(subset.info.scoring, subset.info.labelled) for subset in subsets],
        "numbers of valid and invalid pixels": [(s.valid_pixels, s.invalid_pixels) for s in subsets],
        "images": scores.models[scores.model].inputs.get("images_digest"),
        "labels": [{own.name: own.pixels for own in subset.classes if own.pixels} for subset in subsets],
        "protocols": scores.protocol,
        "pixels in their curves": scores.pixels if scores.sweep else None,
        "UIoU thresholds": scores.uiou_thresholds,
        "resamples": scores.table.bootstrap if can_be_paired(scores) else None,
    }


def _check_comparable(results: Mapping[str, Scores]) -> None:
    bases = {name: _basis(own) for name, own in results.items()}
    for what in next(iter(bases.values())):
        known = [(name, basis[what]) for name, basis in bases.items() if basis[what] is not None]
        for name, value in known[1:]:
            if value != known[0][1]:
                found = f" ({known[0][1]} and {value})"
                raise InputError(
                    f"{known[0][0]} and {name} have different {what}{found * (len(found) < 130)}; "
                    "only results on the same frames, with the same options, can be compared"
                    + _REMEDIES.get(what, "")
                )


def can_be_paired(scores: Scores) -> bool:
    return any(len(own.draws) > 1 for own in scores.table.estimates.values())


def without_resamples(scores: Scores) -> Scores:
    """With each figure's interval, but nothing to pair it by."""
    rows = {
        key: replace(own, draws=own.draws[:1], stated=scores.table.measure(*key).interval)
        for key, own in scores.table.estimates.items()
    }
    return replace(scores, table=Table(scores.table.bootstrap, rows))


def _by_todays_rules(scores: Scores) -> Scores:
    """One level of an earlier release, without the figures that have changed their meaning since."""
    rows = {key: own for key, own in scores.table.estimates.items() if not key.figure.startswith("objects_")}
    record = scores.models[scores.model]
    record = replace(record, warnings=[own for own in record.warnings if own != COUNTED_BY_EARLIER_RULES])
    scores = replace(scores, table=scores.table.with_rows(rows), models={scores.model: record})
    scores = replace(scores, earlier_rules=False)
    anew = scores.within(scores.details, sweep=False).table.estimates
    plain = {key: own for key, own in anew.items() if key.subset == ALL and TRAITS[key.figure].averaged}
    return replace(scores, table=scores.table.with_rows(scores.table.estimates | plain))


def together(results: Mapping[str, Scores]) -> Scores:
    """One table of these named models, which must have been scored on the same frames."""
    if not results:
        raise InputError("Give at least one result to compare")
    _check_comparable(results)
    named = [own.named(name) for name, own in results.items()]
    if not all(own.earlier_rules for own in named):
        named = [_by_todays_rules(own) if own.earlier_rules else own for own in named]
    bootstraps = [own.table.bootstrap for own in sorted(named, key=lambda own: not can_be_paired(own))]
    bootstrap = next(filter(None, bootstraps), None)
    models = {}
    for own in named:
        record = own.models[own.model]
        unpaired = [_UNPAIRED] if len(named) > 1 and not can_be_paired(own) else []
        models[own.model] = replace(record, notes=record.notes + unpaired)
    return replace(
        min(named, key=lambda own: len(own.details)),
        table=Table(bootstrap, {key: row for own in named for key, row in own.table.estimates.items()}),
        models=models,
        unofficial=list(dict.fromkeys(reason for own in named for reason in own.unofficial)),
    )


def remarks(scores: Scores, kind: str) -> list[str]:
    """The models' 'notes' or 'warnings', each once and with whose it is."""
    holders: dict[str, list[str]] = {}
    for name, record in scores.models.items():
        for remark in getattr(record, kind):
            holders.setdefault(remark, []).append(name)
    return [
        remark
        if len(names) == len(scores.models) or remark.startswith(f"{names[0]} ")
        else f"{', '.join(names)}: {remark}"
        for remark, names in holders.items()
    ]
