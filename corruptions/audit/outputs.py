"""Keeps an audit's own files from replacing anything else."""

from collections.abc import Sequence
from pathlib import Path

from corruptions.audit.result import Audit
from corruptions.core.errors import refuse_all
from corruptions.formats.files import refuse_inside, replaceable

_MARK = Audit.model_fields["format"].default  # Both the JSON and the page begin with it.


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before the work, a path that lies inside an input or holds no earlier audit."""
    for output in outputs:
        refuse_inside(output, inputs)
    problems = [f"{path} exists and is no earlier audit" for path in outputs if not replaceable(path, _MARK)]
    problems += [f"{p} is a file, not a folder" for path in outputs for p in path.parents if p.is_file()]
    if len({path.resolve() for path in outputs}) < len(outputs):
        problems.append(f"{outputs[0]} is named for both the JSON and the page")
    refuse_all("Choose another place for the results:", problems)
