"""Whom a model loses and where, in words."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.evaluation.figures.traits import CLEAN
from corruptions.evaluation.road_users.answers import breaking_points
from corruptions.evaluation.road_users.breaking import (
    FEWEST_SCENES,
    FEWEST_USERS,
    HALF,
    TENTH,
    BreakingPoint,
    Ends,
    Endurance,
    counted_subsets,
    endurance,
    exposed_subsets,
    ladder,
    levels_of,
    nearest_reach,
    runs_one_way,
    swept_subsets,
)
from corruptions.evaluation.road_users.census import GROUPS, Group
from corruptions.evaluation.road_users.close_ups import NEAR_M
from corruptions.evaluation.road_users.figures import REACHES, SWAMPED_SHARE
from corruptions.report.scores.tables import shown
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import counted, level_text, listed

FOUND_MEANS = "A road user is found if at least half of its pixels get a class of its group."
FATES_MEAN = (
    f"{FOUND_MEANS} The rest are missed on the clean frame too, or else hidden if the mask covers more than "
    "half of them, or else lost while visible."
)
BREAKING_MEANS = (
    "A breaking point is where a share of those found on clean frames is first lost or hidden. In a frame "
    f"where a group's classes cover over {SWAMPED_SHARE:.0%} of the free road or of the whole background, "
    "all of that group counts as lost. Points are interpolated between the tested levels, and never beyond "
    "them."
)
_NOUNS = {"people": ("person", "people"), "vehicles": ("vehicle", "vehicles")}
_MOST_SUBSETS = 2  # That get a sentence; the table has them all.
_MOST_COMPANIONS = 4  # Of the main quantity, in a sentence.
_NOTABLE_PHANTOMS = 0.1  # For each frame, beyond those of the clean frames.
_FLOODED_ROAD = 0.05  # A model that takes more of the free road for a group finds its members by default.


def _percent(measure: Measure) -> str:
    return shown(measure, "%", decimals=0)


def _bracket(ends: Ends, tested: tuple[float, float], number: Callable[[float], str]) -> str:
    """An interval in rising order. An end outside the `tested` range only names that range's end."""
    rising = tested[0] < tested[1]
    beyond = ("under", "over") if rising else ("over", "under")
    texts = [
        f"{word} {number(limit)}" if end is None else number(end)
        for end, limit, word in zip(ends, tested, beyond, strict=True)
    ]
    return f"[{', '.join(texts if rising else texts[::-1])}]"


def point_text(view: View, point: BreakingPoint, *, in_full: bool = False) -> str:
    """Such as 'at 140 m of visibility [110, 190]'. `in_full` adds all else that holds there."""
    if point.outcome == "too few" or point.severity is None:
        return "too few to say"
    conditions = ladder(view.scores, point.subset)
    in_units, levels = runs_one_way(conditions), list(conditions)
    main = point.conditions[0] if in_units else None
    where = main.phrase() if main else f"severity {point.severity:.2g}"
    if point.outcome == "never" and point.severity_interval:
        first = (
            main.amount(point.interval[0]) if main and point.interval else f"{point.severity_interval[0]:.2g}"
        )
        where += f" [but perhaps at {first}]"
    elif main and point.interval:
        tested = conditions[levels[0]][0].value, conditions[levels[-1]][0].value
        where += f" {_bracket(point.interval, tested, main.number)}"
    elif point.severity_interval:
        where += f" {_bracket(point.severity_interval, (levels[0], levels[-1]), '{:.2g}'.format)}"
    if in_full and (others := [own.phrase() for own in point.conditions if own is not main]):
        if len(others) > _MOST_COMPANIONS:
            others[_MOST_COMPANIONS - 1 :] = [f"{len(others) - _MOST_COMPANIONS + 1} more changes"]
        where += f" (with {listed(others)})"
    return {"between": "at", "mildest": "already at", "never": "not even at"}[point.outcome] + f" {where}"


def reach_text(within_m: float | None) -> str:
    return next(reach for reach, far_m in REACHES.items() if far_m == within_m)


def _whom(group: Group, count: int, within_m: float | None) -> str:
    return f"the {count} {group} {reach_text(within_m)} that it finds on clean frames"


def _too_few(group: Group, found: int, scenes: int) -> str:
    return (
        f"There are too few {group} to say where it loses them: it finds {found} on the clean frames, in "
        f"{counted(scenes, 'scene')}, and that takes {FEWEST_USERS} in {FEWEST_SCENES}."
    )


def _urgency(pair: Sequence[BreakingPoint]) -> list[float]:
    return [point.severity or 0 if point.outcome in ("between", "mildest") else math.inf for point in pair]


def points_by_urgency(view: View, group: Group) -> list[tuple[BreakingPoint, BreakingPoint]]:
    """For each subset where half and a tenth are lost, the earliest first."""
    points = {(p.subset, p.share): p for p in breaking_points(view.scores, view.model) if p.group == group}
    return sorted(((points[s, HALF], points[s, TENTH]) for s in swept_subsets(view.scores)), key=_urgency)


