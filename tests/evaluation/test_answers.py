"""The answers, against figures worked out from the pixels without any of our code."""

import re

import numpy as np
import pytest
from sklearn.metrics import jaccard_score

from corruptions.core.classes import CLASS_NAMES
from corruptions.core.errors import InputError
from corruptions.evaluation.counting.frames import predicted_frame
from corruptions.evaluation.options import Bootstrap, Options
from corruptions.evaluation.scorer import Scorer, SweepScorer
from corruptions.report.scores.summary import summary_text
from corruptions.report.scores.tables import as_markdown
from tests.evaluation.cases import PLAIN, Maps, draw, inserted, tables_of, words_of

QUICK = Options(bootstrap=Bootstrap(resamples=100))
SEVERITIES = (0, 1.5, 4)
# The share of pixels that each step of severity spoils.
HARM = {"puddles": 0.01, "fog": 0.1, "things": 0.04, "outofcontext": 0.02}
SUBSETS = {"puddles": "semantic", "fog": "semantic", "things": "both"}
PERSON = CLASS_NAMES.index("person")


def corrupted(subset, seed, severity):
    """Puddles hide all the road and hardly hurt. Fog hurts most, people above all, at the same confidence."""
    clean = draw(seed, error=0.05 + 0.04 * (seed % 6))
    luck = np.random.RandomState(seed + 99).rand(*clean.labels.shape) / (1 + (clean.labels == PERSON))
    invalid = clean.labels < 2 if subset == "puddles" else clean.invalid & (np.arange(32) < 10 + 2 * severity)
    prediction = np.where(luck < HARM[subset] * severity * (0.6 + 0.2 * (seed % 5)), 18, clean.prediction)
    confidence = np.where(clean.prediction == clean.labels, 0.9, 0.4) - clean.confidence / 655350
    return Maps(prediction, confidence, clean.labels, invalid & (severity > 0))


def swept(subsets=SUBSETS, scenes=8, options=QUICK, severities=SEVERITIES):
    scorer = SweepScorer(dict.fromkeys(severities, subsets), options)
    for subset in subsets:
        for seed in range(scenes):
            scorer.update({s: corrupted(subset, seed, s) for s in severities}, subset=subset, scene=seed)
    return scorer.compute()


def valid_at(subset, seed, severity, level):
    """(labels, prediction, confidence) at one severity, of the pixels that are valid at another `level`."""
    frame = corrupted(subset, seed, severity)
    kept = (frame.labels != 255) & ~corrupted(subset, seed, level).invalid
    return frame.labels[kept], frame.prediction[kept], frame.confidence[kept]


def pooled(subset, severity, level):
    return [
        np.concatenate(maps)
        for maps in zip(*(valid_at(subset, n, severity, level) for n in range(8)), strict=True)
    ]


@pytest.fixture(scope="module")
def sweep():
    return swept()


def test_costs_are_drops_on_the_same_pixels_and_classes(sweep):
    assert [row.subset for row in sweep.answers.corruptions] == ["fog", "things", "puddles"]
    for row in sweep.answers.corruptions:
        pairs = [[pooled(row.subset, severity, level) for severity in (0, level)] for level in SEVERITIES[1:]]
        classes, (labels, guess, _) = np.unique(pairs[0][0][0]), pooled(row.subset, 0, 0)
        iou = np.array(
            [[jaccard_score(*own[:2], labels=classes, average=None) for own in pair] for pair in pairs]
        )
        drops, clean = (
            iou[:, 0] - iou[:, 1],
            jaccard_score(labels, guess, labels=np.unique(labels), average="macro"),
        )
        assert (row.clean_miou.value, row.drop.value) == pytest.approx((clean, drops.mean()))
        assert [drop.value for drop in row.drops] == pytest.approx(drops.mean(axis=1))
        by_class = {CLASS_NAMES[c]: drop for c, drop in zip(classes, drops.mean(axis=0), strict=True)}
        assert {own.name: own.drop.value for own in row.classes} == pytest.approx(by_class)
        before, gap = np.mean(
            [[sure.mean() - (a == b).mean() for a, b, sure in pair] for pair in pairs], axis=0
        )
        assert row.overconfidence.value == pytest.approx(gap, abs=1e-4)
        assert row.overconfidence_growth.value == pytest.approx(gap - before, abs=1e-4)
        assert row.confidence == pytest.approx(np.mean([pair[1][2].mean() for pair in pairs]), abs=1e-4)


