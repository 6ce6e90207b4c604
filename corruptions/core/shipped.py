"""Where the recipes and layouts that come with the package lie."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

# A wheel holds them inside the package, and a checkout beside it.
SHIPPED = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"
