"""A submission's files for each frame of a truth. Whatever shows that they do not belong is refused."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from corruptions.core.errors import InputError, refuse_all
from corruptions.formats.answers import AnswerRole, Answers, match_answers, stem_of
from corruptions.formats.codecs import SAMPLES_SUFFIX
from corruptions.formats.manifest import level_folder
from corruptions.formats.marks import read_marks, short_digest, united
from corruptions.formats.places import level_of, split_levels
from corruptions.formats.trees import Member
from corruptions.formats.truth import Truth

_INCOMPLETE = (
    "does not have each frame exactly once. Complete it, or choose a part with --subsets or --exclude:"
)


@dataclass(frozen=True)
class Submission:
    """The files that may answer one severity's truth."""

    members: Sequence[Member]
    truth: Truth
    where: object
    marks: list[dict[str, Any]]

    @classmethod
    def among(cls, members: Sequence[Member], truth: Truth, where: object) -> "Submission":
        """Of a sweep's files, those of the truth's severity. Another dataset's are refused."""
        levels = {level_folder(severity): own for severity, own in split_levels(members).items()}
        wanted = {level_folder(s) for name, s in truth.index.severities.items() if name in truth.subsets}
        if len(levels) > 1 and wanted:
            if lacking := sorted(wanted - levels.keys()):
                raise InputError(f"{where} has no {lacking[0]}, which the truth is; predict that level too")
            members = [member for level in sorted(wanted) for member in levels[level]]
        submission = cls(members, truth, where, read_marks(members))
        submission._check_marks()
        return submission

    def _check_marks(self) -> None:
        ids, scored = self.truth.index.dataset_ids, self.truth.subsets
        # A dataset with mended masks has the images of the one that it came from.
        origins = {name: header.mended_from for name, header in self.truth.index.headers.items()}
        refuse_all(
            f"{self.where} was predicted on another dataset (all seeds and severities share file names); "
            "give --truth that dataset, or predict again:",
            [
                f"{name}: predicted on {claimed}, but the truth is {ids[name]}"
                for mark in self.marks
                for name, claimed in mark["dataset_ids"].items()
                if name in scored and claimed not in (ids.get(name, claimed), origins.get(name))
            ],
        )
        known = {
            key: short_digest(frame.digests) for key, frame in self.truth.frames.items() if frame.digests
        }
        refuse_all(
            f"{self.where} was predicted on another dataset, whose scenes or assets had the same names but "
            "other pixels; give --truth that dataset, or predict again. These frames differ:",
            [key for key, own in united(self.marks, "image_digests").items() if own != known.get(key, own)],
        )

    def _check_levels(self, answers: Answers) -> None:
        """Without a mark, a folder's name is all that says which severity was predicted."""
        index, problems = self.truth.index, {}
        vouched = united(self.marks, "dataset_ids").keys() & index.dataset_ids.keys()
        for key, files in answers.frames.items():
            name = self.truth.frames[key].subset.name
            levels = {level_of(member.place) for member in files.values()} - {None}
            for level in levels if name in index.severities and name not in vouched else ():
                if (folder := level_folder(level or 0)) != level_folder(index.severities[name]):
                    problems[name] = (
                        f"{name} lies in {folder}, but its truth has severity {index.severities[name]:g}"
                    )
        refuse_all(
            f"{self.where} is of another severity (all share file names); give --truth that level:",
            list(problems.values()),
        )

    def _match(self, roles: Collection[AnswerRole]) -> Answers:
        everything = self.truth.index.frames.values()
        truth_files = {member.place for frame in everything for member in frame.members.values()}
        answers = match_answers(
            (member for member in self.members if member.place not in truth_files),
            roles,
            {key: frame.subset for key, frame in self.truth.frames.items()},
            {frame.key: frame.subset for frame in everything},
            united(self.marks, "dataset_ids"),
            any_png=any(frame.source for frame in everything),
        )
        self._check_levels(answers)
        return answers

    def _is_empty(self, answers: Answers) -> bool:
        return not (any(answers.frames.values()) or answers.extra or answers.problems)

    def predictions(self) -> Answers:
        """Raw or encoded. Confidences may be absent altogether, but not from some frames only."""
        answers = self._match(("prediction", "confidence", "encoded"))
        namings = {key: frame.subset.naming for key, frame in self.truth.frames.items()}
        absent = {key: key + namings[key].prediction for key in answers.lacking("prediction", "encoded")}
        if self._is_empty(answers):
            raise InputError(
                f"{self.where} holds no *_pred.png or *_encoded.bin for this truth, "
                f"such as {min(absent.values())}"
            )
        problems = answers.problems + answers.doubled("prediction", "encoded") + answers.missing(absent)
        if len(unsure := answers.lacking("confidence", "encoded")) < len(answers.frames):
            problems += answers.missing({k: k + namings[k].confidence for k in unsure if k not in absent})
        refuse_all(f"{self.where} {_INCOMPLETE}", problems)
        return answers

    def score_maps(self) -> Answers:
        """Anomaly scores, or else confidences."""
        answers = self._match(("scores", "confidence"))
        absent = [
            stem_of(key, self.truth.frames[key].subset) for key in answers.lacking("scores", "confidence")
        ]
        if len(absent) == len(answers.frames) and not answers.problems:
            raise InputError(
                f"{self.where} has no scores for this truth; name them like {absent[0]}.png, .npy or .hdf5, "
                f"or give a raw BRAVO submission, with {absent[0]}_conf.png"
            )
        missing = answers.missing({name: f"the score map for {name}" for name in absent})
        refuse_all(
            f"{self.where} {_INCOMPLETE}",
            answers.problems + answers.doubled("scores", "confidence") + missing,
        )
        return answers

    def raw_predictions(self) -> dict[str, Member]:
        """The `_pred.png` of each frame that has one."""
        frames = self._match(["prediction"]).frames
        return {key: files["prediction"] for key, files in frames.items() if files}

    def samples(self) -> dict[str, Member]:
        """Each frame's `_samples.bin`."""
        answers = self._match(["samples"])
        if self._is_empty(answers):
            raise InputError(f"{self.where} holds no *{SAMPLES_SUFFIX}; make it with `corruptions sample`")
        refuse_all(
            f"{self.where} does not fit the truth; make samples for it with `corruptions sample`:",
            answers.problems
            + answers.missing({key: key + SAMPLES_SUFFIX for key in answers.lacking("samples")}),
        )
        return {key: files["samples"] for key, files in answers.frames.items()}

    def models(self) -> Mapping[str, Any]:
        """The models that `predict` recorded and how it ran them, as entries of a result's inputs."""
        for member in self.members:
            if member.name.rpartition("/")[2] == "predict.json":
                with suppress(ValueError, KeyError, TypeError):  # No score depends on it.
                    settings = json.loads(member.read())["settings"]
                    return {
                        "models": list(map(str, settings["models"])),
                        "outputs": [{"kind": str(own["kind"])} for own in settings.get("outputs", ())],
                        **{
                            key: str(settings[key])
                            for key in ("confidence", "description")
                            if key in settings
                        },
                    }
        return {}
