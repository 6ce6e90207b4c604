"""Any model, as a Python function from a picture to class scores."""

import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from corruptions.core.arrays import F32, U8
from corruptions.core.classes import CLASS_COUNT
from corruptions.core.errors import InputError
from corruptions.models.scores import Scores

# Takes 8-bit RGB of shape (rows, columns, 3). Returns an array or tensor of logits or probabilities.
ModelFunction = Callable[[U8], Any]

FUNCTION_NAME = re.compile(r"(?P<module>.+\.py|\w+(\.\w+)*):(?P<function>\w+(\.\w+)*)")

# How far from 1 the sum of a pixel's probabilities may be, given that bfloat16 has 8 significant bits.
_SUM_TOLERANCE = 0.02


def import_function(name: str) -> ModelFunction:
    """The function that `module:function` or `path/file.py:function` names. The module's code is run."""
    where, _, attributes = name.rpartition(":")
    file = Path(where).absolute() if where.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"--model {name}: there is no file {where}")
    folder = str(file.parent if file else Path.cwd())
    if folder not in sys.path:  # As `python file.py` and `python -m module` do; it may import its neighbours.
        sys.path.insert(0, folder)
    try:
        module = importlib.import_module(file.stem if file else where)
    except ModuleNotFoundError as error:
        raise InputError(
            f"--model {name}: {error}; install it, or give a file as path/file.py:function"
        ) from error
    if file and not (module.__file__ and file.samefile(module.__file__)):
        raise InputError(f"--model {name}: another module is already called {file.stem}; rename the file")
    function: Any = module
    for attribute in attributes.split("."):
        function = getattr(function, attribute, None)
    if not callable(function):
        raise InputError(f"--model {name}: {where} has no function {attributes!r}")
    return function


def _class_planes(output: Any, name: str) -> F32:
    if hasattr(output, "detach") and output.is_floating_point():  # A PyTorch tensor, on any device.
        output = output.detach().float().cpu().numpy()
    wanted = f"return floating-point scores of shape ({CLASS_COUNT}, rows, columns), in train-id order"
    if not isinstance(output, np.ndarray) or output.dtype.kind != "f":
        raise InputError(f"{name} returned {getattr(output, 'dtype', type(output).__name__)}; {wanted}")
    values = output[0] if output.ndim == 4 and len(output) == 1 else output
    if values.ndim != 3 or not values.size or CLASS_COUNT not in (values.shape[0], values.shape[2]):
        raise InputError(f"{name} returned shape {output.shape}; {wanted}")
    # A copy, since the function may reuse its buffer.
    return np.array(
        values if len(values) == CLASS_COUNT else np.moveaxis(values, 2, 0), np.float32, order="C"
    )


def function_scores(function: ModelFunction, name: str, image: U8) -> Scores:
    """Call the function on a copy of the picture. Scores that sum to 1 everywhere are probabilities."""
    values = _class_planes(function(image.copy()), name)
    if values.min() >= 0 and np.abs(values.sum(axis=0) - 1).max() <= _SUM_TOLERANCE:
        return Scores(values, "probabilities")
    # A class that is ruled out has the logit minus infinity, which cannot be interpolated.
    return Scores(np.nan_to_num(values, copy=False, nan=np.nan, posinf=np.inf, neginf=-1e4), "logits")
