"""What holds for the package as a whole: its public names, its layers, and a light start."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import corruptions

PACKAGE = Path(corruptions.__file__).parent


def imported_parts(folder):
    trees = (ast.parse(path.read_text()) for path in folder.rglob("*.py"))
    modules = {node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    return {module.split(".")[1] for module in modules if module and module.startswith("corruptions.")}


def modules_after(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stderr.split()
    )


def test_the_public_names_are_documented_and_need_no_pytorch():
    assert all(
        callable(value := getattr(corruptions, name)) and value.__doc__ for name in corruptions.__all__
    )
    assert "torch" not in modules_after("exec('from corruptions import *')")


def test_help_imports_nothing_heavy():
    modules = modules_after("from corruptions.commands import main; main(['--help'])")
    assert "typer" in modules and not modules & {"numpy", "numba", "pydantic", "cv2", "PIL", "yaml", "torch"}


def test_core_stands_alone_and_scoring_knows_nothing_of_generating():
    assert imported_parts(PACKAGE / "core") == {"core"}
    assert not imported_parts(PACKAGE / "evaluation") & {"effects", "generation"}


@pytest.mark.parametrize(
    "part", sorted({p.parent.name for p in PACKAGE.glob("*/__init__.py")} - {"commands"})
)
def test_nothing_imports_the_commands(part):
    assert "commands" not in imported_parts(PACKAGE / part)


def test_generating_auditing_and_reporting_import_in_one_direction():
    assert not imported_parts(PACKAGE / "generation") & {"audit", "report"}
    assert "report" not in imported_parts(PACKAGE / "audit")
