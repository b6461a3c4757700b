"""Every public name has a docstring with an example, and the examples pass."""

import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import bary

PUBLIC = {name: item for name, item in vars(bary).items() if not name.startswith("_")}
METHODS = {
    f"{owner}.{name}": getattr(member, name)
    for owner, member in PUBLIC.items()
    if inspect.isclass(member) and not issubclass(member, (int, Exception))
    for name in vars(member)
    if not name.startswith("_") and inspect.isroutine(getattr(member, name))
}
DOCUMENTED = {"bary": bary} | PUBLIC | METHODS
BOX = (
    "".join(f"v {k & 1} {k >> 1 & 1} {k >> 2}\n" for k in range(8))
    + "f 1 5 7 3\nf 2 4 8 6\nf 1 2 6 5\nf 3 7 8 4\nf 1 3 4 2\nf 5 6 8 7\n"
)


@pytest.mark.parametrize("name", sorted(DOCUMENTED.keys() - {"FormatError", "Location"}))
def test_example(name):
    Path("model.obj").write_text(BOX)
    names = {"bary": bary, "np": np}
    test = doctest.DocTestParser().get_doctest(DOCUMENTED[name].__doc__, names, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 0
    assert failed == 0


def test_the_manual_lists_every_name():
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    names = [name.rpartition(".")[2] for name in PUBLIC | METHODS]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", page)] == []
