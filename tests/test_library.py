"""The public library: its docstrings name every parameter and result, and its types can be imported."""

import ast
import re
import runpy
from pathlib import Path

import corruptions
from corruptions import authoring

LIBRARY = runpy.run_path(Path(__file__).parents[1] / "docs/tools/library.py")
DEFINITIONS = [definition for section in LIBRARY["public"]().values() for definition in section]
CLASSES = {definition.name: definition for definition in DEFINITIONS if definition.is_class}
FUNCTIONS = dict(LIBRARY["functions"]())
# A docstring says what is returned, or is itself a phrase for it, as in "The highest severity".
NAMES_A_RESULT = re.compile(r"\b[Rr]eturn|\bresult\b|^(?:The|An?|This|Each|Whether|What|Where|How)\b")


def is_named(name, text):
    return re.search(rf"`{name}s?`", text) is not None


def test_every_public_name_has_a_docstring():
    assert {*corruptions.__all__, *authoring.__all__} == {d.name.partition(".")[0] for d in DEFINITIONS}
    methods = {name: function for name, function in FUNCTIONS.items() if function.name != "__init__"}
    assert [name for name, d in ({d.name: d for d in DEFINITIONS} | methods).items() if not d.text] == []


def test_every_parameter_is_named():
    unnamed = []
    for name, function in FUNCTIONS.items():
        text = CLASSES[name.partition(".")[0]].text if function.name == "__init__" else function.text
        unnamed += [f"{name}({p.arg})" for p in function.parameters if not is_named(p.arg, text)]
    assert unnamed == []


def test_every_result_is_named():
    with_results = {name: f for name, f in FUNCTIONS.items() if ast.unparse(f.node.returns) != "None"}
    assert [name for name, function in with_results.items() if not NAMES_A_RESULT.search(function.text)] == []


def test_every_field_is_named_or_has_a_comment():
    unexplained = [
        f"{name}.{field.name}"
        for name, definition in CLASSES.items()
        for field in definition.members
        if not (field.is_function or field.text or is_named(field.name, definition.text))
    ]
    assert unexplained == []


def test_our_classes_in_signatures_are_exported():
    ours = {name: found for name, found in LIBRARY["types_in_signatures"]().items() if found.is_class}
    assert {"Options", "Shard", "SizeLimits", "Recipe", "Result"} <= ours.keys()
    assert [name for name, found in ours.items() if CLASSES.get(name) != found] == []


def test_the_members_that_the_page_leaves_out_exist():
    for name, hidden in LIBRARY["INTERNAL"].items():
        every = {m.name for m in LIBRARY["_definitions"](CLASSES[name].module, CLASSES[name].node.body)}
        assert set(hidden.split()) <= every, name
