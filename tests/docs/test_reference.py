"""Pins the public interface to docs/reference.md, and holds the guides to it."""

import difflib
import pkgutil
import pydoc
import re
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

import torchframe as ta
from support import pages, reference
from torchframe import prof
from torchframe.prof import _command, _magics

HAS_TORCH = pages.is_there("torch")
MODULES = [name for name in reference.MODULES if HAS_TORCH or name != "torchframe.pytorch"]


@pytest.fixture(scope="module")
def entries():
    return reference.entries(MODULES)


def test_the_interface_is_that_of_the_reference():
    def lines(text):
        if not HAS_TORCH:
            text = re.sub(r"(?ms)^## PyTorch$.*?(?=^## )", "", text)
        return text.splitlines()

    pinned, actual = reference.PAGE.read_text(encoding="utf-8"), reference.render(MODULES)
    changes = difflib.unified_diff(lines(pinned), lines(actual), "page", "code", n=0, lineterm="")
    if report := "\n".join(changes):
        pytest.fail(
            f"{report}\nUsers rely on these names and signatures. If the change is meant, and "
            "breaks none of them, run: python tests/support/reference.py",
            pytrace=False,
        )


def test_everything_has_help(entries):
    assert [entry.name for entry in entries if not entry.value.__doc__] == []
    assert [entry.name for entry in entries if not entry.summary.endswith((".", "?"))] == []
    for entry in entries:
        if callable(entry.value):
            first_line = entry.value.__doc__.strip().partition("\n")[0]
            assert first_line in pydoc.render_doc(entry.value, renderer=pydoc.plaintext)


def test_every_variable_and_flag_is_described():
    assert reference.variables() == sorted(reference.VARIABLES)
    flags = {flag for action in _command._parser()._actions for flag in action.option_strings}
    assert {*_magics._FLAGS, *_magics._VALUED} <= flags


@pytest.mark.parametrize("name", MODULES)
def test_a_module_shows_only_what_it_exports(name):
    module = import_module(name)
    shown = {x for x in dir(module) if x[0] != "_"}
    shown |= {x.name for x in pkgutil.iter_modules(getattr(module, "__path__", []))}
    others = {x for x in shown - set(module.__all__) if x[0] != "_"}
    assert {f"{name}.{x}" for x in others} <= set(reference.MODULES)
    exported = [getattr(module, x) for x in module.__all__]
    assert {x.__name__ for x in exported if isinstance(x, ModuleType)} <= set(reference.MODULES)


def test_every_module_declares_its_exports():
    files = [x for x in Path(ta.__file__).parent.rglob("*.py") if x.name != "__main__.py"]
    assert [x for x in files if not re.search(r"(?m)^__all__\b", x.read_text("utf-8"))] == []


def test_instances_have_no_other_attributes():
    df = ta.DataFrame({"a": [1]})
    stream, profile = ta.stream(df), prof.lineprof(list, memory=False)
    instances = [df.groupby("a"), df.explain(len), stream, stream.groupby("a")]
    instances += [prof.Profiler(), profile, profile.summary()]
    if HAS_TORCH:
        instances.append(ta.pytorch.Dataset(df, fields={"a": "a"}, batch_size=1))
    for instance in instances:
        public = {name for name in vars(instance) if name[0] != "_"}
        assert public == set(reference.attributes(type(instance))), type(instance)


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_the_signatures_in_a_guide_are_true(page):
    """Those with a bare `*`, which a mere call cannot have."""
    prose = " ".join(pages.FENCE.sub("", page.read_text(encoding="utf-8")).split())
    pinned = reference.PAGE.read_text(encoding="utf-8")
    quoted = re.findall(r"`(?:[\w.]*\.)?(\w+\((?:[^`]*, )?\*, [^`]*\))`", prose)
    assert [signature for signature in quoted if f".{signature}`" not in pinned] == []
