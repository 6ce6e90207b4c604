"""The real transformers code paths, on tiny randomly initialised networks."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from corruptions.core.classes import CLASS_NAMES
from corruptions.core.errors import InputError
from corruptions.models.baseline import fit_baseline
from corruptions.models.decide import decide
from corruptions.models.networks import Network
from corruptions.models.options import Inference, Runtime
from corruptions.models.predictor import load_predictor
from corruptions.models.scores import Scores
from corruptions.models.windows import slide
from tests.streets import colour_model, street, write_source

pytestmark = pytest.mark.slow

IMAGE = street(0, (64, 128)).image
MEAN, DEVIATION = (0.3, 0.5, 0.4), (0.2, 0.3, 0.25)


def build(kind, names=CLASS_NAMES, seed=0):
    torch, hf = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(seed)
    shared = {"id2label": dict(enumerate(names)), "initializer_range": 0.3}
    stages = {"depths": [1] * 4, "out_features": [f"stage{n}" for n in (1, 2, 3, 4)]}
    if kind == "segformer":
        sizes = {"hidden_sizes": [8] * 4, "depths": [1] * 4, "num_attention_heads": [1] * 4}
        model = hf.SegformerForSemanticSegmentation(
            hf.SegformerConfig(decoder_hidden_size=16, **sizes, **shared)
        )
    elif kind == "upernet":
        backbone = hf.ConvNextConfig(hidden_sizes=[8] * 4, **stages)
        config = hf.UperNetConfig(backbone_config=backbone, hidden_size=8, auxiliary_in_channels=8, **shared)
        model = hf.UperNetForSemanticSegmentation(config)
    elif kind == "mask2former":
        backbone = hf.SwinConfig(embed_dim=8, num_heads=[1] * 4, window_size=2, **stages)
        sizes = dict.fromkeys(("feature_size", "mask_feature_size", "hidden_dim", "dim_feedforward"), 32)
        layers = {"encoder_layers": 1, "decoder_layers": 2, "num_attention_heads": 2, "num_queries": 25}
        config = hf.Mask2FormerConfig(backbone_config=backbone, init_std=0.3, **sizes, **layers, **shared)
        model = hf.Mask2FormerForUniversalSegmentation(config)
    elif kind == "maskformer":
        backbone = hf.MaskFormerSwinConfig(embed_dim=8, num_heads=[1] * 4, window_size=2, **stages)
        decoder = hf.DetrConfig(
            d_model=32, decoder_layers=1, decoder_ffn_dim=32, num_queries=25, init_std=0.3
        )
        sizes = {"fpn_feature_size": 32, "mask_feature_size": 32, "init_std": 0.3}
        config = hf.MaskFormerConfig(backbone_config=backbone, decoder_config=decoder, **sizes, **shared)
        model = hf.MaskFormerForInstanceSegmentation(config)
    elif kind == "eomt":
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "num_blocks": 1}
        model = hf.EomtForUniversalSegmentation(
            hf.EomtConfig(image_size=64, num_queries=25, **sizes, **shared)
        )
    elif kind == "eomt_dinov3":
        if not hasattr(hf, "EomtDinov3Config"):
            pytest.skip("This release of transformers has no EoMT on DINOv3")
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "num_blocks": 1}
        config = hf.EomtDinov3Config(image_size=64, num_queries=25, intermediate_size=64, **sizes, **shared)
        model = hf.EomtDinov3ForUniversalSegmentation(config)
    elif kind == "mobilevit":
        sizes = {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7, "aspp_out_channels": 8}
        model = hf.MobileViTForSemanticSegmentation(hf.MobileViTConfig(**sizes, **shared))
    else:
        sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 4}
        if kind == "dinov2":
            model = hf.Dinov2Model(hf.Dinov2Config(image_size=32, **sizes))
        else:
            model = hf.Dinov2WithRegistersModel(hf.Dinov2WithRegistersConfig(image_size=32, **sizes))
    return model.eval()


def saved(model, folder):
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": MEAN, "image_std": DEVIATION}))
    return folder


def build_where(kind, telling):
    """The first that makes a test telling. Each release of transformers draws other weights."""
    return next(model for seed in range(20) if telling(model := build(kind, seed=seed)))


def direct(model, image=IMAGE):
    """The model's class scores, by the textbook formulas in PyTorch."""
    import torch

    def enlarged(planes):
        return torch.nn.functional.interpolate(planes, image.shape[:2], mode="bilinear")[0]

    with torch.no_grad():
        output = model(torch.tensor((image / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)[None])
    if "logits" in output:
        return enlarged(output.logits).softmax(dim=0).numpy()
    classes = output.class_queries_logits[0].softmax(dim=1)[:, :-1]
    return torch.einsum("qc,qhw->chw", classes, enlarged(output.masks_queries_logits).sigmoid()).numpy()


@pytest.mark.parametrize("kind", ["segformer", "upernet"])
def test_per_pixel_heads(kind, tmp_path):
    model = build(kind)
    truth, prediction = direct(model), load_predictor(saved(model, tmp_path))(IMAGE)
    assert np.ptp(truth.max(axis=0)) > 0.05 and len(np.unique(prediction.classes)) > 1
    assert np.mean(prediction.classes == truth.argmax(axis=0)) > 0.999
    assert_allclose(prediction.confidence / 65536, truth.max(axis=0), atol=1e-3)


@pytest.mark.parametrize(("kind", "processor"), [("segformer", "Segformer"), ("mobilevit", "MobileViT")])
def test_a_network_sees_what_its_own_processor_gives_it(kind, processor, tmp_path):
    build(kind).save_pretrained(tmp_path)
    own = getattr(pytest.importorskip("transformers"), f"{processor}ImageProcessor")()
    own.save_pretrained(tmp_path)
    network, seen = Network(str(tmp_path), "AutoModelForSemanticSegmentation", 32, Runtime(device="cpu")), {}
    network.module.register_forward_pre_hook(lambda _, __, given: seen.update(given), with_kwargs=True)
    network(IMAGE)
    truth = own(IMAGE.copy(), do_resize=False, do_center_crop=False, return_tensors="pt").pixel_values
    assert_allclose(seen["pixel_values"], truth, atol=1e-5)


@pytest.mark.parametrize("kind", ["eomt", "eomt_dinov3"])
def test_a_network_of_one_size_runs_in_windows(tmp_path, kind):
    model = build_where(kind, lambda model: np.ptp(direct(model, IMAGE[:, :64]).argmax(axis=0)))
    with pytest.raises(InputError, match="--window"):
        load_predictor(saved(model, tmp_path))(IMAGE)
    classes = load_predictor(tmp_path, inference=Inference(window=(64, 64), overlap=0))(IMAGE).classes
    low = IMAGE[::2, ::2]
    with pytest.raises(InputError, match="--height"):
        load_predictor(tmp_path, inference=Inference(window=(64, 64)))(low)
    assert load_predictor(tmp_path, inference=Inference(window=(64, 64), height=64))(low).classes.shape == (
        32,
        64,
    )
    truth = np.hstack([direct(model, half).argmax(axis=0) for half in np.hsplit(IMAGE, 2)])
    assert np.mean(classes == truth) > 0.999 and len(np.unique(truth)) > 1


@pytest.mark.parametrize("kind", ["mask2former", "maskformer"])
def test_mask_scores_above_one_keep_their_order(kind, tmp_path):
    model = build_where(kind, lambda model: np.mean(direct(model).max(axis=0) > 1) > 0.5)
    truth, prediction = direct(model), load_predictor(saved(model, tmp_path))(IMAGE)
    top = truth.max(axis=0).ravel()
    assert np.mean(prediction.classes == truth.argmax(axis=0)) > 0.999
    levels = prediction.confidence.ravel()[np.argsort(top)].astype(int)
    assert np.diff(levels).min() >= -1 and levels[-1] < 65535
    assert len(np.unique(levels)) > 100


def test_classes_in_another_order_are_put_right(tmp_path):
    model = build("segformer", CLASS_NAMES[::-1])
    classes = load_predictor(saved(model, tmp_path))(IMAGE).classes
    assert np.mean(classes == 18 - direct(model).argmax(axis=0)) > 0.999


def test_an_ensemble_of_all_three_writes_a_submission_that_scores(cli, dataset, tmp_path):
    kinds = ("segformer", "upernet", "mask2former")
    models = [part for kind in kinds for part in ("--model", saved(build(kind), tmp_path / kind))]
    options = ("--window", "150x70", "--height", 70, "--confidence", "entropy", "--precision", "bfloat16")
    assert cli("predict", dataset, *models, *options, "--workers", 1, "--out", tmp_path / "out").status == 0
    assert cli("evaluate", tmp_path / "out", "--truth", dataset, "--workers", 1).status == 0


def test_models_that_cannot_give_the_nineteen_classes_are_refused(tmp_path):
    with pytest.raises(InputError, match="has 150 classes"):
        load_predictor(saved(build("segformer", [f"thing {n}" for n in range(150)]), tmp_path / "ade"))
    with pytest.raises(InputError, match="baseline fit"):
        load_predictor(saved(build("dinov2"), tmp_path / "backbone"))
    with pytest.raises(InputError, match=r"lacks .* decode_head"):
        load_predictor(saved(build("segformer").segformer, tmp_path / "headless"))


def test_a_pickle_is_read_only_if_asked(tmp_path):
    torch, model = pytest.importorskip("torch"), build("segformer")
    (saved(model, tmp_path) / "model.safetensors").unlink()
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="--allow-pickle"):
        load_predictor(tmp_path)
    classes = load_predictor(tmp_path, runtime=Runtime(allow_pickle=True))(IMAGE).classes
    assert np.mean(classes == direct(model).argmax(axis=0)) > 0.999


