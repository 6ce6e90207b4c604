"""Any model, as a Python function from a picture to class scores."""

import re
from collections.abc import Callable
from typing import Any

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError
from corruptions.core.user_code import IsolatedModule

# Takes 8-bit RGB of shape (rows, columns, 3). Returns an array or tensor of logits, probabilities or classes.
ModelFunction = Callable[[U8], Any]

FUNCTION_NAME = re.compile(r"(?P<module>.+\.py|\w+(\.\w+)*):(?P<function>\w+(\.\w+)*)")


class NamedFunction:
    """What `module:function` or `path/file.py:function` names. The module's code is run.

    `modules` holds those that were run for other models, so that two functions of one file share it.
    """

    def __init__(self, name: str, modules: dict[str, IsolatedModule]) -> None:
        where, _, attributes = name.rpartition(":")
        if where not in modules:
            modules[where] = IsolatedModule(where, f"--model {name}")
        self.code = modules[where]
        self._function: Any = self.code.module
        with self.code.active():
            for attribute in attributes.split("."):
                self._function = getattr(self._function, attribute, None)
        if not callable(self._function):
            raise InputError(f"--model {name}: {where} has no function {attributes!r}")

    def __call__(self, *arguments: Any) -> Any:
        with self.code.active():
            return self._function(*arguments)
