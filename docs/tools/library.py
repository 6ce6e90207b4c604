"""The library's reference, from its source text, which is the same on every Python. See reference.py."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import corruptions

WIDTH = 110
ROOT = Path(corruptions.__file__).parents[1]

# The page's sections, by the packages that their names come from.
SECTIONS = {
    "Images and training": ("datasets", "training", "scene", "assets"),
    "Datasets on disk": ("generation", "exporting", "formats", "effects"),
    "Models": ("models", "tuning"),
    "Scores": ("evaluation",),
    "Audits": ("audit",),
    "Errors and conditions": ("core",),
}
AUTHORING, AUTHORING_MODULE = "Writing an effect", "corruptions.authoring"

# Members that only our own modules use. Every other one without an underscore is on the page.
INTERNAL = {
    "AssetLibrary": "scenes state",
    "Changes": "then",
    "Estimate": "of alone undefined unless_defined obstacle coarse_error stated",
    "Film": "__init__ unrounded overlay",
    "Header": "require_generated conditions_of mask_rule subset paths files",
    "Sensor": "variance_per_light halo reach_px light_of_byte light_of light_in line_spread",
    "Filter": "chosen_subsets within excluded apply",
    "Finding": "packed_pixels close_up",
    "Job": "whole_plan check_readable",
    "Predictor": "start",
    "RandomCorruption": "add_targets",
    "Recipe": "inputs_of as_stored changed_keys",
    "Result": "format scores rows resamples",
    "Scene": "followed left_by",
    "Scorer": "declare levels_of add count count_level add_counted wanted_pictures scores",
    "SourceLayout": "of has_splits marks_anomalies labelled labels_role scene_id translated read_labels",
    "SubsetInfo": "semantic has_objects on_road mask_is_one_object labels_hold named",
    "Table": "add places with_rows rows add_rows",
}

_INTRODUCTION = """\
# The library

Import these names from `corruptions`, and those under [Writing an effect](#writing-an-effect) from
`corruptions.authoring`. [Python and training](../python.md) has examples. What is not listed here may change
in any release. The parts of a result or a manifest have the keys of [their JSON](formats.md) as
attributes."""


@dataclass(frozen=True)
class Definition:
    """A function, class, field or type alias, as the source of its `module` has it."""

    name: str
    module: str
    node: Any

    def source(self, node: ast.AST) -> str:
        """The text of a part of it, on one line and without comments."""
        text = "\n".join(_lines(self.module)[node.lineno - 1 : node.end_lineno]).encode()
        end = len(text) - len(_lines(self.module)[node.end_lineno - 1].encode()) + node.end_col_offset
        joined = " ".join(re.sub(r"  # .*", "", text[node.col_offset : end].decode()).split())
        return re.sub(r"(?<=[\[(]) |,? (?=[\])])", "", joined)

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, ast.FunctionDef)

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def is_property(self) -> bool:
        return self.is_function and any("property" in self.source(d) for d in self.node.decorator_list)

    @property
    def text(self) -> str:
        """Its docstring, or else the comments above and beside it."""
        if self.is_function or self.is_class:
            return ast.get_docstring(self.node) or ""
        lines, first = _lines(self.module), self.node.lineno - 1
        while lines[first - 1].lstrip().startswith("# "):
            first -= 1
        comments = (re.search(r"(?:^| ) *# (.*)", line) for line in lines[first : self.node.end_lineno])
        return " ".join(comment[1] for comment in comments if comment)

    @property
    def bases(self) -> list["Definition"]:
        """A class's bases that are ours."""
        return [found for base in self.node.bases if (found := find(self.source(base), self.module))]

    @property
    def members(self) -> list["Definition"]:
        """A class's public fields and methods, with `__init__`, `__call__` and unlisted bases' fields."""
        hidden = INTERNAL.get(self.name, "").split()
        unlisted = [base for base in self.bases if base.name not in exported()]
        inherited = [member for base in unlisted for member in base.members if not member.is_function]
        return inherited + [
            member
            for member in _definitions(self.module, self.node.body)
            if member.name in ("__init__", "__call__") or not member.name.startswith("_")
            if member.name not in hidden and not self._is_plumbing(member)
        ]

    def _is_plumbing(self, member: "Definition") -> bool:
        """A plain assignment sets what a base class declares, unless it is a member of an enumeration."""
        is_enumeration = any("Enum" in self.source(base) for base in self.node.bases)
        return isinstance(member.node, ast.Assign) and not is_enumeration

    @property
    def parameters(self) -> list[ast.arg]:
        given = self.node.args
        every = [*given.args, given.vararg, *given.kwonlyargs, given.kwarg]
        return [parameter for parameter in every if parameter and parameter.arg not in ("self", "cls")]

    @property
    def annotations(self) -> list[ast.expr]:
        """Of a function's parameters and result."""
        return [node for node in (*(p.annotation for p in self.parameters), self.node.returns) if node]


def _file(module: str) -> Path:
    path = ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _lines(module: str) -> list[str]:
    return _file(module).read_text("utf-8").split("\n")


@cache
def _body(module: str) -> list[ast.stmt]:
    return ast.parse("\n".join(_lines(module))).body


def _definitions(module: str, body: list[ast.stmt]) -> Iterator[Definition]:
    for node in body:
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.AnnAssign(target=ast.Name(id=name))
                | ast.Assign(targets=[ast.Name(id=name)])
            ):
                yield Definition(name, module, node)


