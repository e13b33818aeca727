import doctest
import importlib
import pkgutil
import re
import textwrap
from pathlib import Path

import pytest

import npqmle

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]
MODULES = [
    module.name
    for module in pkgutil.walk_packages(npqmle.__path__, "npqmle.")
    if not module.name.startswith("npqmle._")  # other builds of the core may not run here
]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_code_runs_from_top_to_bottom(page, as_a_user):
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    with as_a_user():
        for block in BLOCK.finditer(text):
            above = "\n" * text.count(
                "\n", 0, block.start(2)
            )  # so that errors give the page's line
            exec(compile(above + textwrap.dedent(block[2]), str(page), "exec"), namespace)


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name, as_a_user):
    with as_a_user():
        assert not doctest.testmod(importlib.import_module(name), verbose=False).failed
