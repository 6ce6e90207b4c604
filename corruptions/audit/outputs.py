"""Keeps an audit's own files from replacing anything else."""

from collections.abc import Sequence
from pathlib import Path

from corruptions.audit.result import Audit
from corruptions.core.errors import refuse_all

_MARK = Audit.model_fields["format"].default.encode()  # Both the JSON and the page begin with it.


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before the work, a path that lies among the inputs' files or holds no earlier audit."""
    problems = []
    for index, output in enumerate(outputs):
        path = output.resolve()
        if path in [earlier.resolve() for earlier in outputs[:index]]:
            problems.append(f"{output} is named for both the JSON and the page")
        elif inside := [root for root in inputs if path.parent.parent.is_relative_to(root.resolve())]:
            problems.append(f"{output} lies among the files of {inside[0]}")
        elif path.exists() and not _replaceable(path):
            problems.append(f"{output} exists and is no earlier audit")
    refuse_all("Choose another place for the results:", problems)


def _replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(256)
    return not head or _MARK in head