def test_a_repositorys_code_is_never_run(tmp_path):
    pytest.importorskip("transformers")
    (tmp_path / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n")
    with pytest.raises(InputError, match="module:function"):
        load_predictor(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_damaged_weights_and_absent_devices_are_named(tmp_path):
    saved(build("segformer"), tmp_path)
    with pytest.raises(InputError, match="cuda:99"):
        load_predictor(tmp_path, runtime=Runtime(device="cuda:99"))
    (tmp_path / "model.safetensors").write_bytes((tmp_path / "model.safetensors").read_bytes()[:-100])
    with pytest.raises(InputError, match=r"cannot be loaded.*\nCopy"):
        load_predictor(tmp_path)


def test_a_function_may_return_a_tensor():
    torch = pytest.importorskip("torch")
    logits = torch.arange(19.0, requires_grad=True).bfloat16()[None, :, None, None]
    assert (load_predictor(lambda image: logits)(IMAGE).classes == 18).all()


def test_a_predictor_takes_a_tensor_but_no_bare_module():
    torch = pytest.importorskip("torch")
    predictor = load_predictor(colour_model)
    tensor = (torch.tensor(IMAGE).permute(2, 0, 1) / 255).requires_grad_()
    assert (predictor(tensor).confidence == predictor(IMAGE).confidence).all()
    with pytest.raises(InputError, match="give a function"):
        load_predictor(torch.nn.Conv2d(3, 19, 1))


@pytest.mark.parametrize("confidence", ["probability", "entropy", "max-logit"])
def test_scores_that_stay_tensors_give_what_arrays_give(confidence):
    """An accelerator's path, taken here by tensors on the CPU."""
    torch, rng = pytest.importorskip("torch"), np.random.RandomState(0)
    logits, masks = rng.normal(0, 4, (20, 9, 13)).astype("f"), rng.uniform(0, 1.5, (19, 5, 7)).astype("f")
    results = []
    for wrap in (np.asarray, torch.tensor):
        slid = slide(lambda part, wrap=wrap: Scores(wrap(logits), "logits"), IMAGE, (80, 40), 0.25)
        results.append(decide([slid.copy(), Scores(masks, "masks")], (70, 130), confidence))
    assert slid.on_device and len(np.unique(results[0].confidence)) > 1000
    assert np.mean(results[0].classes == results[1].classes) > 0.999
    assert_allclose(results[0].confidence.astype(int), results[1].confidence.astype(int), atol=2)


def accuracy(predictor, scene):
    return np.mean((predictor(scene.image).classes == scene.labels)[scene.labels != 255])


@pytest.mark.parametrize("kind", ["dinov2", "dinov2 with registers"])
def test_a_fitted_baseline_learns_the_streets_and_needs_nothing_else(cli, tmp_path, kind):
    source, backbone = (
        write_source(tmp_path / "source", 6, split="train"),
        saved(build(kind), tmp_path / "dino"),
    )
    fit = ("baseline", "fit", "--source", source, "--backbone", backbone, "--height", 64, "--limit", 5)
    outcome = cli(*fit, "--workers", 1, "--out", tmp_path / "model")
    assert outcome.status == 0 and "of 5 frames" in outcome.out and "no wall, fence" in outcome.out
    assert "empty or new folder" in cli(*fit, "--out", tmp_path / "model").err
    shutil.rmtree(backbone)
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    files = [path for path in moved.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors"}
    assert len({path.stat().st_mode for path in files}) == 1
    assert accuracy(load_predictor(moved), street(50)) > 0.85
    assert accuracy(load_predictor(moved, inference=Inference(height=70)), street(50, (99, 201))) > 0.8
    (moved / "head.safetensors").write_bytes(b"")
    with pytest.raises(InputError, match=r"head\.safetensors is truncated"):
        load_predictor(moved)


def test_a_bad_training_source_is_refused_whole(tmp_path):
    source, backbone = (
        write_source(tmp_path / "source", 3, split="train"),
        saved(build("dinov2"), tmp_path / "d"),
    )
    for path in source.rglob("*_labelIds.png"):
        Image.new("L", (256, 128)).save(path)
    with pytest.raises(InputError, match="all void"):
        fit_baseline([source], tmp_path / "out", backbone=str(backbone), height=32)
    broken = sorted(source.rglob("*_leftImg8bit.png"))[:2]
    for path in broken:
        path.write_bytes(b"")
    with pytest.raises(InputError) as refusal:
        fit_baseline([source], tmp_path / "out", backbone=str(backbone), height=32)
    assert all(path.name in str(refusal.value) for path in broken)


def test_the_real_backbone_agrees_with_itself_in_bfloat16(tmp_path):
    """Downloads facebook/dinov2-small (88 MB)."""
    pytest.importorskip("transformers")
    fit_baseline([write_source(tmp_path / "source", 4, split="train")], tmp_path / "model", height=112)
    full, reduced = (
        load_predictor(tmp_path / "model", runtime=Runtime(precision=p)) for p in ("float32", "bfloat16")
    )
    assert accuracy(full, street(50)) > 0.8
    assert np.mean(full(street(50).image).classes == reduced(street(50).image).classes) > 0.98
