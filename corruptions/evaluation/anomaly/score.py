"""Score anomaly maps against SMIYC's tracks or any subset with unknown objects."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

from corruptions.core.errors import InputError
from corruptions.core.parallel import Progress, no_progress
from corruptions.evaluation.anomaly.components import SizeLimits
from corruptions.evaluation.anomaly.files import MapReader, map_readers
from corruptions.evaluation.anomaly.track import COUNTS, Track
from corruptions.evaluation.evaluate import members_by_level, record_reading
from corruptions.evaluation.figures.bootstrap import Resampler
from corruptions.evaluation.figures.objects import Outcome, distance_figures, outcomes
from corruptions.evaluation.figures.traits import Figures
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.provenance import data_reasons, truth_infos
from corruptions.evaluation.results.details import SubsetResult
from corruptions.evaluation.results.documents import AnomalyEvaluation, TrackResult
from corruptions.evaluation.results.layouts import common_keys, dataset_ids
from corruptions.evaluation.results.notes import interval_notes
from corruptions.evaluation.results.scores import UNNAMED, ModelRecord, Place, Scores
from corruptions.evaluation.results.table import POOLED, Table
from corruptions.evaluation.running import Problems, Run
from corruptions.formats.frame_lists import frame_names
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.manifest import level_folder
from corruptions.formats.places import split_levels
from corruptions.formats.trees import Paths, list_tree
from corruptions.formats.truth import Truth, find_levels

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


def _readers(
    scores: Path, truths: Mapping[float | None, Truth], notes: list[str], **reading: bool
) -> dict[float | None, list[MapReader]]:
    """Each level's frames, which know their clean ones if level 0 has them. That level has no anomaly."""
    readers = {}
    for severity, members in members_by_level(scores, truths).items():
        where = scores if severity is None else scores / level_folder(severity)
        readers[severity], remarks = map_readers(members, truths[severity], where, **reading)
        notes += truths[severity].notes + remarks
    clean = {(own.truth.key, own.truth.scene): own for own in readers.pop(0, ())}
    return {
        severity: [replace(own, clean=clean.get((own.truth.key, own.truth.scene))) for own in frames]
        for severity, frames in readers.items()
    }


def _track_notes(name: str, track: Track) -> list[str]:
    notes = []
    limit_px, count = track.limits.predicted_px if track.limits else 0, len(track.true_px)
    if (small := sum(area < limit_px for area in track.true_px)) and small >= _NOTABLE_SHARE * count:
        notes.append(
            f"{name}: {small} of {count} true components have under {limit_px} pixels. Predicted ones that "
            "small are dropped, so even a perfect map loses sIoU and F1. --size-limits sets the limit."
        )
    if bits := track.pool.significant_bits:
        notes.append(
            f"{name} has so many distinct scores that they were rounded down to {bits} significant bits, "
            f"which moves AUROC by at most {track.pool.auroc_error_bound():.1g}."
        )
    return notes


def _track_result(track: Track, figures: Figures, details: SubsetResult) -> TrackResult:
    bootstrap, metrics = track.options.bootstrap, dict[str, Any]()
    estimates = {name: own for (name, part), own in figures.items() if not part}
    measures = {name: own.measure(bootstrap, (0, 1)) for name, own in estimates.items()}
    for name, measure in measures.items():
        whole = name.startswith(COUNTS) and name[-1].isdigit() and measure.value is not None
        metrics[name] = int(measure.value or 0) if whole else measure.value
    shares = [name for name in measures if bootstrap and not name.startswith((*COUNTS, "threshold"))]
    return TrackResult(
        metrics=metrics,
        intervals={name: measures[name].interval for name in shares},
        undefined={name: own.reason for name, own in estimates.items() if not own.defined},
        info=track.info,
        frames=details.frames,
        anomalous_pixels=details.invalid_pixels,
        normal_pixels=details.valid_pixels,
        size_limits=track.limits,
        distinct_scores=details.confidence_levels,
        significant_bits=track.pool.significant_bits,
        auroc_error_bound=track.pool.auroc_error_bound(),
        object_origins=details.object_origins,
        components=details.components,
        worst_frames=details.worst_frames,
    )


