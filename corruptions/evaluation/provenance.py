"""What a score was measured on, and whether it may stand beside the leaderboard's."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from corruptions.core.conditions import Condition
from corruptions.formats.bravo import INSERTING_EFFECTS, OBSTACLES, OFFICIAL_SUBSETS, Scoring
from corruptions.formats.manifest import Header
from corruptions.formats.truth import Truth

# The effects whose masks hold something other than what the labels say, beside those that insert objects.
_REPLACING_EFFECTS = {"ground"}
# Without a manifest, only the names of the shipped subsets say what was done to them.
_EFFECTS_BY_NAME = {"outofcontext": ("ground",), OBSTACLES: (OBSTACLES,)}


@dataclass(frozen=True, kw_only=True)
class SubsetInfo:
    """How a subset is scored at one level, and where it came from as far as that is known.

    `scoring` is 'semantic', 'ood' or 'both', and a subset that is not `labelled` is scored for change.
    `dataset_id`, `effects`, `seed`, `severity`, `planned_frames` and `classes_without_asset` are its
    manifest's.
    """

    scoring: Scoring
    dataset_id: str | None = None
    effects: tuple[str, ...] = ()
    seed: int | None = None
    severity: float | None = None
    planned_frames: int | None = None
    classes_without_asset: tuple[str, ...] = ()
    public_download: bool = False  # A published set, whose test labels are withheld.
    recipe: str | None = None  # Its name.
    release: str | None = None  # That made the frames.
    conditions: tuple[Condition, ...] = ()  # All that the level changes, the main quantity first.
    labelled: bool = True
    mended: bool = False  # Whether some of its truth was changed by hand.

    @property
    def semantic(self) -> bool:
        return self.labelled and self.scoring != "ood"

    @property
    def has_objects(self) -> bool:
        return self.labelled and self.scoring != "semantic"

    @property
    def only_inserts(self) -> bool:
        """Whether its levels change inserted objects alone, and so are no condition for the scene's own."""
        return INSERTING_EFFECTS.issuperset(self.effects) if self.effects else self.has_objects

    @property
    def on_road(self) -> bool:
        """Whether only the road is normal, as in SegmentMeIfYouCan's obstacle track."""
        return OBSTACLES in self.effects

    @property
    def mask_is_one_object(self) -> bool:
        """Where no manifest tells objects apart. Otherwise, each of the mask's components is one."""
        return self.scoring == "both" and not self.on_road

    @property
    def labels_hold(self) -> bool:
        """Whether the scene is still there under the mask, as it is behind fog but not under new ground."""
        return self.labelled and self.scoring == "semantic" and _REPLACING_EFFECTS.isdisjoint(self.effects)

    def named(self, name: str) -> "SubsetInfo":
        """With the effects that a subset's `name` implies, if it states none."""
        return self if self.effects else replace(self, effects=_EFFECTS_BY_NAME.get(name, ()))


def header_infos(header: Header) -> dict[str, SubsetInfo]:
    return {
        name: SubsetInfo(
            scoring=entry.scoring,
            dataset_id=header.dataset_id,
            effects=entry.effects,
            seed=header.seed,
            severity=header.severity,
            planned_frames=entry.planned_frames,
            classes_without_asset=entry.classes_without_asset,
            recipe=header.recipe.get("name"),
            release=header.release,
            conditions=header.conditions(name),
            labelled=header.labelled,
            mended=bool(header.mended_from),
        )
        for name, entry in header.subsets.items()
    }


def truth_infos(truth: Truth) -> dict[str, SubsetInfo]:
    headers, ids = truth.index.headers, truth.index.dataset_ids
    downloads = {frame.subset.name for frame in truth.frames.values() if frame.download} - ids.keys()
    return {
        name: header_infos(headers[name])[name]
        if name in headers
        else SubsetInfo(scoring=subset.scoring, dataset_id=ids.get(name), public_download=name in downloads)
        for name, subset in truth.subsets.items()
    }


def images_digest(digests: Iterable[str | None]) -> str | None:
    """One digest for those of all the scored pictures, since a dataset's id says nothing of its source's."""
    known = {digest or "" for digest in digests}
    return None if "" in known else hashlib.sha256(" ".join(sorted(known)).encode()).hexdigest()[:16]


def _reasons(named: Mapping[str, list[str]]) -> list[str]:
    return [f"{reason}: {', '.join(names)}" for reason, names in named.items() if names]


def data_reasons(infos: Mapping[str, SubsetInfo], frames: Mapping[str, int]) -> list[str]:
    """Why these subsets, with so many `frames` each, are not a benchmark's test set."""
    planned = {name: infos[name].planned_frames or 0 for name in frames}
    unknown = [name for name in frames if not (infos[name].dataset_id or infos[name].public_download)]
    official = {name: own.official_frames for name, own in OFFICIAL_SUBSETS.items() if own.official_frames}
    return _reasons(
        {
            "regenerated data, not the official pixels": [name for name in frames if infos[name].dataset_id],
            "public labels, not the test set": [name for name in frames if infos[name].public_download],
            "partial": [
                f"{n} has {frames[n]} of {planned[n]} frames" for n in frames if frames[n] < planned[n]
            ],
            "not the official number of frames": [
                name for name in unknown if frames[name] != official.get(name, frames[name])
            ],
        }
    )


def bravo_subsets(names: Collection[str]) -> list[str]:
    """Those of these subsets that BRAVO's means hold: its own, or all if none is."""
    return [name for name in names if name in OFFICIAL_SUBSETS] or list(names)


def index_reasons(infos: Mapping[str, SubsetInfo], frames: Mapping[str, int], sampled: bool) -> list[str]:
    """Why a BRAVO index on these subsets is not a leaderboard score."""
    named = {
        "not among BRAVO's subsets": [name for name in bravo_subsets(frames) if name not in OFFICIAL_SUBSETS],
        "not scored": [name for name in OFFICIAL_SUBSETS if name not in frames],
    }
    if not any(info.labelled for info in infos.values()):
        return ["the frames have no labels"]
    protocol = [] if sampled else ["every pixel is scored, where the server scores samples"]
    return data_reasons(infos, frames) + _reasons(named) + protocol
