"""What the generator asks of an effect."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, Generic, TypeVar

from corruptions.assets.library import AssetLibrary
from corruptions.core.conditions import Condition, level_conditions
from corruptions.core.records import AssetUse, MaskRule, Record, level_lists
from corruptions.core.seeding import Rng
from corruptions.formats.bravo import NamingKind, Scoring
from corruptions.formats.scene_files import Extra
from corruptions.scene.scene import Frame, Layout, Scene

SettingsT = TypeVar("SettingsT", bound=Record)
ParametersT = TypeVar("ParametersT", bound=Record)


class Stage(IntEnum):
    """Where an effect acts. A chain goes through the stages in this order, as light does."""

    SKY = 1  # Cloud hides the sun.
    GROUND = 2  # The street gets a new surface.
    OBJECTS = 3  # Things stand on it.
    LAMPS = 4  # Other light falls on both.
    WET_ROAD = 5  # The paving mirrors all that.
    AIR = 6  # Fog and flakes lie between the street and the car.
    GLASS = 7  # The windscreen, or the glass before the lens.
    LENS = 8  # Light scatters inside it.
    SENSOR = 9  # The camera exposes and records.


@dataclass(frozen=True)
class Turn:
    """A frame's place in an effect's round-robin."""

    variant: str = ""  # One of the effect's `variants`.
    number: int = 0  # How many earlier frames of the subset have this variant.


class Effect(ABC, Generic[SettingsT, ParametersT]):
    """A corruption, in two steps: `sample` draws plain parameters, and `render` paints them.

    Parameters hold for every severity, which keeps the levels nested. They are stored in the manifest, and
    a replay calls only `assets` and `render`. An instance is built once in each process; building it must
    be cheap, and nothing that it caches may change a result.

    It keeps its `settings`, which are a `settings_type`, and the `library` of the user's assets as
    attributes.
    """

    name: ClassVar[str]  # What recipes call it. A built-in effect goes by its module's name instead.
    version: ClassVar[int]  # Raised whenever the pixels change.
    # Its section of a recipe. The defaults and their comments are those of the record's fields or, for a
    # built-in effect, in recipes/effects/.
    settings_type: type[SettingsT]
    parameters_type: type[ParametersT]  # What `sample` draws for one frame.

    # Where it acts. Without a stage it paints a finished picture, over all that a chain lists before it.
    stages: ClassVar[tuple[Stage, ...]] = ()
    naming: ClassVar[NamingKind] = "scene"  # With "object", frames are named `<variant>/<number>`.
    scoring: ClassVar[Scoring] = "semantic"  # For a subset that states none.
    needs_labels: ClassVar[bool] = False  # If set, a scene may be unable to take it, and `accepts` is asked.
    without_labels: ClassVar[str] = ""  # A sentence on what it leaves out for a source that has no labels.
    needs_scenes: ClassVar[bool] = False  # If set, `library.scenes` is filled.
    needs_inputs: ClassVar[tuple[Extra, ...]] = ()  # Read for every scene, whatever the recipe names.
    # If set, instances are read for the scenes that have them, which makes `Scene.depth` truer.
    wants_instances: ClassVar[bool] = False
    asset_option: ClassVar[str | None] = None  # Which of the library's folders a built-in effect reads.
    same_bits: ClassVar[bool] = True  # Whether every machine gives the same pixels. Manifests say if not.
    # How reports word its `Levels` keys, by their last name and with the main quantity first, such as
    # {'cover_share': '{} of the lens under mud'}. See `conditions`.
    level_wording: ClassVar[Mapping[str, str]] = {}

    def __init__(self, settings: SettingsT, library: AssetLibrary) -> None:
        self.settings = settings
        self.library = library

    def idle_keys(self) -> dict[str, str]:
        """The keys or groups that do nothing under these settings and assets, each with what it would need.

        Such as {'anywhere': 'placement: anywhere'}. A recipe in which the user changed one is refused.
        """
        return {}

    def conditions(self, severity: float) -> tuple[Condition, ...]:
        """What a `severity` above 0 means in the world's units: the main quantity, then all the others.

        By default these are the keys of `level_wording`, and then every other `Levels` key that changes, each
        in the unit that its name ends with. Keys that do nothing at this severity are left out, and so is an
        unworded key that only fades the effect in, once it has.
        """
        idle = self.idle_keys()
        lists = {
            path[-1]: levels for path, levels in level_lists(self.settings) if ".".join(path) not in idle
        }
        return level_conditions(lists, self.level_wording, severity)

    def mask_rule(self) -> MaskRule | None:
        """Where the mask ends. Without a rule, `audit` checks all but the mask against the scene's pixels."""
        return None

    def placed_at(self, scene: Scene, column: float, row: float) -> dict[str, Any]:
        """The settings, by 'key.path', that put the effect at a `column` and `row` of this `scene`.

        A click in `tune` applies them.
        """
        return {}

    def notes(self) -> tuple[str, ...]:
        """The sentences on what the user's assets change, for the terminal and the dataset's card."""
        return ()

    def packages(self) -> dict[str, str]:
        """The releases of others' packages that paint its pixels. They are part of a dataset's identity."""
        return {}

    def why_refused(self) -> str:
        """What a scene must have for `accepts`, to end the sentence 'The subset needs ...'."""
        return "enough free road or sidewalk"

    def variants(self) -> tuple[str, ...]:
        """What the frames go round-robin over, such as the object classes that have an asset."""
        return ("",)

    def missing_variants(self) -> tuple[str, ...]:
        """The classes that the recipe lists but that have no asset."""
        return ()

    def asset_names(self) -> tuple[str, ...]:
        """The user's assets that are on offer, sorted. They are part of a dataset's identity."""
        return ()

    def home(self, turn: Turn) -> str | None:
        """The id of the scene that this `turn`'s asset was made for, which the plan uses if it can."""
        return None

    def accepts(self, layout: Layout) -> frozenset[str]:
        """The variants that a scene of this `layout` can take. `sample` must succeed for each, always."""
        return frozenset(self.variants())

    def assets(self, parameters: ParametersT) -> tuple[AssetUse, ...]:
        """What `render` reads for these `parameters`, as it is now. A missing one raises `InputError`."""
        return ()

    @abstractmethod
    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> ParametersT:
        """Return the parameters of one frame of this `scene`, for this `turn`, drawn from `rng` alone."""

    @abstractmethod
    def render(self, scene: Scene, parameters: ParametersT, severity: float) -> Frame:
        """Return the `scene` painted with these `parameters` at a `severity` above 0, drawing nothing anew.

        In a chain, the scene is as the effects before this one left it.
        """

    def render_stage(self, stage: Stage, scene: Scene, parameters: ParametersT, severity: float) -> Frame:
        """Return the frame of one `stage` alone, for a chain in which other effects act between its stages.

        `scene`, `parameters` and `severity` are as in `render`.
        """
        raise NotImplementedError(f"{type(self).__name__} has several stages, so it must define render_stage")
