"""Which pixels lie in one surface, so that depth may be smoothed among them and not beyond."""

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, I64, U8, U16
from corruptions.core.jit import kernel
from corruptions.core.spreading import spread

FAR_M = 10_000.0  # The sky's depth. Nothing else is as far.
FARTHEST_SOLID_M = 400.0

# Classes that lie in one surface, or hold each other up, form one group, which goes by one of them.
GROUND = classes.ROAD
_GROUP = np.arange(256).astype(np.uint8)
_GROUP[[classes.SIDEWALK, classes.TERRAIN]] = GROUND
_GROUP[[classes.TRAFFIC_LIGHT, classes.TRAFFIC_SIGN]] = classes.POLE
# By Cityscapes id: the bonnet, shared ground, parking and rail track.
_IS_LEVEL_VOID = np.isin(np.arange(256), (1, 6, 9, 10)).astype(np.uint8)
FIRST_INSTANCE = 1000  # Cityscapes numbers an instance by 1000 times its class's id, and a count.


def groups_of(labels: U8, label_ids: U8 | None, horizon_v: float) -> U8:
    """Each pixel's group. Void that is level counts as ground."""
    groups = np.asarray(cv2.LUT(labels, _GROUP), np.uint8)
    if label_ids is not None:
        low = np.s_[min(max(int(horizon_v) - labels.shape[1] // 32, 0), len(labels) - 1) :]
        level = cv2.LUT(label_ids[low], _IS_LEVEL_VOID).view(np.bool_)
        groups[low] *= ~level | (groups[low] != classes.VOID)  # `GROUND` is 0.
    # The frame's unlabelled margin continues what lies inside it.
    for lines in (groups, groups[::-1], groups.T, groups.T[::-1]):
        margin = lines[: len(lines) // 50]
        np.copyto(margin, lines[len(margin)], where=margin == classes.VOID)
    # Void that reaches the frame's lower edge is the bonnet.
    bonnet = np.ones(groups.shape[1], np.bool_)
    for line in groups[: max(int(horizon_v), 0) : -1]:
        bonnet &= line == classes.VOID
        if not bonnet.any():
            break
        line[bonnet] = GROUND
    return groups


@kernel
def _with_instances(groups: U8, instances: U16) -> U16:
    regions = np.empty(groups.shape, np.uint16)
    for v in range(len(groups)):
        for u in range(groups.shape[1]):
            group, instance = groups[v, u], instances[v, u]
            is_user = (group >= classes.PERSON) & (group <= classes.BICYCLE) & (instance >= FIRST_INSTANCE)
            regions[v, u] = instance if is_user else np.uint16(group)
    return regions


def regions_of(groups: U8, instances: U16 | None) -> U16:
    """The groups, with a number of its own for each road user that has an instance."""
    return groups.astype(np.uint16) if instances is None else _with_instances(groups, instances)


def spread_within(regions: U16, values: F32, weights: F32, down: float, across: F32 | float) -> F32:
    """`spread`, which no border of a region lets through."""
    same_down, same_across = regions[1:] == regions[:-1], regions[:, 1:] == regions[:, :-1]
    return spread(values, weights, same_down * np.float32(down), same_across * np.asarray(across, np.float32))


@kernel
def _interpolate(nearness: F32, regions: U16, step: int, depth: F32) -> None:
    """Fill `depth` bilinearly in nearness, which has a row and a column beyond the last cell."""
    one, per_px = np.float32(1), np.float32(1 / step)
    between = np.empty(nearness.shape[1], np.float32)
    line = np.empty((between.size - 1) * step, np.float32)
    for v in range(len(depth)):
        upper, lower, low = nearness[v // step], nearness[v // step + 1], np.float32(v % step) * per_px
        for cell in range(between.size):
            between[cell] = upper[cell] + low * (lower[cell] - upper[cell])
        for offset in range(step):
            far = np.float32(offset) * per_px
            for cell in range(between.size - 1):
                line[np.uint64(cell * step + offset)] = between[cell] + far * (
                    between[cell + 1] - between[cell]
                )
        for u in range(depth.shape[1]):
            depth[v, u] = np.float32(FAR_M) if regions[v, u] == classes.SKY else one / line[u]


@kernel
def _keep_to_regions(nearness: F32, cells: U16, mixed: I64, regions: U16, step: int, depth: F32) -> None:
    """Between `mixed` cells, which lie in several regions, each pixel goes by those of its own."""
    one, slight, per_px = np.float32(1), np.float32(1e-5), np.float32(1 / step)
    for number in mixed:
        top, left = divmod(number, cells.shape[1] - 1)
        for v in range(top * step, min((top + 1) * step, depth.shape[0])):
            for u in range(left * step, min((left + 1) * step, depth.shape[1])):
                if regions[v, u] == classes.SKY:
                    continue
                low, far = np.float32(v - top * step) * per_px, np.float32(u - left * step) * per_px
                total = weights = np.float32(0)
                for corner in range(4):
                    cell = np.uint64(top + corner // 2), np.uint64(left + corner % 2)
                    share = (low if corner // 2 else one - low) * (far if corner % 2 else one - far)
                    weight = share + slight if cells[cell] == regions[v, u] else slight * slight
                    total, weights = total + weight * nearness[cell], weights + weight
                depth[v, u] = weights / total


def depth_at_full_size(nearness: F32, cells: U16, regions: U16, step: int) -> F32:
    """Each pixel's depth, from those of the four cells around it that are of its own region."""
    nearness, cells = np.pad(nearness, (0, 1), "edge"), np.pad(cells, (0, 1), "edge")
    own = cells[:-1, :-1]
    mixed = np.flatnonzero((own != cells[:-1, 1:]) | (own != cells[1:, :-1]) | (own != cells[1:, 1:]))
    depth = np.empty(regions.shape, np.float32)
    _interpolate(nearness, regions, step, depth)
    _keep_to_regions(nearness, cells, mixed, regions, step, depth)
    return depth
