"""Built-in 3D props: seeded models of everyday things."""

from corruptions.assets.props.designs import DESIGNS
from corruptions.assets.props.designs.base import draw_specimen
from corruptions.assets.specimen import Specimen
from corruptions.core.errors import InputError, suggestion
from corruptions.core.seeding import Rng

__all__ = ["CLASSES", "specimen"]

CLASSES: tuple[str, ...] = tuple(DESIGNS)


def specimen(name: str, seed: int) -> Specimen:
    """The prop that a seed gives: one of the class's designs, in one of its sizes."""
    if name not in DESIGNS:
        raise InputError(
            f"There is no prop {name!r}{suggestion(name, CLASSES)} The props: {', '.join(CLASSES)}"
        )
    return draw_specimen(DESIGNS[name], Rng("prop", name, int(seed)))
