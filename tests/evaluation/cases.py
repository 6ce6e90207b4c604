"""Small frames with predictions, their files, and their figures by scikit-learn."""

from collections import namedtuple

import numpy as np
import pytest
from PIL import Image
from sklearn import metrics as sk

from corruptions.core.arrays import pixel_digest
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.results.layouts import result_of
from corruptions.evaluation.stored.files import read_runs
from corruptions.formats.bravo import OFFICIAL_SUBSETS
from corruptions.formats.manifest import Manifest, Owner, Row, SubsetEntry
from corruptions.report.scores.contents import result_tables
from corruptions.report.scores.summary import answers_in_words
from corruptions.report.scores.view import View
from corruptions.scene.scene import InsertedObject

Maps = namedtuple("Maps", "prediction confidence labels invalid")  # In the order of `Scorer.update`.
PLAIN = Options(bootstrap=None)
RAIN = "bravo_synrain/town/town_000000_00000"
KEYS = (f"{RAIN}0", f"{RAIN}1", "bravo_synobjs/polar bear/0", "bravo_synobjs/vase/0")


def draw(seed, shape=(24, 32), error=0.25):
    """Blocks of six classes and void, a masked patch, and less confidence where it is due."""
    rng = np.random.RandomState(seed)
    blocks = rng.choice([0, 0, 1, 2, 8, 11, 13, 255], (shape[0] // 4, shape[1] // 4))
    labels = np.kron(blocks, np.ones((4, 4))).astype(np.uint8)
    invalid = np.zeros(shape, bool)
    invalid[4:12, 8 : 16 + seed % 5] = True
    wrong = (rng.rand(*shape) < error) | (labels == 255)
    prediction = np.where(wrong, rng.choice([0, 1, 2, 8, 11, 13, 18], shape), labels).astype(np.uint8)
    confidence = rng.beta(np.where(wrong | invalid, 2, 5), 2)
    return Maps(prediction, np.rint(confidence * 65535).astype(np.uint16), labels, invalid)


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values.astype(np.uint8) if values.dtype == bool else values).save(path, "PNG")
    return path


def subset_of(key):
    return next(subset for subset in OFFICIAL_SUBSETS.values() if key.startswith(subset.prefix))


class Case:
    """A truth and a submission on disk. `frames` maps keys to `Maps`."""

    def __init__(self, root, frames=None, level=""):
        self.root, self.dataset, self.submission = root, root / "dataset" / level, root / "model" / level
        self.truth = self.dataset / "truth"
        self.frames = frames or {key: draw(seed) for seed, key in enumerate(KEYS)}
        for key, maps in self.frames.items():
            for role, values in zip(("prediction", "confidence", "labels", "mask"), maps, strict=True):
                save(self.path(role, key), values)

    def path(self, role, key=KEYS[0]):
        tree = self.truth if role in ("labels", "mask") else self.submission
        return tree / (key + getattr(subset_of(key).naming, role))

    def add_manifest(
        self, dataset_id="first", *, severity=3, effects=(), planned=None, objects=None, scenes=None
    ):
        """Make it a dataset. `objects` maps keys to (the frame's objects, its layer map)."""
        rows = []
        for key in self.frames:
            subset = subset_of(key)
            stem, (own, layers) = key.removeprefix(subset.prefix), (objects or {}).get(key, ((), None))
            if layers is not None:
                save(self.dataset / "layers" / f"{key}_layers.png", layers)
            maps = {"labels": self.frames[key].labels, "mask": self.frames[key].invalid, "layers": layers}
            maps["image"] = np.zeros((*maps["labels"].shape, 3))  # For a test that saves one.
            owners = [] if layers is None else [Owner(effect="objects", object=k) for k in range(len(own))]
            owners += [Owner(effect="rain")] * (layers is not None and int(layers.max()) > len(own))
            rows.append(
                Row(
                    subset=subset.name,
                    stem=stem,
                    scene=(scenes or {}).get(key, stem),
                    inputs={},
                    steps=(),
                    assets=(),
                    invalid_share=0.1,
                    objects=own,
                    owners=owners,
                    digests={
                        role: pixel_digest(a.astype(np.uint8)) for role, a in maps.items() if a is not None
                    },
                )
            )
        subsets = {
            name: SubsetEntry(
                effects=effects,
                naming="object" if name == "synobjs" else "scene",
                scoring=OFFICIAL_SUBSETS[name].scoring,
                planned_frames=planned or sum(row.subset == name for row in rows),
            )
            for name in {row.subset for row in rows}
        }
        header = {"release": "0", "seed": 0, "effect_versions": {}, "recipe": {}}
        manifest = Manifest(**header, dataset_id=dataset_id, severity=severity, subsets=subsets, frames=rows)
        (self.dataset / "manifest.json").write_text(manifest.model_dump_json())
        return self


def inserted(class_name, origin="prop", train_id=None, distance_m=1):
    unused = {"visible_px": 1, "height_m": 1, "distance_m": distance_m, "height_px": 1, "foot_uv": (0, 0)}
    return InsertedObject(
        class_name=class_name, origin=origin, train_id=train_id, box_xywh=(0, 0, 1, 1), **unused
    )


def curve_figures(positive, score):
    """(AUROC, AUPRC, FPR95), or None for each unless both kinds occur."""
    if positive.all() or not positive.any():
        return None, None, None
    fpr, tpr, _ = sk.roc_curve(positive, score, drop_intermediate=False)
    return sk.auc(fpr, tpr), sk.average_precision_score(positive, score), fpr[np.argmax(tpr >= 0.95)]


def reference(frames):
    """BRAVO's scalars for these pooled frames, from the pixels and without any of our code."""
    prediction, level, labels, invalid = (
        np.concatenate([np.ravel(m) for m in maps]) for maps in zip(*frames, strict=True)
    )
    level, valid = level.astype(int), (labels != 255) & ~invalid
    found = dict(
        zip(
            ("auroc_ood", "auprc_ood", "fpr95_ood"),
            curve_figures(invalid[labels != 255], -level[labels != 255]),
            strict=True,
        )
    )
    prediction, level, labels = prediction[valid], level[valid], labels[valid]
    right = prediction == labels
    found |= dict(
        zip(("auroc_valid", "auprc_success_valid", "fpr95_valid"), curve_figures(right, level), strict=True)
    )
    found["auprc_error_valid"] = curve_figures(~right, -level)[1]
    if not valid.any():
        return found | {"miou_valid": None, "ece_valid": None}
    classes = [c for c in range(19) if c in labels or c in prediction]
    bins = np.digitize(level, [round(65536 * b / 15) for b in range(1, 15)])
    gaps = [abs(((level + 0.5) / 65536 - right)[bins == b].sum()) for b in range(15)]
    miou = sk.jaccard_score(labels, prediction, labels=classes, average="macro")
    return found | {"miou_valid": miou, "ece_valid": sum(gaps) / len(level)}


def assert_figures(metrics, subset, frames):
    """Every figure that `subset` has equals scikit-learn's."""
    expected = {f"{subset}_{name}": value for name, value in reference(frames).items()}
    found = {key: value for key, value in metrics.items() if key in expected}
    assert len(found) >= 3
    assert found == pytest.approx({key: expected[key] for key in found}, abs=1e-9)


def tables_of(result, name=""):
    return result_tables(View.of(result, name))


def words_of(result):
    return answers_in_words(View.of(result))


def write_sweep(root, maps_at, severities=(0, 2, 5)):
    """`dataset/` and `model/`, each with a folder for every level. Returns the levels' cases."""
    return {
        s: Case(root, {key: maps_at(seed, s) for seed, key in enumerate(KEYS)}, f"severity-{s}").add_manifest(
            f"level-{s}", severity=s
        )
        for s in severities
    }


def read_results(path, bootstrap=DEFAULT_OPTIONS.bootstrap):
    """Each model's result, from the tallies that `benchmark --out` kept."""
    return {name: result_of(run.scores(bootstrap)) for name, run in read_runs(path).items()}
