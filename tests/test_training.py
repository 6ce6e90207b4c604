import contextlib
import copy
import importlib.util
import multiprocessing
import pickle
import random
import sys
from collections import OrderedDict, namedtuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from corruptions import InputError, RandomCorruption, load_recipe
from tests.streets import street

SCENE = street(0, (64, 128))


def always(effects="rain", **options):
    return RandomCorruption(effects, **{"severity": (3, 5), "p": 1, "seed": 1} | options)


def images(transform, count=4):
    return [transform(SCENE.image).tobytes() for _ in range(count)]


def test_calls_differ_and_repeat_under_a_seed():
    first = images(always())
    assert len(set(first)) == 4
    assert images(always()) == first
    assert not set(images(always(seed=2))) & set(first)


def draws(transform, image=SCENE.image, count=3):
    return [transform(image=image)["applied"]["severity"] for _ in range(count)]


def test_copies_differ_and_repeat_and_leave_the_original_its_draws():
    def run():
        original = always()
        first = pickle.loads(pickle.dumps(original))
        copies = [first, pickle.loads(pickle.dumps(original)), copy.deepcopy(original), copy.deepcopy(first)]
        return [severity for transform in (original, *copies) for severity in draws(transform)]

    severities = run()
    assert len(set(severities)) == 15 and run() == severities and severities[:3] == draws(always())


def test_one_pickle_draws_differently_for_other_pictures():
    sent = pickle.dumps(always())
    assert not set(draws(pickle.loads(sent))) & set(draws(pickle.loads(sent), 255 - SCENE.image))


@pytest.mark.parametrize("variable", ["RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK"])
@pytest.mark.parametrize("seed", [None, 0])
def test_ranks_differ_and_repeat(monkeypatch, variable, seed):
    def run(rank):
        monkeypatch.setenv(variable, str(rank))
        random.seed(0)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(0)
        return draws(always(seed=seed), count=2)

    assert run(1) == run(1) and not set(run(0)) & set(run(1))


def test_without_a_seed_the_global_one_counts():
    runs = []
    for seed in (5, 5, 6):
        random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)
        runs.append(images(always(seed=None), 2))
    assert runs[0] == runs[1] != runs[2] and len(set(runs[0])) == 2


def test_the_chance_is_kept():
    transform = always(p=0.3)
    assert sum(transform(SCENE.image) is not SCENE.image for _ in range(100)) == pytest.approx(30, abs=12)


def test_labels_under_the_mask_are_ignored_unless_told_otherwise():
    labels = SCENE.labels.astype(np.int64)
    paved = labels <= 1
    for invalid_label, under in [(255, 255), (-100, -100), (None, labels)]:
        _, result = always("ground", invalid_label=invalid_label, ground_labels="invalid")(
            SCENE.image, labels
        )
        assert result.dtype == np.int64
        assert np.mean(result[paved] == np.broadcast_to(under, labels.shape)[paved]) > 0.95
        assert np.mean(result[~paved] == labels[~paved]) > 0.8
    assert_array_equal(labels, SCENE.labels)
    with pytest.raises(InputError, match="uint8 labels cannot hold"):
        always(invalid_label=-100)(SCENE.image, SCENE.labels)


def test_new_ground_keeps_its_labels_but_what_stands_on_it_does_not():
    sample = always("ground")(image=SCENE.image, mask=SCENE.labels)
    assert sample["invalid"][SCENE.labels == 0].mean() > 0.95
    assert_array_equal(sample["mask"], SCENE.labels)
    scene, recipe = street(0), load_recipe("synobjs", ["subsets.synobjs.effects=[objects, ground]"])
    sample = always("synobjs", recipe=recipe)(image=scene.image, mask=scene.labels)
    voided = (sample["mask"] == 255) & (scene.labels != 255)
    assert voided.any() and sample["invalid"][voided].all()
    assert np.mean(sample["mask"][scene.labels == 0] == 0) > 0.8


