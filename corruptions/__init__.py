"""Regenerate BRAVO-style corruptions of Cityscapes, audit their masks, and score models offline.

The names here are the public library. Each is imported on first use, so that the command starts quickly.
"""

import importlib
from typing import Any

__version__ = "0.3.0"

_NAMES_BY_MODULE = {
    "assets.library": ("AssetLibrary",),
    "audit.datasets": ("audit_dataset",),
    "audit.findings": ("Finding",),
    "audit.result": ("Audit",),
    "core.conditions": ("Condition",),
    "core.errors": ("CheckError", "InputError"),
    "datasets": ("CorruptedDataset", "Item", "corrupt"),
    "effects.base": ("Effect",),
    "effects.registry": ("load_plugin", "register_effect"),
    "evaluation.anomaly.score": ("score_anomalies",),
    "evaluation.compare": ("compare",),
    "evaluation.evaluate": ("evaluate",),
    "evaluation.anomaly.components": ("SizeLimits",),
    "evaluation.figures.bootstrap": ("Estimate", "Measure"),
    "evaluation.options": ("Bootstrap", "Options"),
    "evaluation.results.documents": (
        "AnomalyEvaluation",
        "Change",
        "ChangeComparison",
        "Comparison",
        "Evaluation",
        "Result",
        "SweepEvaluation",
    ),
    "evaluation.provenance": ("SubsetInfo",),
    "evaluation.results.table": ("Key", "Table"),
    "evaluation.results.files": ("read_result",),
    "evaluation.scorer": ("Scorer", "SweepScorer"),
    "exporting.export": ("export",),
    "formats.manifest": ("Header",),
    "formats.source_layouts": ("SourceLayout",),
    "generation.generate": ("generate", "replay", "replay_levels"),
    "generation.job": ("Job",),
    "generation.plan": ("PlannedFrame",),
    "generation.recipe": ("Recipe", "load_recipe"),
    "generation.run": ("Shard",),
    "generation.selection": ("Filter",),
    "generation.summary": ("Summary",),
    "generation.verify": ("Verification", "verify"),
    "models.baseline": ("BaselineCard", "fit_baseline"),
    "models.benchmark": ("benchmark",),
    "models.cards": ("ModelCard",),
    "models.options": ("Inference", "Runtime"),
    "models.predict": ("PredictSummary", "predict"),
    "models.predictor": ("Predictor", "load_predictor"),
    "models.scores": ("Prediction",),
    "scene.camera": ("Camera",),
    "scene.scene": ("Frame", "InsertedObject", "Scene"),
    "training": ("RandomCorruption",),
    "tuning.fitting": ("fit_levels",),
    "tuning.ladder": ("FittedLevel", "Ladder"),
    "tuning.tune": ("tune",),
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
