"""The rows that road users add to the table of results, for one subset at one level."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from corruptions.core.arrays import Mask
from corruptions.evaluation.figures.bootstrap import Estimate, Resampler
from corruptions.evaluation.figures.roc import ratio
from corruptions.evaluation.road_users.census import GROUPS, Group, of_group
from corruptions.evaluation.road_users.close_ups import NEAR_M
from corruptions.evaluation.road_users.sightings import UNKNOWN, Fate, fates, found_when_clean
from corruptions.evaluation.road_users.tally import RoadUserTally

# Where a group's classes cover more of a frame's free road or background, the model would find that group
# without looking, so a breaking point takes all of it for lost there.
SWAMPED_SHARE = 0.25
_EDGES_M = (0, NEAR_M // 2, NEAR_M, 2 * NEAR_M, math.inf)
# The parts of `<group>_found`, each with the distances above which and up to which it counts.
BANDS = {
    f"{near} to {far} m" if far < math.inf else f"over {near} m": (near, far)
    for near, far in pairwise(_EDGES_M)
}
# The parts of `<group>_loss`, each with the distance up to which it counts.
REACHES: dict[str, float | None] = {
    f"within {NEAR_M} m": NEAR_M,
    f"within {2 * NEAR_M} m": 2 * NEAR_M,
    "at any distance": None,
}


def road_user_figures(
    tally: RoadUserTally, resampler: Resampler, *, clean: bool
) -> dict[tuple[str, str], Estimate]:
    """By figure and part. An empty band or reach has no row, and nobody is lost on `clean` frames."""
    if not tally:
        return {}
    users, frames, scenes = tally.users, tally.frames, np.array(tally.listed.scenes, object)
    fate, distance_m, their_scenes = fates(users), users["distance_m"], scenes[tally.frame_numbers]
    paired = not (users["clean_matched_px"] == UNKNOWN).any()
    outcomes = [each for each in Fate if paired or each != Fate.MISSED]
    outcomes = [Fate.FOUND, Fate.MISSED] if clean else outcomes

    def share(among: Mask, hits: Mask) -> Estimate:
        return resampler.share(their_scenes[among].tolist(), hits[among])

    figures = {}
    for number, group in enumerate(GROUPS):
        own = of_group(users, group)
        for outcome in outcomes:
            estimate = (
                share(own, fate == outcome) if own.any() else Estimate.undefined(f"there are no {group}")
            )
            figures[f"{group}_{outcome.name.lower()}", ""] = estimate
        for band, (near_m, far_m) in BANDS.items():
            if (among := own & (distance_m > near_m) & (distance_m <= far_m)).any():
                figures[f"{group}_found", band] = share(among, fate == Fate.FOUND)
        if paired and own.any():
            figures[f"{group}_found", "clean"] = share(own, found_when_clean(users))
        swamped = frames["phantom_cells"][:, number] > SWAMPED_SHARE * frames["free_cells"]
        swamped |= frames["stray_cells"][:, number] > SWAMPED_SHARE * frames["background_cells"]
        gone = (fate != Fate.FOUND) | swamped[tally.frame_numbers]
        for reach, within_m in () if clean else REACHES.items():
            if (among := own & found_when_clean(users) & (distance_m <= (within_m or math.inf))).any():
                figures[f"{group}_loss", reach] = share(among, gone)
        figures[f"{group}_phantoms", ""] = resampler.mean(tally.listed.scenes, frames["phantoms"][:, number])
        cells = np.stack([frames["phantom_cells"][:, number], frames["free_cells"]], axis=1)
        taken = resampler.estimate(ratio(*resampler.sums(tally.listed.scenes, cells).T))
        figures[f"{group}_phantom_road", ""] = taken.unless_defined("there is no free road")
    return figures


@dataclass(frozen=True, kw_only=True)
class GroupCount:
    """How many of a group were counted in a subset, and how. A scene counts once for each of its frames."""

    counted: int
    by_stereo: int  # The others' distances are estimates.
    regions: int  # Connected regions of a class, where the source has no instances.
    too_small: int  # Left out.


@dataclass(frozen=True, kw_only=True)
class RoadUserDetails:
    """What a subset's result holds of its road users at one level."""

    counts: dict[Group, GroupCount]
    tally: RoadUserTally = field(
        default_factory=RoadUserTally, metadata={"stored": False}, repr=False, compare=False
    )


def road_user_details(tally: RoadUserTally) -> RoadUserDetails | None:
    if not tally:
        return None
    counts = {}
    for number, group in enumerate(GROUPS):
        own = tally.users[of_group(tally.users, group)]
        counts[group] = GroupCount(
            counted=len(own),
            by_stereo=int(own["by_stereo"].sum()),
            regions=int((~own["instance"]).sum()),
            too_small=int(tally.frames["too_small"][:, number].sum()),
        )
    return RoadUserDetails(counts=counts, tally=tally)
