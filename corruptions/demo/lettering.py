"""Block capitals for shop fronts, signs and number plates."""

import numpy as np

from corruptions.render.materials import Material
from corruptions.render.mesh import Part
from corruptions.render.shapes import polygon

# Five rows from the top, each an octal digit whose bits are the three columns.
_GLYPHS = {
    "A": "25755",
    "B": "65656",
    "C": "34443",
    "E": "74647",
    "F": "74644",
    "H": "55755",
    "I": "72227",
    "K": "55655",
    "L": "44447",
    "M": "57755",
    "O": "75557",
    "P": "75744",
    "R": "65655",
    "S": "34216",
    "T": "72222",
    "U": "55557",
    "0": "75557",
    "3": "71317",
    "5": "74717",
    "7": "71122",
    " ": "00000",
}
_CELL = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])


def lettering(text: str, y: float, z: float, height: float, ink: Material, stretch: float = 1.0) -> Part:
    """Upright text, centred on x = 0 and on `y`, to be read from the near side."""
    cells = [
        (4 * position + column + 0.5 - 2 * len(text), 1.5 - row, 0)
        for position, letter in enumerate(text)
        for row, digit in enumerate(_GLYPHS[letter])
        for column in range(3)
        if int(digit) & (4 >> column)
    ]
    corners = (np.array(cells)[:, None] + _CELL) * (stretch * height / 5, height / 5, 0) + (0, y, z)
    return polygon(corners, ink)