def _subset_sentence(view: View, half: BreakingPoint, tenth: BreakingPoint) -> str:
    opening = f"In {half.subset}, of {_whom(half.group, half.found_when_clean, half.within_m)}, it loses"
    if half.outcome == "never":
        return (
            f"{opening} a tenth {point_text(view, tenth, in_full=True)}, and half {point_text(view, half)}."
        )
    text = f"{opening} half {point_text(view, half, in_full=True)}"
    if half.outcome == "mildest":
        return f"{text}, the mildest that was tested."
    mildest = ", the mildest that was tested" * (tenth.outcome == "mildest")
    return f"{text}, and a tenth {point_text(view, tenth)}{mildest}."


def _breaking_sentences(view: View, group: Group, most: int) -> list[str]:
    pairs = points_by_urgency(view, group)
    told = [pair for pair in pairs if pair[0].outcome != "too few"]
    if not told:
        best = max((half for half, _ in pairs), key=lambda point: point.found_when_clean)
        return [_too_few(group, best.found_when_clean, best.scenes)]
    harmed = [pair for pair in told if pair[1].outcome != "never"]
    sentences = [_subset_sentence(view, *pair) for pair in harmed[:most]]
    if any(half.within_m != NEAR_M for half, _ in harmed[:most]):
        sentences.append(f"Within {NEAR_M} m there are too few to go by.")
    if further := [half.subset for half, _ in harmed[most:]]:
        sentences.append(f"It also loses a tenth or more in {listed(further)}.")
    if spared := [half for half, tenth in told if tenth.outcome == "never"]:
        reaches = listed(list(dict.fromkeys(reach_text(half.within_m) for half in spared)))
        subsets = listed([half.subset for half in spared])
        sentences.append(f"It lost under a tenth of the {group} {reaches} at every level of {subsets}.")
        if unsure := [
            tenth.subset for _, tenth in told if tenth.outcome == "never" and tenth.severity_interval
        ]:
            sentences.append(f"The intervals do not rule out a tenth in {listed(unsure)}.")
    if few := [half.subset for half, _ in pairs if half.outcome == "too few"]:
        sentences.append(f"There are too few {group} to tell in {listed(few)}.")
    return sentences


def _one_level_sentence(view: View, subset: str, group: Group) -> tuple[float, str]:
    """How many are gone, and the sentence."""
    scores, [level] = view.scores, view.scores.levels[subset][-1:]
    where = f"In {subset}" + (f" at {level_text(level, view.conditions(subset, level))}" if level else "")
    if subset in scores.paired and (reach := nearest_reach(scores, [view.model], subset, group)):
        loss = view.measure(subset, level, f"{group}_loss", reach)
        count = scores.table.estimate(view.model, subset, level, f"{group}_loss", reach).trials
        return (
            loss.value or 0,
            f"{where}, it loses {_percent(loss)} of {_whom(group, count, REACHES[reach])}.",
        )
    found, hidden = (view.measure(subset, level, f"{group}_{fate}") for fate in ("found", "hidden"))
    count = scores.table.estimate(view.model, subset, level, f"{group}_found").trials
    if found.value is None:
        return -1, f"{subset} has no {group}."
    if count < FEWEST_USERS:
        whom = counted(count, *_NOUNS[group])
        return -1, f"{where}, it finds {round(found.value * count)} of {whom}, which is too few to go by."
    masked = f", and the mask hides another {hidden.value:.0%}" if hidden.value else ""
    clean = view.measure(subset, level, f"{group}_found", CLEAN).value
    control = "" if clean is None else f", against {clean:.0%} on its clean frames"
    return 1 - found.value, f"{where}, it finds {_percent(found)} of the {count} {group}{control}{masked}."


def _clean_sentence(view: View, group: Group) -> str:
    """Breaking points leave out those whom the model never finds, so it says how many those are."""
    subsets = [subset for subset in counted_subsets(view.scores) if subset in view.scores.paired]
    rows = {s: view.scores.table.estimate(view.model, s, 0, f"{group}_found") for s in subsets}
    fullest = max(rows, key=lambda subset: (rows[subset].groups, -rows[subset].trials), default=None)
    if fullest is None or rows[fullest].trials < FEWEST_USERS:
        return ""
    found = _percent(view.measure(fullest, 0, f"{group}_found"))
    return f"On clean frames it finds {found} of all {rows[fullest].trials} {group}."


def _group_answer(view: View, group: Group) -> str:
    most, swept = _MOST_SUBSETS if group == "people" else 1, swept_subsets(view.scores)
    sentences = _breaking_sentences(view, group, most) if swept else []
    single = [_one_level_sentence(view, s, group) for s in exposed_subsets(view.scores) if s not in swept]
    sentences += [text for _, text in sorted(single, key=lambda pair: -pair[0])[:most]]
    return " ".join(filter(None, [*sentences, _clean_sentence(view, group)]))