def test_the_words_name_the_worst_corruption_and_class(sweep):
    words, fog = words_of(sweep), sweep.answers.corruptions[0]
    assert words["What hurts most?"].startswith(f"fog costs most: {100 * fog.drop.value:.1f} [")
    assert "averaged over severities 1.5 and 4" in words["What hurts most?"]
    assert "too close" not in words["What hurts most?"]
    assert re.match(r"In fog, [^:]*: person \d", words["Which classes suffer?"])
    assert "is over-confident in fog" in words["Does it know when it is wrong?"]


def test_a_drops_interval_is_that_of_a_plain_paired_bootstrap():
    scenes = 40
    result = swept({"fog": "semantic"}, scenes, Options(bootstrap=Bootstrap(resamples=400)), (0, 4))
    counts = np.zeros((scenes, 2, 19, 19))
    for seed in range(scenes):
        for place, severity in enumerate((0, 4)):
            np.add.at(counts[seed, place], valid_at("fog", seed, severity, 4)[:2], 1)
    sums = counts[np.random.default_rng(0).integers(scenes, size=(1000, scenes))].sum(axis=1)
    hits, present = sums.diagonal(axis1=2, axis2=3), counts.any(axis=(0, 1, 3))
    miou = (hits[..., present] / (sums.sum(axis=2) + sums.sum(axis=3) - hits)[..., present]).mean(axis=2)
    low, high = result.answers.corruptions[0].drop.interval
    expected = np.diff(np.quantile(miou[:, 0] - miou[:, 1], [0.025, 0.975]))[0]
    assert 0.9 * expected < high - low < 1.25 * expected


def test_without_clean_predictions_subsets_meet_on_shared_classes():
    scorer, frames = (
        Scorer(SUBSETS, QUICK),
        {n: [corrupted(n, seed, 1) for seed in range(8)] for n in SUBSETS},
    )
    for name, own in frames.items():
        scorer.update(*zip(*own, strict=True), subset=name, scene=range(8))
    result, shared = scorer.compute(), [2, 8, 11, 13]
    assert min(SUBSETS, key=lambda name: result.metrics[f"{name}_miou_valid"]) == "puddles"  # BRAVO's view.
    assert result.answers.shared_classes == [CLASS_NAMES[c] for c in shared]
    for row in result.answers.corruptions:
        guess, _, labels, invalid = map(np.array, zip(*frames[row.subset], strict=True))
        valid = (labels != 255) & ~invalid
        expected = jaccard_score(labels[valid], guess[valid], labels=shared, average="macro")
        assert row.miou.value == pytest.approx(expected)
    said = words_of(result)["What hurts most?"]
    assert said.startswith("fog is hardest") and "no clean predictions" in said and "4 classes" in said
    table = tables_of(result)["iou"]
    road = next(row for row in table.rows if row[0] == "road")
    assert road[table.columns.index("puddles")].text == "no valid pixel"
    assert table.rows[0][0] == "person"


@pytest.mark.parametrize(
    ("confidence", "verdict"),
    [(0.95, "is over-confident"), (0.75, "is not clearly over- or under"), (0.5, "is under-confident")],
)
def test_confidence_is_set_beside_accuracy(confidence, verdict):
    scorer = Scorer(options=PLAIN)
    scorer.update(np.array([[0, 0, 0, 1]]), np.full((1, 4), confidence), np.zeros((1, 4), int))
    said = words_of(scorer.compute())["Does it know when it is wrong?"]
    assert verdict in said and f"{100 * confidence:.1f}% sure on average, and 75.0% right" in said


