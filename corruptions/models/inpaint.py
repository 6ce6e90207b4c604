"""Diffusion inpainting through diffusers: safetensors only, and never code from a model's repository."""

import inspect
from typing import Annotated, Any, Literal

import numpy as np
from PIL import Image
from pydantic import Field

from corruptions.core.arrays import U8, Mask
from corruptions.core.errors import InputError, bullet_list, import_extra
from corruptions.models.networks import import_transformers
from corruptions.models.options import CheckedSettings

# Stable Diffusion, as for the official frames.
DEFAULT_MODEL = "stable-diffusion-v1-5/stable-diffusion-inpainting"
_TRANSFORMER_SIDE = 1024  # What pipelines without a U-Net are trained at.
_LEAST_STRENGTH = 0.99  # With less, the blank hole shows through and no object appears.


class Diffusion(CheckedSettings):
    """What decides a painting, besides its prompt and seed."""

    model: str = DEFAULT_MODEL
    steps: Annotated[int, Field(ge=2, le=1000)] = 30
    guidance: Annotated[float, Field(ge=0, le=50)] = 12.0  # High, or the model paints more road.
    side: Annotated[int, Field(ge=32, le=4096, multiple_of=16)] | None = None  # None: the model's own.
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    negative_prompt: str = "empty road, drawing, cartoon, toy, cropped, blurry, text, car, person"


def require_extra() -> None:
    """Say what to install before anything is downloaded."""
    for module in ("torch", "transformers", "diffusers", "accelerate"):
        import_extra(module, "inpaint")


def _load(name: str, dtype: Any) -> Any:
    loader = import_extra("diffusers", "inpaint").AutoPipelineForInpainting
    failures: dict[str, Exception] = {}
    # Half-precision files are half the download, and the only safetensors that some models have.
    for variant in ("fp16", None):
        try:
            return loader.from_pretrained(name, variant=variant, use_safetensors=True, dtype=dtype)
        except Exception as error:  # diffusers and the hub raise many kinds.
            failures[f"from its {variant or 'plain'} files"] = error
    causes = (
        f"{how}: {(str(error).strip().splitlines() or [repr(error)])[0]}" for how, error in failures.items()
    )
    raise InputError(
        bullet_list(f"The model {name} cannot be loaded", causes) + "\n"
        "Give --model the Hugging Face id or folder of a diffusers inpainting pipeline in safetensors."
    ) from ExceptionGroup("Both attempts failed", list(failures.values()))


def _precision(torch: Any, asked: str, device: str) -> str:
    """float16 overflows into black pictures in some models and on some cards, so it is never the default."""
    if asked != "auto":
        return asked
    native = device.startswith("cuda") and torch.cuda.get_device_capability(device)[0] >= 8
    return "bfloat16" if native else "float32"


class Inpainter:
    """A pipeline on its device: by default in bfloat16 on a GPU that has it, and else in float32."""

    def __init__(self, diffusion: Diffusion, device: str) -> None:
        import_transformers()
        self._torch, self._diffusion = import_extra("torch", "inpaint"), diffusion
        self._precision = _precision(self._torch, diffusion.precision, device)
        self._pipeline = _load(diffusion.model, getattr(self._torch, self._precision)).to(device)
        self._pipeline.set_progress_bar_config(disable=True)
        unet, factor = (
            getattr(self._pipeline, "unet", None),
            getattr(self._pipeline, "vae_scale_factor", None),
        )
        self.side = diffusion.side or (
            unet.config.sample_size * factor if unet and factor else _TRANSFORMER_SIDE
        )

    def _options(self) -> dict[str, Any]:
        """The arguments that only some pipelines take."""
        taken = inspect.signature(self._pipeline.__call__).parameters
        options: dict[str, Any] = {}
        if "negative_prompt" in taken:
            options["negative_prompt"] = self._diffusion.negative_prompt
        if "strength" in taken:
            options["strength"] = max(taken["strength"].default, _LEAST_STRENGTH)
        return options

    def __call__(self, image: U8, hole: Mask, prompt: str, seed: int) -> U8 | None:
        """A square picture with its hole painted, at its own size; None if the model's filter withheld it."""
        size = (self.side, self.side)
        try:
            result = self._pipeline(
                prompt=prompt,
                image=Image.fromarray(image).resize(size, Image.Resampling.LANCZOS),
                mask_image=Image.fromarray(hole * np.uint8(255)).resize(size, Image.Resampling.NEAREST),
                height=self.side,
                width=self.side,
                num_inference_steps=self._diffusion.steps,
                guidance_scale=self._diffusion.guidance,
                # On the CPU, so that a seed gives the same noise on any device.
                generator=self._torch.Generator().manual_seed(seed),
                **self._options(),
            )
        except (RuntimeError, ValueError) as error:  # Out of memory, or a size that it cannot take.
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"The model {self._diffusion.model} failed at {self.side} pixels: {cause}\n"
                "Try another --side."
            ) from error
        if any(getattr(result, "nsfw_content_detected", None) or ()):
            return None
        painting = result.images[0].convert("RGB")
        if painting.getbbox() is None:
            advice = "another --model" if self._precision == "float32" else "--precision float32"
            raise InputError(
                f"The model {self._diffusion.model} painted an all-black picture in {self._precision}, "
                f"as it does when its numbers overflow; try {advice}"
            )
        return np.array(painting.resize(image.shape[1::-1], Image.Resampling.LANCZOS))
