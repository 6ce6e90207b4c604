"""The runs that a benchmark's folder holds. Nothing joins them that is scored on, or by, anything else."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError
from corruptions.evaluation.options import Options
from corruptions.evaluation.scorer import Scorer
from corruptions.evaluation.stored.files import read_run, tallies_files, tallies_path
from corruptions.evaluation.stored.runs import CLEAN_SCENES, ModelRun
from corruptions.models.contestants import Contestant
from corruptions.models.programme import Levels, Photograph, Programme
from corruptions.models.shots import Shoot, Shot, shots


def _identity(levels: Levels) -> list[tuple[object, ...]]:
    return [(info.dataset_id, info.scoring, info.labelled) for info in levels.values()]


class Earlier:
    """What the folder `out` holds, if there is one."""

    def __init__(self, out: Path | None, options: Options) -> None:
        self._out, self._options = out, options
        self._runs = []
        for path in tallies_files(out) if out else ():
            self._runs.append(run := read_run(path, counts=False))
            if run.release_020:
                raise InputError(
                    f"{path} was counted by release 0.2.0, on other pixels than today's; `corruptions "
                    "compare` still opens it, but for more frames or models choose another --out"
                )
            if run.scorer.options.uiou_thresholds != options.uiou_thresholds:
                self._refuse(run, "other scoring options")
            if run.scorer.options.road_users != options.road_users:
                self._refuse(
                    run, "its road users counted" if run.scorer.options.road_users else "--no-road-users"
                )
            if path != (proper := tallies_path(path.parent, run.name)):
                raise InputError(f"{path} has been renamed; call it {proper.name} again")

    def _refuse(self, run: ModelRun, what: str) -> NoReturn:
        raise InputError(
            f"{self._out} holds {run.name}, scored with {what}; use the same, or choose another --out"
        )

    def recipes(self) -> dict[str, str | None]:
        """The recipe of each stored subset. A real set has none."""
        infos = (item for run in self._runs for item in run.scorer.infos.items())
        return {subset: next(iter(levels.values())).recipe for subset, levels in infos}

    def check_subsets(self, programme: Programme) -> None:
        """Refuse a subset that the folder has from another dataset. Further ones may join."""
        for run in self._runs:
            for subset in run.planned.keys() & programme.levels.keys():
                stored, asked = run.scorer.infos[subset], programme.levels[subset]
                if stored.keys() != asked.keys():
                    listed = [
                        f"{level:g}" for level in stored if level or (level == 0 and subset in run.swept)
                    ]
                    self._refuse(run, f"the severities {','.join(listed) or 0} of {subset}")
                if _identity(stored) != _identity(asked):
                    self._refuse(run, f"another recipe, seed or source, or other assets, for {subset}")

    def run_of(self, name: str, programme: Programme) -> ModelRun:
        """The model's stored run, or a new one. Its plan is left as it is."""
        path = self._out and tallies_path(self._out, name)
        run = read_run(path) if path and path.exists() else ModelRun(name, Scorer({}))
        run.scorer.options = self._options
        planned = {(subset, key) for subset, keys in programme.keys.items() for key in keys}
        if surplus := {own for own in run.scorer.keys - planned if own[0] in programme.levels}:
            raise InputError(
                f"{self._out} holds {name} on frames that are now left out, such as {min(surplus)[1]}, and "
                "tallies cannot be taken apart; take those frames in again, or choose another --out"
            )
        return run

    def check_picture(
        self, subset: str, name: str, digests: tuple[str, str], *, rendered: bool = False
    ) -> None:
        """Refuse a picture, or its truth, that is not what the folder's models saw under this `name`."""
        for run in self._runs:
            image, truth = run.digests.get(subset, {}).get(name, digests)
            if rendered and (image, truth) != digests:
                self._refuse(run, f"other pixels for {name}, so an effect's code or an input changed")
            if image != digests[0]:
                self._refuse(run, f"another image of {name}")
            if truth != digests[1]:
                self._refuse(run, f"other labels of {name}")

    def check_shot(self, subset: str, shot: Shot) -> None:
        digests = shot.image_digest, shot.truth_digest
        self.check_picture(subset, shot.name, digests, rendered=shot.planned is not None)

    def check_finished(self, programme: Programme, contestants: Sequence[Contestant], workers: int) -> None:
        """Read the finished scenes again, and render each subset's first frame at every level.

        Each model predicts those frames, and one clean scene, once more.
        """
        for contestant in contestants:
            contestant.check_settings(seen_a_picture=False)
        waiting = {
            (own, probe.subset, probe.key, probe.severity): probe
            for own in contestants
            for probe in own.run.probes
        }

        def predict_again(subset: str, key: str, severity: float | None, image: U8) -> None:
            for contestant in contestants:
                if probe := waiting.pop((contestant, subset, key, severity), None):
                    contestant.check_probe(probe, image)

        done, probed = {key for run in self._runs for key in run.scorer.keys}, {own[1:3] for own in waiting}
        shoots = []
        for part in programme.parts:
            finished = [p for p in part.plan if (part.names[p.subset], p.key) in done]
            samples = {p.subset: [p] for p in finished}
            for subset in samples:
                own = [p for p in finished if p.subset == subset and (part.names[subset], p.key) in probed]
                samples[subset] = own or samples[subset]
            scenes = {p.scene for p in finished} | {
                k for s, k in probed if s == CLEAN_SCENES and k in part.job.scenes
            }
            shoots.append(
                Shoot(part.job, [p for own in samples.values() for p in own], part.severities, scenes)
            )
        with closing(shots(shoots, workers)) as coming:
            for shot in coming:
                subset = (
                    programme.parts[shot.shoot].names[shot.planned.subset] if shot.planned else CLEAN_SCENES
                )
                self.check_shot(subset, shot)
                predict_again(
                    subset, shot.planned.key if shot.planned else shot.scene, shot.severity, shot.image
                )
        for subset, frames in programme.photographs.items():
            for photograph in (Photograph.read(own) for own in frames if (subset, own.key) in done):
                self.check_picture(subset, photograph.files.key, photograph.digests)
                predict_again(subset, photograph.files.key, None, photograph.image)
        for contestant in contestants:
            unchecked = sum(own[0] is contestant for own in waiting) == len(contestant.run.probes) > 0
            if unchecked and not contestant.run.settings.get("digests_cover_weights"):
                raise InputError(
                    f"{self._out} holds {contestant.run.name}, scored on pictures of which none is given "
                    "now, so nothing shows it to be this model; give the earlier --source or --real "
                    "too, or choose another --out"
                )