def test_the_found_share_is_what_a_threshold_on_the_pixels_gives():
    rng, scorer, normal, objects = np.random.default_rng(0), Scorer(options=QUICK), [], []
    owners, beside = np.zeros((24, 32), np.uint8), []
    owners[2:5, 2:5], owners[10:20, 10:20] = 1, 2
    for scene in range(10):
        levels = rng.integers(3000, 4000, owners.shape) - (owners > 0) * rng.integers(200, 700, 3)[owners]
        maps = owners * 0, levels.astype(np.uint16), owners * 0, owners
        frame = predicted_frame(*maps, objects=[inserted("vase"), inserted("sofa")], object_map=owners)
        scorer.add(frame, subset="synobjs", scene=str(scene))
        normal.append(levels[owners == 0])
        objects += [levels[owners == k] for k in (1, 2)]
        for rows in (np.s_[2:5], np.s_[10:20]):
            neighbours = np.sort(levels[rows][owners[rows] == 0])
            beside.append(neighbours[len(neighbours) // 20])
    threshold = max(t for t in range(2900, 3200) if (np.array(normal) <= t).mean() <= 0.05)
    expected = np.mean([(own <= threshold).mean() >= 0.5 for own in objects])
    result = scorer.compute()
    assert 0.2 < expected < 0.8 and result.extra_metrics["synobjs_objects_alarmed"] == pytest.approx(expected)
    found = np.mean(
        [(own <= min(threshold, near - 1)).mean() >= 0.5 for own, near in zip(objects, beside, strict=True)]
    )
    assert found > 0.2 and result.extra_metrics["synobjs_objects_found"] == pytest.approx(found)
    said = words_of(result)["Does it notice unknown objects?"]
    assert f"it finds {100 * found:.1f}%" in said and "20 objects (sofa, vase)" in said


@pytest.mark.parametrize("saturated", [False, True])
def test_saturation_is_called_out_where_it_spoils_a_figure(saturated):
    frame, scorer = draw(0), Scorer(options=PLAIN)
    levels = np.where(saturated & (frame.confidence > 30000), np.uint16(65535), frame.confidence)
    scorer.update(*frame._replace(confidence=levels), subset="synobjs")
    result = scorer.compute()
    said = words_of(result).get("Are the confidences usable?", "")
    assert (result.metrics["synobjs_fpr95_ood"] == 1) == saturated == ("OOD FPR95" in said)
    assert (f"{(levels == 65535)[frame.labels != 255].mean():.0%} of the pixels" in said) == saturated


def test_a_sweep_fits_a_terminal_and_keeps_rpc_to_what_is_better_higher(sweep):
    lines = summary_text(sweep, "net").splitlines()
    assert len(lines) <= 32 and max(map(len, lines)) <= 110
    assert lines[0].startswith("net: ") and "fog costs most" in " ".join(lines[:8])
    rows = tables_of(sweep)["severity"].rows
    assert {row[0] for row in rows if row[-1]} >= {"mIoU", "AUROC"}
    assert not {row[0] for row in rows if row[-1]} & {"ECE", "FPR95"}


def test_tables_name_their_model_and_pixels(sweep):
    for table in tables_of(sweep, "net").values():
        assert "Model: net." in as_markdown(table)
        assert "Pixels: " in as_markdown(table) or table.name in ("subsets", "levels")


def test_a_sweep_without_clean_frames_says_which_levels_it_speaks_of():
    said = words_of(swept(scenes=2, options=PLAIN, severities=(1, 4)))["What hurts most?"]
    assert "over severities 1 and 4" in said and "no clean predictions" in said


def test_a_sweep_refuses_what_is_not_a_frame_at_each_level():
    scorer, frame = SweepScorer([0, 3], PLAIN), draw(0)
    for levels, message in [
        (frame, "Map each severity"),
        ({0: frame, 3: frame.prediction}, "Map each severity"),
        ({0: frame, 2: frame}, r"give \[0.0, 3.0\]"),
        ({0: frame, 3: [[values] * 2 for values in frame]}, "same number of frames"),
    ]:
        with pytest.raises(InputError, match=message):
            scorer.update(levels)
    scorer.update({0: frame[:3], 3: frame})
    assert scorer.compute().answers.corruptions[0].drop.value == 0
