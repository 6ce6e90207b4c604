"""A table as LaTeX, for the booktabs package. Users' text stays text."""

import re
import unicodedata
from dataclasses import replace

from corruptions.report.scores.tables import Cell, Figure, Table, aside_text, cell_text, printable, with_aside

_ESCAPED = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a line break, a bracket or a star would be read as its argument.
    "*": "{*}",
}
# LaTeX has no command for the Greek letters that look like Latin ones.
_LIKE_LATIN = dict(
    zip(
        "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a7\u03bf",
        "ABEZHIKMNOPTXo",
        strict=True,
    )
)
_GREEK = re.compile("[\u0391-\u03a1\u03a3-\u03a9\u03b1-\u03c9\u00b5]")
# pdfLaTeX stops at these, so only XeLaTeX and LuaLaTeX are given them.
_BEYOND_PDFLATEX = re.compile("[^ -~À-ÏÑ-Ýß-ïñ-ýÿČčŁłŐőŒœŘřŠšŰűŽž]+")
_OPENING_QUOTE = re.compile(r"(?<!\S)'(?=\w)")
_ROWS_ON_A_PAGE, _LETTERS_IN_A_COLUMN = 38, 64


def _greek(match: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFKC", match[0])
    name = (
        unicodedata.name(letter)
        .partition("LETTER ")[2]
        .lower()
        .replace("lamda", "lambda")
        .replace("final ", "var")
    )
    return _LIKE_LATIN.get(letter) or rf"\ensuremath{{\{name.capitalize() if letter.isupper() else name}}}"


def _by_engine(run: re.Match[str]) -> str:
    """pdfLaTeX gets the letters without their accents, or else their code points, which keep names apart."""
    bare = (unicodedata.normalize("NFKD", char).encode("ascii", "ignore").decode() for char in run[0])
    plain = "".join(
        text if text.isalnum() else f"(U+{ord(char):04X})" for char, text in zip(run[0], bare, strict=True)
    )
    return rf"\ifdefined\Umathchar {run[0]}\else {plain}\fi{{}}"


def _text(text: str) -> str:
    escaped = "".join(_ESCAPED.get(char, char) for char in printable(text))
    escaped = _OPENING_QUOTE.sub("`", escaped)
    return _BEYOND_PDFLATEX.sub(_by_engine, _GREEK.sub(_greek, escaped))


def _cell(cell: Cell, *, two_columns: bool) -> str:
    """A figure's interval has a column of its own, so that the figures' digits line up."""
    value = cell.text.replace("-", "$-$") if isinstance(cell, Figure) else _text(cell_text(cell))
    aside = aside_text(cell).replace("-", "$-$")
    small = rf"{{\scriptsize {aside}}}" if aside else ""
    return f"{value} & {small}" if two_columns else value


def _float(table: Table, label: str) -> str:
    columns = list(zip(*table.rows, strict=True))
    doubled = [any(map(aside_text, column)) for column in columns]
    layout = "".join(
        r"r@{\,}l" if two else "l" if text else "r"
        for two, text in zip(doubled, table.text_columns, strict=True)
    )
    head = [
        rf"\multicolumn{{2}}{{c}}{{{_text(name)}}}" if two else _text(name)
        for name, two in zip(table.columns, doubled, strict=True)
    ]
    rows = [
        [_cell(cell, two_columns=two) for cell, two in zip(row, doubled, strict=True)] for row in table.rows
    ]
    letters = sum(
        2 + max(len(name), *map(len, map(with_aside, own)))
        for name, own in zip(table.columns, columns, strict=True)
    )
    environment = "table*" if letters > _LETTERS_IN_A_COLUMN else "table"
    lines = [
        rf"\begin{{{environment}}}",
        r"\centering",
        rf"\caption{{{_text(f'{table.title}. {table.caption}'.strip())}}}",
        rf"\label{{tab:{label}}}",
        r"\providecommand{\resizebox}[3]{#3}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{layout}}}",
        r"\toprule",
        " & ".join(head) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def as_latex(table: Table) -> str:
    """Labelled `tab:<its name>`. A wide table spans both columns, and with graphicx shrinks to fit them.

    A float cannot break across pages, so a long table becomes several.
    """
    floats = [
        _float(
            replace(
                table,
                title=table.title + " (continued)" * bool(page),
                rows=table.rows[start : start + _ROWS_ON_A_PAGE],
            ),
            table.name + f"-page-{page + 1}" * bool(page),
        )
        for page, start in enumerate(range(0, len(table.rows), _ROWS_ON_A_PAGE))
    ]
    return "".join(f"% {printable(line)}\n" for line in table.sources) + "\\clearpage\n".join(floats)
