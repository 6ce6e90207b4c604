"""Score anomaly maps against SMIYC's tracks or any subset with unknown objects."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Literal, get_args

from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import Progress, no_progress
from corruptions.evaluation.anomaly.components import SizeLimits
from corruptions.evaluation.anomaly.distances import Sighting, by_distance
from corruptions.evaluation.anomaly.files import map_readers
from corruptions.evaluation.anomaly.results import AnomalyEvaluation, TrackResult
from corruptions.evaluation.anomaly.track import TrackScorer
from corruptions.evaluation.evaluate import members_by_level, record_reading
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.results.provenance import data_reasons, truth_infos
from corruptions.evaluation.running import Problems, Run
from corruptions.formats.frame_lists import frame_names
from corruptions.formats.manifest import level_folder
from corruptions.formats.trees import Paths
from corruptions.formats.truth import ALL_VOID, Truth, find_levels

Protocol = Literal["exact", "smiyc"]
_NOTABLE_SHARE = 0.1  # Of true components that are too small to be predicted.


def _with_anomalies(truth: Truth, subsets: Collection[str] | None, exclude: Iterable[str]) -> Truth:
    if subsets is None:
        subsets = [name for name, subset in truth.subsets.items() if subset.scoring != "semantic"]
        if not subsets:
            raise InputError(
                f"None of the truth's subsets ({', '.join(truth.subsets)}) is scored for anomalies; give "
                "synobjs or a SMIYC track, or name a subset in --subsets to treat its mask as the anomaly"
            )
    return truth.select(subsets, exclude)


def _limits(truth: Truth, name: str) -> SizeLimits | None:
    limits = truth.size_limits(name)
    return SizeLimits(*limits) if limits else None


def _joined(tracks: dict[str, TrackResult], part: str) -> dict[str, Any]:
    return {
        f"{name}_{key}" if len(tracks) > 1 else key: value
        for name, track in tracks.items()
        for key, value in getattr(track, part).items()
    }


def _rounding_notes(tracks: dict[str, TrackResult]) -> list[str]:
    return [
        f"{name} has so many distinct scores that they were rounded down to {track.significant_bits} "
        f"significant bits, which moves AUROC by at most {track.auroc_error_bound:.1g}."
        for name, track in tracks.items()
        if track.significant_bits
    ]


def _size_notes(name: str, scorer: TrackScorer) -> list[str]:
    limit_px, count = scorer.limits.predicted_px if scorer.limits else 0, len(scorer.true_px)
    if not (small := sum(area < limit_px for area in scorer.true_px)) or small < _NOTABLE_SHARE * count:
        return []
    return [
        f"{name}: {small} of {count} true components have under {limit_px} pixels. Predicted ones that small "
        "are dropped, so even a perfect map loses sIoU and F1. --size-limits sets the limit."
    ]


def score_anomalies(
    scores: Path | str,
    truth: Paths,
    *,
    protocol: Protocol = "exact",
    threshold: float | None = None,
    subsets: Collection[str] | None = None,
    exclude: Iterable[str] = (),
    size_limits: SizeLimits | None = None,
    resize: bool = False,
    options: Options = DEFAULT_OPTIONS,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> AnomalyEvaluation:
    """Score PNG, `.npy` or HDF5 maps, in which higher is more anomalous, or a submission's confidences.

    'exact' pools every pixel's own score; 'smiyc' follows the official code, with its float16, per-image
    bins and strict threshold. Without a `threshold`, each track's is that of its best pixel F1.
    `size_limits` default to the obstacle track's for that track and for `obstacles`, and to the anomaly
    track's for that track and other generated subsets. Each level of a sweep is a track of its own.
    `resize` scales maps of another size bilinearly. Bad input raises `InputError`.
    """
    if protocol not in get_args(Protocol):
        raise InputError(f"The protocol is {protocol!r}; give 'exact' or 'smiyc'")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"The threshold is {threshold}; give a finite number")
    names = frame_names(exclude)
    # Level 0 of a sweep has no anomaly.
    truths = {s: _with_anomalies(own, subsets, names) for s, own in find_levels(truth).items() if s != 0}
    scorers: dict[str, TrackScorer] = {}
    notes: list[str] = []
    for severity, members in members_by_level(Path(scores), truths).items():
        found, level = truths[severity], "" if severity is None else level_folder(severity)
        own, remarks = map_readers(
            members, found, Path(scores, level), resize=resize, float16=protocol == "smiyc"
        )
        notes += found.notes + remarks
        for name, info in truth_infos(found).items():
            track = "_".join(filter(None, (found.subsets[name].alias or name, level)))
            mine = [reader for reader in own if reader.truth.subset.name == name]
            scorers[track] = TrackScorer(mine, info, size_limits or _limits(found, name), options, threshold)
    readers = [reader for scorer in scorers.values() for reader in scorer.readers]
    run = Run(workers=workers, scheduler=scheduler, progress=progress)
    tracks, problems, done = {}, Problems(), 0
    sightings: defaultdict[str, list[Sighting]] = defaultdict(list)
    resized = 0
    for name in list(scorers):
        scorer = scorers.pop(name)  # Its pool of scores is large, and goes with it.
        problems.attempt(scorer.pool_scores, run.within(done, 2 * len(readers)))
        if not problems.lines:
            scorer.find_components(run.within(done + len(scorer.readers), 2 * len(readers)))
            tracks[name] = scorer.result()
            sightings[scorer.readers[0].truth.subset.name] += scorer.sightings
            notes += [f"{name}: {note}" if None in truths else note for note in scorer.notes]
            notes += _size_notes(name, scorer)
        done, resized = done + 2 * len(scorer.readers), resized + scorer.resized
    problems.raise_any()
    refuse_all(ALL_VOID, [name for name, t in tracks.items() if not t.anomalous_pixels + t.normal_pixels])
    notes += _rounding_notes(tracks)
    result = AnomalyEvaluation(
        protocol=protocol,
        metrics=_joined(tracks, "metrics"),
        intervals=_joined(tracks, "intervals"),
        bootstrap=options.bootstrap,
        undefined=_joined(tracks, "undefined"),
        unofficial=data_reasons(
            {n: t.info for n, t in tracks.items()}, {n: t.frames for n, t in tracks.items()}
        ),
        notes=list(dict.fromkeys(notes)),
        threshold_tuned=threshold is None,
        dataset_ids=sorted({t.info.dataset_id for t in tracks.values() if t.info.dataset_id}),
        tracks=tracks,
        detection={n: d for n, own in sightings.items() if (d := by_distance(own, options.bootstrap))},
    )
    inputs = {"reversed_confidence_frames": sum(reader.reversed_confidence for reader in readers)}
    record_reading(result, inputs, excluded=max(own.excluded for own in truths.values()), resized=resized)
    return result
