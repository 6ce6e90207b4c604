"""From the class scores of one model or several to a class and a confidence at every pixel.

A frame's 19 planes take 160 MB at full size, so on the CPU they exist one row at a time.
"""

import math
import sys
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F32, I64, U8, U16
from corruptions.core.classes import CLASS_COUNT
from corruptions.core.jit import helper, kernel
from corruptions.models.scores import (
    LOGIT_SCALE,
    MASK_KNEE,
    Confidence,
    Prediction,
    ScoreKind,
    Scores,
    resized_classes,
    resized_scores,
)

_KINDS, _CONFIDENCES = get_args(ScoreKind), get_args(Confidence)
_LOGITS, _MASKS = _KINDS.index("logits"), _KINDS.index("masks")
_PROBABILITY, _ENTROPY, _MAX_LOGIT = map(_CONFIDENCES.index, ("probability", "entropy", "max-logit"))
_f = np.float32


@helper
def _exp(x: Any) -> Any:
    """e to the x, for x <= 0, to within 0.000003. Unlike the library's, it runs on many pixels at once."""
    t = max(x, _f(-48)) * _f(1 / 32)  # Down to here the series keeps the order.
    power = _f(1) + t * (_f(1) + t * (_f(1 / 2) + t * (_f(1 / 6) + t * _f(1 / 24))))
    for _ in range(5):
        power *= power
    return power


@helper
def _source_position(index: int, source: int, target: int) -> float:
    return min(max((index + 0.5) * source / target - 0.5, 0.0), source - 1.0)


@helper
def _stretch(line: F32, left: NDArray[np.uint32], right: NDArray[np.uint32], across: F32, out: F32) -> None:
    if len(line) == len(out):
        for x in range(len(out)):
            out[x] = line[x]
    else:
        for x in range(len(out)):
            out[x] = line[left[x]] + (line[right[x]] - line[left[x]]) * across[x]


@helper
def _add_probabilities(own: F32, kind: int, share: float, total: F32, mean_top: F32) -> None:
    """Add a `share` of one member's probabilities and top scores, for one row. `own` is used up."""
    planes, columns = own.shape
    top, weight = np.empty(columns, np.float32), np.empty(columns, np.float32)
    top.fill(-np.inf)
    weight.fill(0 if kind == _LOGITS else 1)
    for c in range(planes):
        for x in range(columns):
            top[x] = max(top[x], own[c, x])
        if c == CLASS_COUNT - 1:  # Before any void plane.
            for x in range(columns):
                mean_top[x] += top[x] * _f(share)
    for c in range(planes):
        plane = own[c]
        if kind == _LOGITS:
            for x in range(columns):
                plane[x] = _exp(plane[x] - top[x])
                weight[x] += plane[x]
        elif kind == _MASKS:
            for x in range(columns):
                excess, room = max(plane[x] - _f(MASK_KNEE), _f(0)), _f(1 - MASK_KNEE)
                plane[x] = min(plane[x], _f(MASK_KNEE)) + room * excess / (room + excess)
    for x in range(columns):
        weight[x] = _f(share) / weight[x]
    for c in range(CLASS_COUNT):
        for x in range(columns):
            total[c, x] += own[c, x] * weight[x]


@helper
def _choose(total: F32, mean_top: F32, measure: int, classes: U8, levels: U16) -> None:
    """One row's first best classes and their confidences."""
    columns = len(classes)
    top, best = np.empty(columns, np.float32), np.empty(columns, np.int32)
    top.fill(-np.inf)
    for c in range(CLASS_COUNT):
        for x in range(columns):
            best[x] = c if total[c, x] > top[x] else best[x]
            top[x] = max(top[x], total[c, x])
    if measure == _MAX_LOGIT:
        for x in range(columns):
            top[x] = _f(0.5) + _f(0.5) * mean_top[x] / (abs(mean_top[x]) + _f(LOGIT_SCALE))
    elif measure == _ENTROPY:
        for x in range(columns):
            mass = weighted_logs = _f(0)
            for c in range(CLASS_COUNT):
                share = max(total[c, x], _f(1e-20))
                mass += share
                weighted_logs += share * np.log(share)
            top[x] = _f(1) + (weighted_logs / mass - np.log(mass)) / _f(math.log(CLASS_COUNT))
    for x in range(columns):
        classes[x] = best[x]
        levels[x] = np.int32(min(max(top[x] * _f(65536), _f(0)), _f(65535)))


@helper
def _choose_alone(upper: F32, lower: F32, planes: int, down: Any, classes: U8, levels: U16) -> None:
    """The usual case, one model's logits to their top probability, in two passes in place of six."""
    columns = len(classes)
    top, best = np.empty(columns, np.float32), np.empty(columns, np.int32)
    weight = np.empty(columns, np.float32)
    top.fill(-np.inf)
    weight.fill(0)
    for c in range(CLASS_COUNT):
        for x in range(columns):
            value = upper[c, x] + (lower[c, x] - upper[c, x]) * down
            best[x] = c if value > top[x] else best[x]
            top[x] = max(top[x], value)
    for c in range(planes):  # Where void is far above the top class, any large weight gives level 0.
        for x in range(columns):
            weight[x] += _exp(upper[c, x] + (lower[c, x] - upper[c, x]) * down - top[x])
    for x in range(columns):
        classes[x] = best[x]
        levels[x] = np.int32(min(_f(65536) / weight[x], _f(65535)))