def find(name: str, module: str) -> Definition | None:
    """What a name in one of our modules stands for, through its imports. None if that is not ours."""
    own = [definition for definition in _definitions(module, _body(module)) if definition.name == name]
    if own:
        return own[-1]
    for node in (node for statement in _body(module) for node in ast.walk(statement)):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "corruptions":
            for imported in node.names:
                if name == (imported.asname or imported.name):
                    inner = f"{node.module}.{imported.name}"
                    if _file(inner).exists():
                        return Definition(name, inner, ast.Module(_body(inner), []))
                    return find(imported.name, node.module)
    return None


@cache
def exported() -> frozenset[str]:
    return frozenset([*corruptions.__all__, *ast.literal_eval(find("__all__", AUTHORING_MODULE).node.value)])


@cache
def public() -> dict[str, list[Definition]]:
    """Every public name's definition, by the page's sections. Functions come first."""
    sections: dict[str, list[Definition]] = {heading: [] for heading in (*SECTIONS, AUTHORING)}
    for name in sorted(exported(), key=lambda name: (name[0].isupper(), name)):
        if name in corruptions.__all__ and name != "Effect":
            module = corruptions._MODULE_OF[name]
            heading = next(key for key, packages in SECTIONS.items() if module.split(".")[0] in packages)
            sections[heading].append(find(name, f"corruptions.{module}"))
        elif isinstance((found := find(name, AUTHORING_MODULE)).node, ast.Module):
            sections[AUTHORING] += [
                Definition(f"{name}.{each.name}", each.module, each.node)
                for each in _definitions(found.module, found.node.body)
                if each.is_function and not each.name.startswith("_") and each.name not in exported()
            ]
        else:
            sections[AUTHORING].append(found)
    return sections


def functions() -> Iterator[tuple[str, Definition]]:
    """Every public function, method and property, by its full name."""
    for definition in (each for section in public().values() for each in section):
        if definition.is_function:
            yield definition.name, definition
        elif definition.is_class:
            yield from ((f"{definition.name}.{m.name}", m) for m in definition.members if m.is_function)


