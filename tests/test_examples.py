import runpy
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example_runs_and_reports(example, as_a_user, capsys):
    with as_a_user():
        runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out.strip()