def test_keywords_give_a_dict_with_the_mask_and_what_was_applied():
    image, labels = always()(SCENE.image, SCENE.labels)
    sample = always()(image=SCENE.image, mask=SCENE.labels, city="ulm")
    assert sample.keys() == {"image", "mask", "invalid", "applied", "city"}
    assert_array_equal(sample["image"], image)
    assert_array_equal(sample["mask"], labels)
    assert_array_equal(labels, np.where(sample["invalid"], 255, SCENE.labels))
    assert sample["invalid"].dtype == bool and sample["invalid"].any()
    assert sample["applied"]["effect"] == "rain" and 3 <= sample["applied"]["severity"] <= 5
    spared = always(p=0)(image=SCENE.image.transpose(2, 0, 1))
    assert spared["applied"] == {"effect": "", "severity": 0}
    assert_array_equal(spared["invalid"], np.zeros(SCENE.shape, bool))


def test_a_second_transform_adds_to_the_mask_of_the_first():
    first = always()(image=SCENE.image, mask=SCENE.labels)
    assert always("ground", p=0)(**first)["applied"] == first["applied"]
    second = always("ground")(**first)
    assert second["invalid"][first["invalid"]].all() and second["invalid"].sum() > first["invalid"].sum()


Pair = namedtuple("Pair", "picture truth")


@pytest.mark.parametrize(
    "form",
    [
        lambda image, labels: [image, labels],
        Pair,
        lambda image, labels: (image, labels, "ulm"),
        lambda image, labels: {"depth": SCENE.labels * 0.5, "label": labels, "img": image},
        lambda image, labels: (image, OrderedDict(boxes=np.zeros((2, 4)), mask=labels, labels=np.arange(2))),
        lambda image, labels: {"inputs": [image], "targets": {"segmentation": labels}},
    ],
)
def test_a_sample_keeps_its_form_and_is_not_written_to(form):
    given = form(SCENE.image, SCENE.labels)
    result = always()(given)
    assert type(result) is type(given)
    np.testing.assert_equal(result, form(*always()(SCENE.image, SCENE.labels)))
    np.testing.assert_equal(given, form(SCENE.image, SCENE.labels))


def test_labels_may_still_be_named():
    pair = always()(SCENE.image, SCENE.labels)
    np.testing.assert_equal(always()(SCENE.image, labels=SCENE.labels), pair)
    np.testing.assert_equal(always()(image=SCENE.image, labels=SCENE.labels), pair)
    np.testing.assert_equal(always()(SCENE.image, None), always()(SCENE.image))


@pytest.mark.parametrize(
    ("sample", "message"),
    [({"left": SCENE.image, "right": SCENE.image}, r"\['left'\] and \['right'\]"), ({"id": 3}, "no image")],
)
def test_a_sample_whose_image_is_in_doubt_is_refused(sample, message):
    with pytest.raises(InputError, match=message):
        always()(sample)


def test_arrays_and_pil_images_come_back_in_their_own_form():
    image, labels = always()(SCENE.image, SCENE.labels)
    assert image.flags.writeable and labels.flags.writeable and (labels != SCENE.labels).any()
    painted = Image.fromarray(SCENE.labels)
    painted.putpalette(list(range(256)) * 3)
    picture, relabelled = always()((Image.fromarray(SCENE.image), painted))
    assert (picture.mode, relabelled.mode, relabelled.getpalette()) == ("RGB", "P", painted.getpalette())
    assert_array_equal(picture, image)
    assert_array_equal(relabelled, labels)
    planes, _ = always()(SCENE.image.transpose(2, 0, 1) / np.float32(255), SCENE.labels)
    assert planes.dtype == np.float32
    assert_array_equal(planes, image.transpose(2, 0, 1) / np.float32(255))


def test_a_crop_with_no_place_for_an_effect_gets_another_or_none():
    image, labels = SCENE.image[:20, 30:90], SCENE.labels[:20, 30:90]
    assert always(["objects", "ground"])(image, labels)[0] is image
    transform = always(["objects", "rain"])
    assert all((transform(image, labels)[0] != image).any() for _ in range(4))