def _named_in(node: ast.expr, module: str) -> Iterator[Definition]:
    """Our classes and type aliases in an annotation, and in those aliases."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield from _named_in(ast.parse(node.value, mode="eval").body, module)
    elif isinstance(node, ast.Name) and (found := find(node.id, module)):
        yield found
        if isinstance(found.node, ast.Assign):
            yield from _named_in(found.node.value, found.module)
    elif isinstance(node, ast.Subscript) and ast.unparse(node.value) == "Literal":
        return
    elif not isinstance(node, ast.Call):
        for child in ast.iter_child_nodes(node):
            yield from _named_in(child, module)


def types_in_signatures() -> dict[str, Definition]:
    named = (
        found
        for _, function in functions()
        for annotation in function.annotations
        for found in _named_in(annotation, function.module)
    )
    return dict(sorted({found.name: found for found in named}.items()))


def _default(definition: Definition, node: ast.expr) -> str:
    """A default as it is written, or the plain value of a named constant."""
    found = find(node.id, definition.module) if isinstance(node, ast.Name) else None
    return found.source(found.node.value) if found and not found.is_function else definition.source(node)


def _signature(function: Definition, name: str) -> str:
    given = function.node.args
    defaults = dict(zip(reversed(given.args), reversed(given.defaults), strict=False))
    defaults |= dict(zip(given.kwonlyargs, given.kw_defaults, strict=True))
    parts = []
    for parameter in function.parameters:
        if given.kwonlyargs[:1] == [parameter] and not given.vararg:
            parts.append("*")
        stars = {given.vararg: "*", given.kwarg: "**"}.get(parameter, "")
        default = f" = {_default(function, node)}" if (node := defaults.get(parameter)) else ""
        parts.append(f"{stars}{function.source(parameter)}{default}")
    result = function.source(function.node.returns).replace('"', "")
    if function.is_property:
        return f"{name}: {result}"
    # Lines break between parameters only.
    unbroken = ", ".join(part.replace(" ", "\0") for part in parts)
    ending = "" if function.name == "__init__" else f" -> {result}".replace(" ", "\0")
    lines = textwrap.wrap(
        f"{name}({unbroken}){ending}",
        WIDTH,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines).replace("\0", " ")


def _field(field: Definition, with_default: bool) -> str:
    """Its name, type and default, without the checks that pydantic makes."""
    node = field.node
    if isinstance(node, ast.Assign):
        return field.source(node)
    annotation = field.source(node.annotation)
    for inner in ast.walk(node.annotation):
        if isinstance(inner, ast.Subscript) and field.source(inner.value) == "Annotated":
            annotation = annotation.replace(field.source(inner), field.source(inner.slice.elts[0]))
    default = _default(field, node.value) if node.value and with_default else ""
    default = "..." if default.lower().startswith("field(") else default
    return f"{field.name}: {annotation}{f' = {default}' if default else ''}"


def _commented(code: str, comment: str) -> str:
    if not comment or len(line := f"    {code}  # {comment}") <= WIDTH:
        return line if comment else f"    {code}"
    return (
        textwrap.fill(comment, WIDTH, initial_indent="    # ", subsequent_indent="    # ") + f"\n    {code}"
    )


def _prose(docstring: str) -> str:
    """A docstring as Markdown: a session becomes a block of code, and other brackets stay text."""
    paragraphs = docstring.split("\n\n")
    return "\n\n".join(
        textwrap.indent(paragraph, "    ")
        if paragraph.startswith(">>>")
        else re.sub(r"(`[^`]*`|^    .*)|<", lambda match: match[1] or "&lt;", paragraph, flags=re.MULTILINE)
        for paragraph in paragraphs
    )


def _block(code: str) -> str:
    return f"```py\n{code}\n```"


def _class(definition: Definition) -> Iterator[str]:
    members = {member.name: member for member in definition.members}
    if "__init__" in members:
        yield _block(_signature(members.pop("__init__"), definition.name))
    bases = [base.name for base in definition.bases if base.name in exported()]
    with_defaults = "Result" not in (definition.name, *bases)  # Those of results are for old files.
    fields = [
        _commented(_field(member, with_defaults), member.text)
        for member in members.values()
        if not member.is_function
    ]
    if fields or bases:
        heading = f"class {definition.name}{''.join(f'({base})' for base in bases)}"
        yield _block("\n".join([f"{heading}:", *fields]) if fields else heading)
    yield _prose(definition.text)
    for member in members.values():
        if member.is_function:
            signature = " ".join(_signature(member, member.name).split())
            yield f"- `{signature}`\n\n{textwrap.indent(_prose(member.text), '  ')}"


def sections() -> Iterator[str]:
    yield _INTRODUCTION
    for heading, definitions in public().items():
        links = ", ".join(f"[{d.name}](#{d.name.lower().replace('.', '')})" for d in definitions)
        yield f"**{heading}:** {links}"
    for heading, definitions in public().items():
        yield f"## {heading}"
        for definition in definitions:
            yield f"### {definition.name}"
            if definition.is_class:
                yield from _class(definition)
                continue
            if definition.is_function:
                yield _block(_signature(definition, definition.name))
            yield _prose(definition.text)
    yield "## Short names for types"
    aliases = [
        each
        for name, each in types_in_signatures().items()
        if isinstance(each.node, ast.Assign)
        and name not in exported()
        and "TypeVar" not in each.source(each.node)
    ]
    yield _block("\n".join(textwrap.dedent(_commented(a.source(a.node), a.text)) for a in aliases))
