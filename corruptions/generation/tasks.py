"""What a worker does with one scene, which it decodes once for all subsets and severities."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from corruptions.core.arrays import pixel_digest
from corruptions.core.errors import FrameError, InputError
from corruptions.effects.registry import built_in_effects
from corruptions.formats.images import encode_png
from corruptions.formats.manifest import Row, Step
from corruptions.formats.scene_files import SceneFiles, input_digests
from corruptions.formats.trees import file_member
from corruptions.generation.output import Output, StoredRow
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.renderer import Renderer
from corruptions.generation.rows import SceneRows, stored_arrays
from corruptions.generation.verify import edited_truth, file_faults
from corruptions.scene.scene import Scene

# A frame to sample afresh, or a row to reproduce.
Order = PlannedFrame | StoredRow


@dataclass(frozen=True)
class SceneTask:
    renderer: Renderer
    files: SceneFiles
    orders: list[tuple[Output, Order]]


@dataclass
class SceneResult:
    frames: int  # How many orders were dealt with, well or not.
    unreadable: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)  # From what a stored row says.
    damaged: list[tuple[float, str]] = field(default_factory=list)  # (severity, key) of frames to make again.
    edited: list[str] = field(default_factory=list)  # Their sound truth files that have other pixels.


def _changed_inputs(task: SceneTask, inputs: dict[str, str], row: Row, severity: float) -> Iterator[str]:
    if inputs.keys() != row.inputs.keys():
        yield f"{row.scene}: the source gives {', '.join(inputs)} in place of {', '.join(row.inputs)}"
    elif changed := [name for name in inputs if inputs[name] != row.inputs[name]]:
        yield f"{row.scene}: the source has a different {' and '.join(changed)}"
    now = {(use.name, use.digest) for use in task.renderer.assets(row.steps, severity)}  # Under any licence.
    yield from (f"the {a.kind} {a.name!r} is different" for a in row.assets if (a.name, a.digest) not in now)


def _changed_code(renderer: Renderer, scene: Scene, row: Row, severity: float) -> Iterator[str]:
    """Someone who is still writing an effect does not raise its version with each edit."""
    if outside := [step.effect for step in row.steps if step.effect not in built_in_effects()]:
        arrays = stored_arrays(renderer.render(scene, row.steps, severity)[0])
        if {role: pixel_digest(array) for role, array in arrays.items()} != row.digests:
            yield f"the code of the effect {' or '.join(outside)} now gives other pixels"


def check_finished(task: SceneTask) -> SceneResult:
    """See whether finished frames still have the inputs, assets and files that their rows say."""
    result = SceneResult(len(task.orders))
    try:
        scene = task.renderer.read(task.files)
        inputs = input_digests(scene, task.renderer.recipe.extra_inputs)
        for output, order in task.orders:
            assert isinstance(order, StoredRow)
            row, severity = order.row(), output.header.severity
            result.differences += _changed_inputs(task, inputs, row, severity)
            if order is task.orders[0][1] and not result.differences:
                result.differences += _changed_code(task.renderer, scene, row, severity)
            files = {role: file_member(output.path / name) for role, name in output.header.files(row).items()}
            if file_faults(files, row.digests):
                result.damaged.append((severity, row.key))
                result.edited += edited_truth(files, row.digests)
    except FrameError:
        raise
    except InputError as error:
        result.unreadable.append(str(error))
    return result


class _SceneWriter:
    def __init__(self, task: SceneTask, scene: Scene) -> None:
        self.task, self.renderer, self.scene = task, task.renderer, scene
        self.rows = SceneRows(self.renderer, scene)
        self.steps: dict[str, tuple[Step, ...]] = {}
        # Most frames keep the scene's labels, and all at severity 0 its image.
        self.encoded: dict[str, bytes] = {}

    def make(self, output: Output, order: Order) -> list[str]:
        """Write one frame, unless it differs from its stored row; then say how."""
        severity = output.header.severity
        if isinstance(order, StoredRow):
            row = order.row()
            if changes := list(_changed_inputs(self.task, self.rows.inputs, row, severity)):
                return changes
            frame, _ = self.renderer.render(self.scene, row.steps, severity)
            if (digests := self.rows.digests(frame)) != row.digests:
                roles = [role for role in digests | row.digests if digests.get(role) != row.digests.get(role)]
                return [f"{row.key}: the {' and '.join(roles)} came out different"]
        else:
            if order.key not in self.steps:
                self.steps[order.key] = self.renderer.sample(self.scene, order)
            frame, owners = self.renderer.render(self.scene, self.steps[order.key], severity)
            row = self.rows.row(order, self.steps[order.key], severity, frame, owners)
        paths = output.header.paths(order.subset, order.stem)
        for role, array in stored_arrays(frame).items():
            png = self.encoded.get(row.digests[role]) or encode_png(array)
            if role == "labels" or severity == 0:
                self.encoded[row.digests[role]] = png
            output.write(paths[role], png)
        output.record(row)
        return []


def make_frames(task: SceneTask) -> SceneResult:
    """Render and write a scene's frames. An unreadable input stops this scene and no other."""
    result = SceneResult(len(task.orders))
    try:
        writer = _SceneWriter(task, task.renderer.read(task.files))
        for output, order in task.orders:
            result.differences += writer.make(output, order)
    except FrameError:
        raise
    except InputError as error:
        result.unreadable.append(str(error))
    return result