@kernel
def _decide(flat: F32, members: I64, measure: int, classes: U8, levels: U16) -> None:
    """`flat` has each member's planes in turn, and `members` a row of (planes, rows, columns, kind) each."""
    (rows, columns), count = classes.shape, len(members)
    left, right = np.empty((count, columns), np.uint32), np.empty((count, columns), np.uint32)
    across = np.empty((count, columns), np.float32)
    for m in range(count):
        for x in range(columns):
            position = _source_position(x, members[m, 2], columns)
            left[m, x], right[m, x] = int(position), min(int(position) + 1, members[m, 2] - 1)
            across[m, x] = position - int(position)
    # Two neighbouring rows of each member at the frame's width, each in the slot of its number's parity.
    wide, held = np.empty((count, 2, CLASS_COUNT + 1, columns), np.float32), np.empty((count, 2), np.int64)
    own, total = (
        np.empty((CLASS_COUNT + 1, columns), np.float32),
        np.empty((CLASS_COUNT, columns), np.float32),
    )
    mean_top = np.empty(columns, np.float32)
    held.fill(-1)
    alone = count == 1 and members[0, 3] == _LOGITS and measure == _PROBABILITY
    for y in range(rows):
        start = 0
        for m in range(count):
            planes, height, width, kind = members[m, 0], members[m, 1], members[m, 2], members[m, 3]
            position = _source_position(y, height, rows)
            above, below = int(position), min(int(position) + 1, height - 1)
            for row in (above, below):
                if held[m, row % 2] != row:
                    held[m, row % 2] = row
                    for c in range(planes):
                        first = start + (c * height + row) * width
                        _stretch(
                            flat[first : first + width], left[m], right[m], across[m], wide[m, row % 2, c]
                        )
            down = _f(position - above)
            if alone:
                _choose_alone(wide[0, above % 2], wide[0, below % 2], planes, down, classes[y], levels[y])
                continue
            if m == 0:
                total.fill(0)
                mean_top.fill(0)
            for c in range(planes):
                upper, lower, plane = wide[m, above % 2, c], wide[m, below % 2, c], own[c]
                for x in range(columns):
                    plane[x] = upper[x] + (lower[x] - upper[x]) * down
            _add_probabilities(own[:planes], kind, 1 / count, total, mean_top)
            start += planes * height * width
        if not alone:
            _choose(total, mean_top, measure, classes[y], levels[y])


def _decide_on_device(members: Sequence[Scores], shape: tuple[int, int], measure: Confidence) -> Prediction:
    """The same formulas in PyTorch, so that three bytes a pixel leave the accelerator instead of 76."""
    torch = sys.modules["torch"]
    device = next(member.values.device for member in members if member.on_device)
    total: Any = 0
    tops: Any = 0
    for member in members:
        values = resized_scores(torch.as_tensor(member.values, device=device), shape)
        if measure == "max-logit":
            tops += values[:CLASS_COUNT].amax(0) / len(members)
        if member.kind == "logits":
            values = values.softmax(0)
        elif member.kind == "masks":
            excess, room = (values - MASK_KNEE).clamp(min=0), 1 - MASK_KNEE
            values = values.clamp(max=MASK_KNEE) + room * excess / (room + excess)
        total += values[:CLASS_COUNT] / len(members)
    sureness, classes = total.max(0)
    if measure == "max-logit":
        sureness = 0.5 + 0.5 * tops / (tops.abs() + LOGIT_SCALE)
    elif measure == "entropy":
        shares = total.clamp(min=1e-20)
        shares /= shares.sum(0)
        sureness = 1 + (shares * shares.log()).sum(0) / math.log(CLASS_COUNT)
    # Few devices have uint16. The cast to int16 wraps round, and so keeps the bits.
    levels = (sureness * 65536).clamp(0, 65535).to(torch.int32).to(torch.int16)
    return Prediction(classes.to(torch.uint8).cpu().numpy(), levels.cpu().numpy().view(np.uint16))


def decide(members: Sequence[Scores], shape: tuple[int, int], confidence: Confidence) -> Prediction:
    """Enlarge each member's scores to (rows, columns), average their probabilities, and pick the best.

    No confidence depends on another pixel's, so all images share one scale.
    """
    if members[0].kind == "classes":
        return Prediction(resized_classes(members[0].values[0], shape), None)
    if any(member.on_device for member in members):
        return _decide_on_device(members, shape, confidence)
    parts = [member.values.ravel() for member in members]
    flat = (parts[0] if len(parts) == 1 else np.concatenate(parts)).view()
    flat.flags.writeable = False  # So that the kernel has one signature.
    table = np.array([(*member.values.shape, _KINDS.index(member.kind)) for member in members], np.int64)
    classes, levels = np.empty(shape, np.uint8), np.empty(shape, np.uint16)
    _decide(flat, table, _CONFIDENCES.index(confidence), classes, levels)
    return Prediction(classes, levels)
