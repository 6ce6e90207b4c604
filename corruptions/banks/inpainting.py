"""`objects inpaint`: objects that a diffusion model paints into the scenes that they will be used in."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, product
from pathlib import Path

from corruptions.assets.bank import MAX_HEIGHT_M, Entry, Inpainting, tidy_class
from corruptions.banks.canvas import Canvas
from corruptions.banks.cutting import Segmenter
from corruptions.banks.writer import BankWriter, Outcome, Rejection, UnusableError, file_name
from corruptions.core.arrays import U8, Mask
from corruptions.core.errors import InputError, refuse_all, suggestion
from corruptions.core.parallel import Progress, no_progress
from corruptions.core.seeding import Rng, rounded
from corruptions.effects.world.objects import Settings, Spot, plan_spot
from corruptions.generation.job import Job
from corruptions.generation.plan import ranked_scenes
from corruptions.models.inpaint import Diffusion, Inpainter, require_extra
from corruptions.models.options import Runtime
from corruptions.models.sam import DEFAULT_SAM, Sam

# Takes an image, its hole, a prompt and a seed, as `Inpainter` does.
Painter = Callable[[U8, Mask, str, int], U8 | None]

DEFAULT_PROMPT = "a photograph of one whole {object} on a city street, full view, daylight, sharp"
DEFAULT_ATTEMPTS = 4
# Classes whose bare names a model would take for something else.
_SUBJECTS = {
    "box": "cardboard box",
    "plant": "potted plant",
    "baby": "clothed baby sitting",
    "panda": "giant panda",
}


@dataclass(frozen=True)
class _Task:
    class_name: str
    number: int  # Among its class.
    scene: str
    spot: Spot


def load_models(
    diffusion: Diffusion, sam: str = DEFAULT_SAM, runtime: Runtime | None = None
) -> tuple[Painter, Segmenter]:
    require_extra()
    segmenter = Sam(sam, runtime)
    return Inpainter(diffusion, segmenter.device), segmenter


def _chosen_classes(settings: Settings, wanted: Sequence[str] | None) -> list[str]:
    known = {tidy_class(name): name for name in settings.classes}
    chosen = list(dict.fromkeys(map(tidy_class, wanted or known)))
    refuse_all(
        "The recipe has no such classes:", [f"{c!r}{suggestion(c, known)}" for c in chosen if c not in known]
    )
    return [known[name] for name in chosen]


def _plan(job: Job, subset: str, classes: Sequence[str], per_class: int) -> Iterator[_Task | Rejection]:
    """Classes go round-robin over the ranked scenes. A scene without room yields to the next."""
    recipe, ranked = job.recipe, ranked_scenes(list(job.scenes), job.recipe.seed, subset)
    all_classes, homeless = recipe.effects["objects"].classes, set()
    for number, name in product(range(per_class), classes):
        # As if every class were asked for, so that runs for different classes fit together.
        first = (number * len(all_classes) + all_classes.index(name)) % len(ranked)
        for scene in () if name in homeless else chain(ranked[first:], ranked[:first]):
            layout = job.scenes[scene].read_layout(recipe.extra_inputs, recipe.camera)
            if spot := plan_spot(
                layout, recipe.effects["objects"], name, Rng(recipe.seed, scene, "spot", name, number)
            ):
                yield _Task(name, number, scene, spot)
                break
        else:
            homeless.add(name)
            yield Rejection(f"{name} {number}", "no room", "no scene has a free place for it")


@dataclass(kw_only=True)
class _Studio:
    """Paints tasks into a bank. Its models are loaded when the first painting is needed."""

    job: Job
    bank: BankWriter
    models: Callable[[], tuple[Painter, Segmenter]]
    model_name: str
    prompt: str
    licence: str | None

    def fulfil(self, task: _Task, attempts: int) -> None:
        text = self.prompt.replace("{object}", _SUBJECTS.get(task.class_name, task.class_name))
        rng = Rng(self.job.recipe.seed, task.scene, task.class_name, task.number, self.model_name, text)
        stem = f"{task.number:04d}-{task.scene.rpartition('/')[2]}"
        seeds = [rng.seed() for _ in range(attempts)]
        names = [file_name(tidy_class(task.class_name), stem, seed) for seed in seeds]
        # Attempts before one that reached the bank have failed already.
        first = max((i for i, name in enumerate(names) if self.bank.knows(name)), default=0)
        for i in range(first, attempts):
            with self.bank.trying(f"{task.class_name} {task.number} in {task.scene}, attempt {i + 1}"):
                if not self.bank.has(names[i], Entry(licence=self.licence)):
                    self._paint(task, names[i], text, seeds[i])
                return

    def _paint(self, task: _Task, name: str, prompt: str, seed: int) -> None:
        (painter, segmenter), canvas = self.models(), Canvas(self.job.read(task.scene), task.spot)
        if (painting := painter(canvas.blanked(), canvas.hole, prompt, seed)) is None:
            raise UnusableError("withheld", "the model's safety filter withheld the picture")
        found = canvas.take(painting, segmenter)
        place = Inpainting(
            scene=task.scene,
            frame_shape=canvas.scene.shape,
            left_top=found.left_top,
            shadow_xywh=found.shadow_xywh,
            model=self.model_name,
            prompt=prompt,
            seed=seed,
        )
        entry = Entry(
            height_m=min(rounded(found.height_m), MAX_HEIGHT_M), licence=self.licence, inpainting=place
        )
        self.bank.add(name, found.rgba, entry, found.shadow)


def inpaint_objects(
    job: Job,
    out: Path,
    *,
    classes: Sequence[str] | None = None,
    per_class: int | None = None,
    attempts: int = DEFAULT_ATTEMPTS,
    prompt: str = DEFAULT_PROMPT,
    licence: str | None = None,
    diffusion: Diffusion | None = None,
    load: Callable[[Diffusion], tuple[Painter, Segmenter]] = load_models,
    progress: Progress = no_progress,
) -> Outcome:
    """Paint objects into a job's scenes, and add them to the bank `out`. The same call again resumes.

    `per_class` is by default a class's share of the job's object frames, rounded up. Each object gets up to
    `attempts` seeds.
    """
    diffusion = diffusion or Diffusion()
    subset = next((name for name, s in job.recipe.subsets.items() if "objects" in s.effects), None)
    if subset is None:
        raise InputError(f"The recipe {job.recipe.name} has no subset with the objects effect; try bravo")
    if "{object}" not in prompt:
        raise InputError("--prompt must hold {object}, which stands for each class's name")
    chosen = _chosen_classes(job.recipe.effects["objects"], classes)
    if per_class is None:
        per_class = math.ceil(job.frame_count(subset) / len(job.recipe.effects["objects"].classes))
    # A folder's path would tell others about the user's machine.
    model = Path(diffusion.model).resolve().name if Path(diffusion.model).is_dir() else diffusion.model
    models = cache(partial(load, diffusion))
    with BankWriter(out, job.sources) as bank:
        studio = _Studio(job=job, bank=bank, models=models, model_name=model, prompt=prompt, licence=licence)
        for done, task in enumerate(_plan(job, subset, chosen, per_class), 1):
            if isinstance(task, Rejection):
                bank.outcome.rejected.append(task)
            else:
                studio.fulfil(task, attempts)
            progress(done, per_class * len(chosen))
    return bank.outcome
