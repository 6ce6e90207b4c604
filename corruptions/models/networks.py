"""Loading and running transformers networks: safetensors only, and never code from a model's repository."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError, import_extra
from corruptions.core.parallel import worker_count
from corruptions.formats.files import write_file
from corruptions.models.options import Runtime
from corruptions.models.preprocessing import PROCESSOR_FILE, Preprocessing, processor_steps

_PROCESSOR_FILES = (PROCESSOR_FILE, "processor_config.json")
# Weights that play no part in a prediction, and that checkpoints often leave out.
_UNUSED_WEIGHTS = ("auxiliary_head.", "criterion.", "num_batches_tracked", "swin.layernorm.")


def import_transformers() -> Any:
    import_extra("torch", "models")
    # Otherwise, loading a repository that has only a pickle asks a bot on the hub to open a pull request.
    # Releases before 5.0 do not heed this.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "true")
    return import_extra("transformers", "models")


def resized_image(image: U8, shape: tuple[int, int]) -> U8:
    """The picture at (rows, columns): by area when shrinking, else bilinearly."""
    if image.shape[:2] == shape:
        return image
    method = cv2.INTER_AREA if shape[0] < image.shape[0] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, shape[::-1], interpolation=method))


def scaled_to_height(image: U8, height: int | None) -> U8:
    if height is None:
        return image
    return resized_image(image, (height, max(round(image.shape[1] * height / image.shape[0]), 1)))


@contextmanager
def _quiet(*, bars: bool) -> Iterator[None]:
    """Hold back transformers' reports, and its progress bars unless they are wanted."""
    logging = import_transformers().logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


@contextmanager
def _loading(name: str, remedy: str) -> Iterator[None]:
    """Turn the many kinds of failure of transformers and the hub into one message."""
    with _quiet(bars=not Path(name).is_dir()):  # A download keeps its bar.
        try:
            yield
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"The model {name} cannot be loaded: {cause}\n{remedy}") from error


def read_config(name: str) -> Any:
    """The configuration of a Hugging Face id or folder. No weights are fetched."""
    remedy = "Give a Hugging Face id or folder. A model that needs its own code runs as module:function."
    if Path(name).is_file() or (Path(name).is_dir() and not (Path(name) / "config.json").is_file()):
        raise InputError(f"The model {name} is not a folder with a config.json. {remedy}")
    with _loading(name, remedy):
        return import_transformers().AutoConfig.from_pretrained(name, trust_remote_code=False)


def _read_preprocessing(name: str, model_type: str) -> dict[str, Any]:
    transformers = import_transformers()
    stated = {}
    with _loading(name, "Copy or download it again."):
        if any(
            transformers.utils.cached_file(name, f, _raise_exceptions_for_missing_entries=False)
            for f in _PROCESSOR_FILES
        ):
            stated = transformers.ImageProcessingMixin.get_image_processor_dict(name)[0]
    return processor_steps(stated, model_type)


def _device(torch: Any, name: str) -> Any:
    try:
        device = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"PyTorch cannot use the device {name!r} ({cause}); try --device cpu") from error
    return device


class Network:
    """A pretrained network on its device, which takes 8-bit pictures.

    `auto_class` names the transformers class that builds it. Pictures are stretched to the nearest
    multiple of `stride`, so that the network's output grid covers them exactly.
    """

    def __init__(self, name: str, auto_class: str, stride: int, runtime: Runtime) -> None:
        transformers = import_transformers()
        self.torch = import_extra("torch", "models")
        self.name, self._stride, self._precision = name, stride, runtime.precision
        self._device = _device(self.torch, runtime.device)
        self.torch.set_num_threads(runtime.threads or min(worker_count(None), self.torch.get_num_threads()))
        remedy = "Copy or download it again."
        if not runtime.allow_pickle and not any(Path(name).glob("*.safetensors")):
            remedy = (
                "If it has only a pytorch_model.bin, which is a pickle, and you trust it, add --allow-pickle."
            )
        with _loading(name, remedy):
            module, report = getattr(transformers, auto_class).from_pretrained(
                name,
                use_safetensors=None if runtime.allow_pickle else True,
                trust_remote_code=False,
                dtype=self.torch.float32,
                output_loading_info=True,
            )
        if missing := sorted(k for k in report["missing_keys"] if not any(u in k for u in _UNUSED_WEIGHTS)):
            raise InputError(
                f"The model {name} lacks {len(missing)} of its weights, such as {missing[0]}, which would be "
                "random; give a checkpoint of the whole trained model"
            )
        self._preprocessing = _read_preprocessing(name, module.config.model_type)
        self.module = module.eval().to(self._device)

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing.of_processor(self._preprocessing)

    def files(self) -> list[Path]:
        """What it was loaded from: its weights, its configuration and its processor's."""
        config = import_transformers().utils.cached_file(self.name, "config.json", local_files_only=True)
        folder = Path(config).parent
        weights = [*folder.glob("model*.safetensors")] or [*folder.glob("pytorch_model*.bin")]
        named = (folder / name for name in ("config.json", *_PROCESSOR_FILES))
        return [*weights, *filter(Path.is_file, named)]

    def save(self, folder: Path) -> None:
        """Write a copy that loads as this network did."""
        with _quiet(bars=False):
            self.module.save_pretrained(folder)
        write_file(folder / PROCESSOR_FILE, json.dumps(self._preprocessing))
        for weights in folder.glob("*.safetensors"):  # safetensors makes them private, whatever the umask.
            shutil.copymode(folder / PROCESSOR_FILE, weights)

    def input_shape(self, image: U8) -> tuple[int, int]:
        """The (rows, columns) at which the network sees this picture."""
        rows, columns = (max(round(side / self._stride), 1) * self._stride for side in image.shape[:2])
        return rows, columns

    def _pixel_values(self, image: U8) -> Any:
        steps = self._preprocessing
        pixels = self.torch.tensor(resized_image(image, self.input_shape(image)), device=self._device).float()
        if steps["do_rescale"]:
            pixels *= steps["rescale_factor"]
        if steps["do_normalize"]:
            pixels = (pixels - pixels.new_tensor(steps["image_mean"])) / pixels.new_tensor(steps["image_std"])
        if steps["do_flip_channel_order"]:
            pixels = pixels.flip(2)
        return pixels.permute(2, 0, 1)[None].contiguous()

    def __call__(self, image: U8) -> Any:
        """The network's output record, on its device."""
        torch, reduced = self.torch, self._precision != "float32"
        dtype = getattr(torch, self._precision) if reduced else None
        try:
            with torch.inference_mode(), torch.autocast(self._device.type, dtype, enabled=reduced):
                return self.module(pixel_values=self._pixel_values(image), return_dict=True)
        except (RuntimeError, ValueError) as error:  # Out of memory, or built for one size only.
            rows, columns = self.input_shape(image)
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"The model {self.name} failed on {columns}x{rows} pixels: {cause}\n"
                "Try --window with the size that it was trained at, and --height if the frames are lower "
                "than that."
            ) from error
