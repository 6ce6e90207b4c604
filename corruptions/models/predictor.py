"""Models by name, alone or as an ensemble, as one function from a picture to a prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from corruptions.core.arrays import U8, frozen
from corruptions.core.errors import InputError
from corruptions.models.baseline import CARD_NAME, Baseline
from corruptions.models.functions import FUNCTION_NAME, ModelFunction, function_scores, import_function
from corruptions.models.hub import load_hub_model
from corruptions.models.networks import scaled_to_height
from corruptions.models.options import Inference, Runtime
from corruptions.models.scores import Prediction, Scores, decide
from corruptions.models.windows import slide

# A Hugging Face id or folder, a baseline's folder, 'module:function', or the function itself.
ModelSource = str | PathLike[str] | ModelFunction
Models = ModelSource | Sequence[ModelSource]


@dataclass(frozen=True)
class Model:
    name: str  # Without the folders above it, since it is written into results.
    scores: Callable[[U8], Scores]
    height: int | None = None  # What it scales images to unless told otherwise.


def _load_model(source: ModelSource, runtime: Runtime) -> Model:
    if callable(source):
        name = getattr(source, "__name__", type(source).__name__)
        return Model(name, partial(function_scores, source, name))
    name = fspath(source)
    path = Path(name)
    if FUNCTION_NAME.fullmatch(name) and not path.exists():
        return Model(path.name, partial(function_scores, import_function(name), name))
    if (path / CARD_NAME).is_file():
        baseline = Baseline(path, runtime)
        return Model(path.resolve().name, baseline, baseline.card.height)
    if not path.exists() and (name.startswith(".") or path.is_absolute() or len(path.parts) > 2):
        raise InputError(f"There is no model folder {name}")
    return Model(path.resolve().name if path.exists() else name, load_hub_model(name, runtime))


@dataclass(frozen=True)
class Predictor:
    """Call it with 8-bit RGB of shape (rows, columns, 3) for a `Prediction` of that size."""

    models: tuple[Model, ...]
    inference: Inference
    runtime: Runtime

    @property
    def name(self) -> str:
        return " + ".join(model.name for model in self.models)

    @property
    def settings(self) -> dict[str, Any]:
        """What results record of it."""
        names = sorted(model.name for model in self.models)
        return {
            "models": names,
            "precision": self.runtime.precision,
            **self.inference.model_dump(mode="json"),
        }

    def __call__(self, image: U8) -> Prediction:
        image = frozen("image", image, np.uint8, (*np.shape(image)[:2], 3))
        members = [self._scores(model, image) for model in self.models]
        return decide(members, (image.shape[0], image.shape[1]), self.inference.confidence)

    def _scores(self, model: Model, image: U8) -> Scores:
        window, overlap = self.inference.window, self.inference.overlap
        image = scaled_to_height(image, self.inference.height or model.height)
        scores = slide(model.scores, image, window, overlap) if window else model.scores(image)
        if not np.isfinite([scores.values.min(), scores.values.max()]).all():
            raise InputError(f"The model {model.name} gives NaN or infinity; check its weights and precision")
        return scores


def load_predictor(
    models: Models,
    *,
    inference: Inference | None = None,
    runtime: Runtime | None = None,
) -> Predictor:
    """Load one model, or several whose probabilities are averaged."""
    sources = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    if not sources:
        raise InputError("Give at least one model")
    runtime = runtime or Runtime()
    return Predictor(tuple(_load_model(s, runtime) for s in sources), inference or Inference(), runtime)
