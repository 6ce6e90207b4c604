"""The gravest losses as a report shows them."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace

from corruptions.evaluation.road_users.answers import LostUser, lost_user
from corruptions.evaluation.road_users.close_ups import first_screen
from corruptions.report.scores.panels import Panel
from corruptions.report.scores.view import View

_MOST_MODELS_SHOWN = 2  # On the first screen.


@dataclass(frozen=True)
class CloseUp:
    headline: str
    key: str
    panels: list[Panel]
    command: str | None


def _captions(view: View, user: LostUser) -> tuple[str, str, str]:
    return (
        f"clean: {user.recognised_when_clean:.0%} right",
        view.condition(user.subset, user.severity) or "corrupted",
        f"predicted: {user.recognised:.0%} right",
    )


def _headline(user: LostUser) -> str:
    distance = f"{'' if user.by_stereo else 'about '}{user.distance_m:.0f} m"
    fate = "hidden" if user.fate == "hidden" else "lost while visible"
    return f"A {user.class_name} at {distance} is {fate} in {user.subset} at severity {user.severity:g}"


def close_ups(view: View) -> list[CloseUp]:
    """One model's, if scenes may be shown and were kept."""
    tallies = {place: own.road_users.tally for place, own in view.scores.details.items() if own.road_users}
    shown = []
    for place, loss in first_screen({place: own.listed.gravest for place, own in tallies.items()}):
        if not (view.pictures and loss.panels):
            continue
        user = lost_user(tallies[place], *place, loss)
        pictures = zip(_captions(view, user), loss.panels, strict=True)
        panels = [Panel(caption, "image/jpeg", base64.b64decode(content)) for caption, content in pictures]
        shown.append(CloseUp(_headline(user), user.key, panels, view.command(*place, user.key)))
    return shown


def gravest_of_each(view: View, models: Sequence[str]) -> list[CloseUp]:
    """The first loss of each of the leading `models`. Their own sections have the rest."""
    return [
        replace(loss, headline=f"{view.names[model]}: {loss.headline}")
        for model in models[:_MOST_MODELS_SHOWN]
        for loss in close_ups(view.of_model(model))[:1]
    ]