def test_no_crop_raises():
    scene, rng = street(1), np.random.RandomState(0)
    transform = always(["rain", "flare", "objects", "ground", "fog"], severity=(0, 5))
    for _ in range(30):
        top, left, rows, columns = rng.randint([0, 0, 1, 1], [120, 240, 128, 256])
        window = slice(top, top + rows), slice(left, left + columns)
        image, labels = transform(scene.image[window], scene.labels[window])
        assert image.shape[:2] == labels.shape == scene.labels[window].shape


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effects": "rian"}, "did you mean 'rain'"),
        ({"effects": []}, "at least one effect"),
        ({"severity": (4, 2)}, "lowest, highest"),
        ({"severity": (1, 9)}, "from 0 to 5"),
        ({"ground_labels": "void"}, "'keep' or 'invalid'"),
        ({"p": 50}, "from 0 to 1"),
        ({"effects": "ground", "p": 0}, "give labels"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        always(**options)(SCENE.image)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float16", "bfloat16"])
def test_tensors_come_back_as_tensors(dtype):
    import torch

    image = torch.tensor(SCENE.image).permute(2, 0, 1)
    image = image if dtype == "uint8" else (image / 255).to(getattr(torch, dtype)).requires_grad_()
    result, labels = always(seed=torch.initial_seed())(image, torch.tensor(SCENE.labels).long()[None])
    expected = always(seed=torch.initial_seed())(SCENE.image, SCENE.labels)
    assert (result.dtype, result.shape, labels.dtype) == (image.dtype, image.shape, torch.int64)
    levels = result.float().permute(1, 2, 0).numpy() * (1 if dtype == "uint8" else 255)
    assert np.abs(levels - expected[0]).mean() < (0.6 if dtype == "bfloat16" else 0.1)
    assert_array_equal(labels[0], expected[1])


def import_torchvision():
    """Beside a CPU-only PyTorch its compiled operators do not load. Transforms need only their names."""
    import torch

    if not importlib.util.find_spec("torchvision"):
        pytest.skip("torchvision is not installed")
    if torch.version.cuda is None:
        for name in ("nms", "qnms"):
            with contextlib.suppress(RuntimeError):
                torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")
    import torchvision.transforms.v2

    return torchvision


@pytest.mark.slow
def test_it_works_inside_torchvisions_compose():
    import torch

    torchvision = import_torchvision()
    v2, tv_tensors = torchvision.transforms.v2, torchvision.tv_tensors
    steps = [v2.ToImage(), always(), v2.CenterCrop(48), v2.ToDtype(torch.float32, scale=True)]
    image, labels = v2.Compose(steps)(Image.fromarray(SCENE.image), tv_tensors.Mask(SCENE.labels.copy()))
    expected = [array[8:56, 40:88] for array in always()(SCENE.image, SCENE.labels)]
    assert isinstance(image, tv_tensors.Image) and isinstance(labels, tv_tensors.Mask)
    assert_array_equal((image * 255).round().permute(1, 2, 0), expected[0])
    assert_array_equal(labels, expected[1])


@pytest.mark.slow
def test_torchvisions_nested_samples_bring_the_mask_along():
    import torch

    torchvision = import_torchvision()
    v2, tv_tensors = torchvision.transforms.v2, torchvision.tv_tensors
    truth = {
        "classes": tv_tensors.Mask(SCENE.labels.copy()),
        "masks": tv_tensors.Mask(torch.ones(1, *SCENE.shape, dtype=torch.uint8)),
        "boxes": tv_tensors.BoundingBoxes([[0, 0, 9, 9]], format="XYXY", canvas_size=SCENE.shape),
    }
    given = {"frame": v2.ToImage()(SCENE.image.copy()), "truth": truth, "invalid": None, "applied": None}
    steps = v2.Compose([always(), v2.RandomHorizontalFlip(1), v2.Resize((128, 256))])
    sample, expected = steps(given), always()(image=SCENE.image, mask=SCENE.labels)
    assert_array_equal(sample["truth"]["classes"][::2, ::2], expected["mask"][:, ::-1])
    assert_array_equal(sample["invalid"][::2, ::2], expected["invalid"][:, ::-1])
    assert sample["applied"] == expected["applied"] and (sample["truth"]["masks"] == 1).all()
    with pytest.raises(InputError, match="under the key 'mask'"):
        always()(given["frame"], truth["classes"], truth["classes"])


@pytest.mark.slow
def test_it_works_inside_albumentations_compose(monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")  # Else importing it uses the network.
    albumentations = pytest.importorskip("albumentations")
    given = {"image": SCENE.image, "mask": SCENE.labels}
    expected = always()(**given)
    for first in (always(), albumentations.OneOf([always(p=0.01)], p=1)):
        steps = [first, albumentations.CenterCrop(48, 48), albumentations.Resize(96, 96, interpolation=0)]
        sample = albumentations.Compose(steps, additional_targets={"invalid": "mask"}, strict=True)(**given)
        for key in ("image", "mask", "invalid"):
            assert_array_equal(sample[key][::2, ::2], expected[key][8:56, 40:88])
        assert sample["applied"] == expected["applied"]
    assert "RandomCorruption(['rain']" in repr(albumentations.Compose([always()]))
    assert_array_equal(albumentations.Compose([always()])(image=SCENE.image)["image"], always()(SCENE.image))


def test_labels_are_found_under_other_libraries_keys_and_never_passed_over():
    expected = always()(SCENE.image, SCENE.labels)[1]
    for key in ("gt_semantic_seg", "sem_seg"):
        assert_array_equal(always()({"image": SCENE.image, key: SCENE.labels})[key], expected)
    for labels in (SCENE.labels, SCENE.labels.astype(np.int32)[None], Image.fromarray(SCENE.labels)):
        with pytest.raises(InputError, match=r"unless they are at \['seg'\]"):
            always()(image=SCENE.image, seg=labels)


def test_two_transforms_with_one_seed_do_not_fire_in_step():
    transforms = always("rain", p=0.5), always("flare", p=0.5)
    fired = {
        tuple(bool(own(image=SCENE.image)["applied"]["effect"]) for own in transforms) for _ in range(24)
    }
    assert len(fired) == 4


@pytest.mark.slow
def test_a_pools_tasks_differ_and_repeat_with_any_number_of_processes():
    def run(processes):
        with multiprocessing.get_context("fork").Pool(processes) as pool:
            return [frame.tobytes() for frame in pool.map(always(), [SCENE.image] * 6, chunksize=1)]

    always()(SCENE.image)  # So that the processes inherit the kernels.
    frames = run(2)
    assert len(set(frames)) == 6 and run(1) == frames


@pytest.mark.slow
def test_a_spawned_worker_knows_the_rank_of_its_process_group(monkeypatch):
    import torch

    def sent_by(rank):
        with monkeypatch.context() as patch:
            patch.setattr(torch.distributed, "is_initialized", lambda: True)
            patch.setattr(torch.distributed, "get_rank", lambda: rank)
            patch.setattr("corruptions.training.draws.get_spawning_popen", lambda: True)
            return copy.copy(always()._draws)

    first = [sent_by(rank).next(SCENE.image).random() for rank in (0, 1, 1)]
    assert first[0] != first[1] == first[2]


class OneStreet:
    def __init__(self, transform):
        self.transform = transform

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.transform(SCENE.image.copy(), SCENE.labels.copy())


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "start"), [(None, "fork"), (3, "fork"), (3, "spawn")])
def test_workers_and_epochs_differ_and_runs_repeat(seed, start):
    import torch

    def run(start, epochs):
        if seed is None:
            torch.manual_seed(0)
        loader = torch.utils.data.DataLoader(
            OneStreet(always(seed=seed)), num_workers=2, multiprocessing_context=start
        )
        return [image.numpy().tobytes() for _ in range(epochs) for image, _ in loader]

    frames = run(start, 2)
    assert len(set(frames)) == 8 and run("fork", 2) == frames