def _phantom_sentence(view: View, group: Group) -> str:
    def value(subset: str, level: float | None, figure: str = "phantoms") -> float:
        return view.measure(subset, level, f"{group}_{figure}").value or 0

    def named(subset: str, level: float | None) -> str:
        return subset + (f" at {view.condition(subset, level) or f'severity {level:g}'}" if level else "")

    places = view.places(f"{group}_phantoms")
    flooded = max(places, key=lambda place: value(place[0], place[1], "phantom_road"))
    if (share := value(*flooded, "phantom_road")) > _FLOODED_ROAD:
        return (
            f"In {named(*flooded)}, it takes {share:.0%} of the free road for {group}, so it may find some "
            "of them there without seeing them."
        )
    subset, level = max(places, key=lambda place: value(*place) - value(place[0], 0))
    if value(subset, level) - value(subset, 0) < _NOTABLE_PHANTOMS:
        return ""
    clean = f", against {value(subset, 0):.1f} on clean frames" if subset in view.scores.paired else ""
    return (
        f"In {named(subset, level)}, it sees {value(subset, level):.1f} {group} a frame on free road{clean}."
    )


def road_user_answers(view: View) -> dict[str, str]:
    """One model's, by their questions."""
    if not counted_subsets(view.scores):
        return {}
    answers = {f"Which {group} are lost?": _group_answer(view, group) for group in GROUPS}
    answers["Any phantoms?"] = " ".join(filter(None, (_phantom_sentence(view, group) for group in GROUPS)))
    return {question: text for question, text in answers.items() if text}


def _ranking_sentence(view: View, places: Sequence[Endurance]) -> str:
    first = places[0].point
    steps = [f"{view.names[place.model]} {point_text(view, place.point)}" for place in places]
    pairs = [
        f"{view.names[place.model]} surely lasts longer than {view.names[after.model]}"
        for place, after in pairwise(places)
        if place.surely_beyond_next
    ]
    judged = any(place.surely_beyond_next is not None for place in places)
    verdict = f" {'; '.join(pairs)}." if pairs else " No model surely lasts longer than the next." * judged
    return (
        f"In {first.subset}, each model loses half of the people {reach_text(first.within_m)} that it finds "
        f"on clean frames: {'; '.join(steps)}.{verdict} {view.companions_note([first.subset])}"
    ).strip()


def rankings_by_urgency(view: View, group: Group) -> list[list[Endurance]]:
    """Those of the subsets that have enough road users, by where their last model loses half."""
    rankings = filter(None, (endurance(view.scores, subset, group) for subset in swept_subsets(view.scores)))
    return sorted(rankings, key=lambda places: _urgency([place.point for place in reversed(places)]))


def unranked_notes(view: View, group: Group) -> list[str]:
    """Which models a ranking by breaking points leaves out, and why."""
    scores = view.scores
    blind = [model for model in scores.models if scores.near_chance(model)]
    few = [
        model
        for model in scores.models
        if model not in blind
        and not all(nearest_reach(scores, [model], subset, group) for subset in swept_subsets(scores))
    ]
    reasons = {"for being near chance": blind, f"where too few {group} are found on clean frames": few}
    return [
        f"Not ranked by the {group} they keep, {reason}: {listed([view.names[model] for model in models])}."
        for reason, models in reasons.items()
        if models
    ]


def ranking_answers(view: View) -> dict[str, str]:
    """Several models', by their questions."""
    if not swept_subsets(view.scores):
        return {}
    rankings = rankings_by_urgency(view, "people")
    broken = [places for places in rankings if places[-1].point.outcome != "never"]
    sentences = [_ranking_sentence(view, places) for places in broken[:_MOST_SUBSETS]]
    if rankings and not broken:
        sentences = ["At no tested level does a model lose half of the people that it finds on clean frames."]
        if any(place.point.severity_interval for places in rankings for place in places):
            sentences.append("The intervals do not rule that out.")
    sentences += unranked_notes(view, "people")
    return {"Which keeps people longest?": " ".join(sentences)}


def census_note(view: View) -> str:
    """How road users were told apart, and where their distances come from."""
    details = (
        view.scores.details[s, view.scores.levels[s][0]].road_users for s in counted_subsets(view.scores)
    )
    counts = [count for own in details if own for count in own.counts.values()]
    whole, regions, stereo, small = (
        sum(getattr(count, name) for count in counts)
        for name in ("counted", "regions", "by_stereo", "too_small")
    )
    if not whole:
        return ""

    def split(part: int, none: str, every: str, some: str) -> str:
        return none if not part else every if part == whole else some.format(f"{max(part / whole, 0.01):.0%}")

    told = split(
        regions,
        "Road users are the source's instances.",
        "The source has no instances, so road users are connected regions of a class, which may hold "
        "several.",
        "Road users are the source's instances, but {} are connected regions of a class, where it has none.",
    )
    measured = split(
        stereo,
        "Distances are estimated from the labels, not measured.",
        "Distances are from stereo.",
        "Distances are from stereo for {} of them, and else estimated from the labels.",
    )
    left_out = f" Another {max(small / whole, 0.01):.0%} are too small to count." if small else ""
    return f"{told} {measured}{left_out}"


def shown_levels(view: View, subset: str) -> list[float | None]:
    """With 0, if the clean frames were predicted."""
    return (
        [0.0, *levels_of(view.scores, subset)] if subset in view.scores.paired else view.scores.levels[subset]
    )