def _score_tracks(tracks: dict[Place, Track], scores: Scores, run: Run) -> tuple[dict[str, TrackResult], int]:
    """Fill the table. Returns each track's own result, and how many frames were resized."""
    results, problems, record = {}, Problems(), scores.models[UNNAMED]
    known: defaultdict[str, list[Outcome]] = defaultdict(list)
    scenes: defaultdict[str, set[str]] = defaultdict(set)
    done, total, resized = 0, 2 * sum(len(track.readers) for track in tracks.values()), 0
    for subset, level in list(tracks):
        track = tracks.pop((subset, level))  # Its pool of scores is large, and goes with it.
        problems.attempt(track.pool_scores, run.within(done, total))
        if not problems.lines:
            track.find_components(run.within(done + len(track.readers), total))
            name = f"{subset}_{level_folder(level or 0)}" if scores.sweep else subset
            figures, details = track.figures() | track.control(run), track.details()
            scores.table.add(UNNAMED, subset, level, figures)
            record.details[subset, level], results[name] = details, _track_result(track, figures, details)
            record.notes += _track_notes(name, track)
            known[subset] += outcomes(track.records.sightings, track.alarm_limit)
            scenes[subset] |= track.records.scenes
        done, resized = done + 2 * len(track.readers), resized + track.resized
    problems.raise_any()
    for subset, own in known.items():
        pooled = distance_figures(own, Resampler(scenes[subset], scores.table.bootstrap))
        scores.table.add(UNNAMED, subset, POOLED, pooled)
    return results, resized


def score_anomalies(
    scores: Path | str,
    truth: Paths,
    *,
    protocol: Protocol = "exact",
    threshold: float | None = None,
    subsets: Collection[str] | None = None,
    exclude: Iterable[str] = (),
    split: str = "val",
    layout: LayoutChoice = None,
    size_limits: SizeLimits | None = None,
    resize: bool = False,
    options: Options = DEFAULT_OPTIONS,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> AnomalyEvaluation:
    """Score PNG, `.npy` or HDF5 maps, in which higher is more anomalous, or a submission's confidences.

    `scores` is their folder or archive. The `protocol` 'exact' pools every pixel's own score; 'smiyc' follows
    the official code, with its float16, per-image bins and strict threshold. Without a `threshold`, each
    track's is that of its best pixel F1. `size_limits` default to the obstacle track's for that track and for
    `obstacles`, and to the anomaly track's for that track and other generated subsets. `resize` scales maps
    of another size bilinearly. `truth`, `subsets`, `exclude`, `split`, `layout`, `options`, `workers`,
    `scheduler` and `progress` are as in `evaluate`. Bad input raises `InputError`.

    Each level of a sweep is a track of its own in the result. Level 0, if it has scores, is the objects'
    control.
    """
    if protocol not in get_args(Protocol):
        raise InputError(f"The protocol is {protocol!r}; give 'exact' or 'smiyc'")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"The threshold is {threshold}; give a finite number")
    names, notes = frame_names(exclude), list[str]()
    levels = find_levels(truth, split=split, layout=layout)
    if 0 in levels and 0 not in split_levels(list_tree(Path(scores))):
        del levels[0]
    truths = {severity: _with_anomalies(own, subsets, names) for severity, own in levels.items()}
    readers = _readers(Path(scores), truths, notes, resize=resize, float16=protocol == "smiyc")
    tracks: dict[Place, Track] = {}
    for severity, frames in readers.items():
        found = truths[severity]
        for name, info in truth_infos(found).items():
            limits = size_limits or (SizeLimits(*own) if (own := found.size_limits(name)) else None)
            mine = [reader for reader in frames if reader.truth.subset.name == name]
            place = found.subsets[name].alias or name, info.severity if severity is None else severity
            tracks[place] = Track(mine, info.named(name), limits, options, threshold)
    record = ModelRecord(details={})
    table = Scores(
        table=Table(options.bootstrap), models={UNNAMED: record}, protocol=protocol, sweep=None not in truths
    )
    results, resized = _score_tracks(
        tracks, table, Run(workers=workers, scheduler=scheduler, progress=progress)
    )
    record.notes += interval_notes(table.summarised())
    table.unofficial = data_reasons(table.infos, table.frames)
    inputs = {
        "reversed_confidence_frames": sum(r.reversed_confidence for own in readers.values() for r in own)
    }
    record_reading(
        table, inputs, notes, excluded=max(own.excluded for own in truths.values()), resized=resized
    )
    joined: dict[str, Any] = {
        part: {
            f"{name}_{key}" if len(results) > 1 else key: value
            for name, result in results.items()
            for key, value in getattr(result, part).items()
        }
        for part in ("metrics", "intervals", "undefined")
    }
    return AnomalyEvaluation(
        **common_keys(table, {}) | joined,
        threshold_tuned=threshold is None,
        dataset_ids=sorted(dataset_ids(table)),
        tracks=results,
    )
