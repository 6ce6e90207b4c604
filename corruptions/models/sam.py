"""Segment Anything (Kirillov et al., ICCV 2023): the outline of whatever a box or a point means."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from corruptions.core.arrays import U8, Mask
from corruptions.core.errors import InputError
from corruptions.models.networks import Network, import_transformers, read_config, resized_image
from corruptions.models.options import Runtime

DEFAULT_SAM = "facebook/sam-vit-base"
_MEAN, _DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)

Box = tuple[float, float, float, float]  # Left, top, right, bottom.
Point = tuple[float, float]


class Proposal(NamedTuple):
    mask: Mask
    score: float  # The model's estimate of the mask's IoU with the truth.
    stability: float = 1.0  # The IoU of the masks at a higher and a lower threshold; low for a vague outline.


class Sam:
    """Proposes three masks for each prompt: the whole, a part and a smaller part, in no fixed order."""

    def __init__(self, name: str = DEFAULT_SAM, runtime: Runtime | None = None) -> None:
        import_transformers()
        try:
            config = read_config(name)
        except InputError as error:  # Its advice is for segmentation models.
            raise InputError(
                f"The model {name} cannot be loaded; give --sam a Hugging Face id that can be reached, "
                f"or a folder with a copy of {DEFAULT_SAM}"
            ) from error
        if config.model_type != "sam":
            raise InputError(f"The model {name} is a {config.model_type}; give a SAM, such as {DEFAULT_SAM}")
        network = Network(name, "SamModel", 1, runtime or Runtime())
        self._torch, self._model, self._side = network.torch, network.module, config.vision_config.image_size
        self.device = str(self._model.device)

    def __call__(self, image: U8, boxes: Sequence[Box] = (), points: Sequence[Point] = ()) -> list[Proposal]:
        """Nearly all the time goes into the image, so further prompts cost little."""
        torch, scale = self._torch, self._side / max(image.shape[:2])
        rows, columns = (max(round(side * scale), 1) for side in image.shape[:2])
        pixels = self._tensor(resized_image(image, (rows, columns)))
        pixels = ((pixels - self._tensor(_MEAN)) / self._tensor(_DEVIATION)).permute(2, 0, 1)[None]
        prompts = [{"input_boxes": scale * self._tensor([[box]])} for box in boxes]
        prompts += [{"input_points": scale * self._tensor([[[point]]])} for point in points]
        proposals: list[Proposal] = []
        with torch.inference_mode():
            square = torch.nn.functional.pad(pixels, (0, self._side - columns, 0, self._side - rows))
            embedding = self._model.get_image_embeddings(square)
            for prompt in prompts:
                answer = self._model(image_embeddings=embedding, multimask_output=True, **prompt)
                logits = self._enlarged(answer.pred_masks[0], (self._side, self._side))[..., :rows, :columns]
                masks = (self._enlarged(logits, image.shape[:2])[0] > 0).cpu().numpy()
                stability = (logits > 1).sum((0, 2, 3)) / (logits > -1).sum((0, 2, 3)).clamp(min=1)
                proposals += map(Proposal, masks, answer.iou_scores[0, 0].tolist(), stability.tolist())
        return proposals

    def _tensor(self, values: Any) -> Any:
        return self._torch.tensor(values, dtype=self._torch.float32, device=self.device)

    def _enlarged(self, logits: Any, shape: tuple[int, ...]) -> Any:
        return self._torch.nn.functional.interpolate(logits, shape, mode="bilinear")
