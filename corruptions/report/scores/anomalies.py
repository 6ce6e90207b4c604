"""How many objects an anomaly score finds, and how far away."""

from corruptions.evaluation.anomaly.distances import Detection
from corruptions.evaluation.anomaly.results import AnomalyEvaluation
from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.report.scores.tables import Figure, Rows, Table, shown
from corruptions.report.scores.wording import FOUND_MEANS, listed


def distance_table(result: AnomalyEvaluation) -> Table:
    rows: Rows = [
        [subset, band.name, band.objects, Figure(band.found, band.interval)]
        for subset, detection in result.detection.items()
        for band in detection.bands
    ]
    columns = ("subset", "distance", "objects", "found")
    return Table("distances", "Objects found by distance", columns, rows, FOUND_MEANS)


def _reach(subset: str, detection: Detection) -> str:
    if detection.half_missed_m is None:
        return f"In {subset}, {detection.undefined}."
    return f"In {subset}, half are missed from about {detection.half_missed_m:.0f} m."


def anomaly_sentences(result: AnomalyEvaluation) -> dict[str, str]:
    shares = {
        name: Measure(track.metrics.get("objects_found"), track.intervals.get("objects_found"))
        for name, track in result.tracks.items()
    }
    found = [f"{shown(share, '%')} in {name}" for name, share in shares.items() if share.value is not None]
    answers = {
        "Does it notice unknown objects?": found
        and f"Of the unknown objects, it finds {listed(found)}. {FOUND_MEANS}",
        "How far does it see them?": " ".join(_reach(*item) for item in result.detection.items()),
    }
    return {question: text for question, text in answers.items() if text}
