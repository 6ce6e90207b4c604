"""Models by name, alone or as an ensemble, as one function from a picture to a prediction."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.tensors import as_rgb
from corruptions.core.user_code import IsolatedModule
from corruptions.models.cards import ModelCard
from corruptions.models.decide import decide
from corruptions.models.loading import Model, ModelSource, load_model, who_heeds
from corruptions.models.options import PREPROCESSING_KEYS, Inference, Runtime
from corruptions.models.scores import Prediction, Scores

Models = ModelSource | Sequence[ModelSource]

# Larger scores become a prediction at once, since a few of them in a queue would fill the memory.
_MAX_WAITING_BYTES = 16 << 20
# Settings that only put others into words.
_WORDED = ("preprocessing", "description")


@dataclass(frozen=True)
class Predictor:
    """Call it with one RGB image for a `Prediction` of that size.

    The image is a PIL image, an array or a tensor, with its channels first or last, of bytes or floats to 1.
    Get one from `load_predictor`, which loads its `models` with `inference` and `runtime`.
    """

    models: tuple[Model, ...]
    inference: Inference
    runtime: Runtime

    @property
    def _sorted(self) -> list[Model]:
        """So that results do not depend on the order in which an ensemble's members were given."""
        return sorted(self.models, key=lambda model: (model.name, model.card.digest or ""))

    @property
    def name(self) -> str:
        """The model's name, or for an ensemble those of its members."""
        names = " + ".join(model.name for model in self._sorted)
        return f"ensemble of {names}" if len(self.models) > 1 else names

    @property
    def cards(self) -> tuple[ModelCard, ...]:
        """Each model's digest and preprocessing."""
        return tuple(model.card for model in self._sorted)

    @property
    def settings(self) -> dict[str, Any]:
        """What results record of it. `outputs` is complete once it has seen a picture.

        A setting in which an ensemble's members differ is a list, in the order of `models`.
        """
        models = self._sorted

        def stated(key: str) -> Any:
            values = [m.inference.model_dump(mode="json")[key] for m in models if m.heeds(key)]
            return values if any(value != values[0] for value in values) else next(iter(values), None)

        in_pytorch = any(model.heeds("precision") for model in models)
        presets = {m.preprocessing.preset for m in models if m.heeds("preprocess") and m.preprocessing}
        confidence = self.inference.confidence
        other_confidence = f", with {confidence} as its confidence" * (confidence != Inference().confidence)
        return {
            "models": [model.name for model in models],
            "precision": self.runtime.precision if in_pytorch else Runtime().precision,
            **{key: stated(key) for key in ("confidence", "height", "window", "overlap", "onnx_output")},
            "preprocess": presets.pop() if len(presets) == 1 else None,
            "inputs": [model.preprocessing and model.preprocessing.as_data() for model in models],
            "outputs": [{"kind": m.reader.kind, "class_axis": m.reader.class_axis} for m in models],
            "digests": [card.digest for card in self.cards],
            "preprocessing": [card.preprocessing for card in self.cards],
            "digests_cover_weights": all(card.covers_weights for card in self.cards),
            "description": "; ".join(card.description for card in self.cards) + other_confidence,
        }

    def separately(self) -> list["Predictor"]:
        """A predictor for each of the ensemble's members."""
        return [replace(self, models=(model,)) for model in self.models]

    def __call__(self, image: Any) -> Prediction:
        """Return the `Prediction` for one RGB `image`."""
        return self.start(image)()

    def start(self, image: Any) -> Callable[[], Prediction]:
        """Run the models on an `image`. The function returned does the rest, on any thread."""
        image = as_rgb(image)
        finish = partial(decide, shape=image.shape[:2], confidence=self.inference.confidence)
        # Scores are copied before the next call of any model, which may reuse its buffer.
        members = [self._scores(model, image).copy() for model in self.models[:-1]]
        last = self._scores(self.models[-1], image)
        every = [*members, last]
        if any(m.on_device for m in every) or sum(m.values.nbytes for m in every) > _MAX_WAITING_BYTES:
            prediction = finish(every)
            return lambda: prediction
        return partial(finish, [*members, last.copy()])

    def _scores(self, model: Model, image: U8) -> Scores:
        scores, confidence = model.scores(image), self.inference.confidence
        if confidence == "max-logit" and scores.kind == "probabilities":
            raise InputError(f"--confidence max-logit needs logits, but {model.name} gives probabilities")
        if scores.kind == "classes" and (len(self.models) > 1 or confidence != "probability"):
            need = "an ensemble (see --separately)" if len(self.models) > 1 else f"--confidence {confidence}"
            raise InputError(
                f"{model.name} ends in an argmax, but {need} needs its scores; export it without the argmax"
            )
        return scores


def refuse_other_settings(earlier: Mapping[str, Any], settings: Mapping[str, Any], headline: str) -> None:
    """Refuse to go on with other settings. A key that an earlier release did not record is passed over."""
    changed = [key for key, new in settings.items() if earlier.get(key, new) != new and key not in _WORDED]
    refuse_all(
        headline,
        [
            "the model's files have changed, as their digests show"
            if key == "digests"
            else f"{key} was {earlier[key]}, and is {settings[key]}"
            for key in changed
        ],
    )


def _idle_settings(models: Sequence[Model], inference: Inference, runtime: Runtime) -> Iterator[str]:
    """The run's settings that no model takes, unless a model's own say the same."""
    for key in inference.model_dump(exclude_defaults=True) | runtime.model_dump(exclude_defaults=True):
        option, heeding = f"--{key.replace('_', '-')}", [model for model in models if model.heeds(key)]
        if not heeding:
            yield f"{option} is for {who_heeds(key)}"
        elif key == "overlap" and not any(model.inference.window for model in models):
            yield "--overlap needs --window"
        elif all(key in model.stated_in and not _agrees(model, inference, key) for model in heeding):
            files = dict.fromkeys(str(model.stated_in[key]) for model in heeding)
            yield f"{option} yields to what {' and '.join(files)} state{'s' if len(files) == 1 else ''}"


def _agrees(model: Model, inference: Inference, key: str) -> bool:
    if key in PREPROCESSING_KEYS:
        return str(model.preprocessing) == str(inference.preprocessing())
    return bool(getattr(model.inference, key) == getattr(inference, key))


def load_predictor(
    models: Models,
    *,
    inference: Inference | None = None,
    runtime: Runtime | None = None,
) -> Predictor:
    """Return a `Predictor` of one model, or of several whose probabilities are averaged.

    Each of `models` is an ONNX file, a Hugging Face id or folder, a baseline's folder, 'module:function' or
    a function. `inference` holds for every model, as far as the YAML file beside it says nothing else.
    `runtime` says where they run.
    """
    sources = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    if not sources:
        raise InputError("Give at least one model")
    inference, runtime = inference or Inference(), runtime or Runtime()
    modules: dict[str, IsolatedModule] = {}
    loaded = tuple(load_model(source, inference, runtime, modules) for source in sources)
    idle = list(_idle_settings(loaded, inference, runtime))
    refuse_all("These options would do nothing here; leave them out:", idle)
    return Predictor(loaded, inference, runtime)
