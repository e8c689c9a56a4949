"""Run each notebook's examples and checks against the exported package."""

import json
import re
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

NBS = Path(__file__).parents[1] / "nbs"
NOTEBOOKS = sorted([*NBS.glob("*.ipynb"), *NBS.glob("[!.]*/*.ipynb")])
every_notebook = pytest.mark.parametrize(
    "path", NOTEBOOKS, ids=[path.relative_to(NBS).with_suffix("").as_posix() for path in NOTEBOOKS]
)


def code_cells(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return [cell for cell in cells if cell["cell_type"] == "code"]


@every_notebook
@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
def test_notebook_runs(path, monkeypatch):
    """Exported cells are not run again: their names come from the module that ships."""
    monkeypatch.chdir(path.parent)
    monkeypatch.setenv("KNN_NB_QUICK", "1")  # the long experiments run at a small size
    sources, names = ["".join(cell["source"]) for cell in code_cells(path)], {"display": repr}
    if target := re.search(r"^#\| default_exp (\S+)", "\n".join(sources), re.MULTILINE):
        names |= vars(import_module(f"knn_nb.{target[1]}".removesuffix(".__init__")))
    names["__name__"] = "__main__"
    with plt.rc_context():
        for number, source in enumerate(sources, start=1):
            if not re.search(r"^#\| export[si]?$", source, re.MULTILINE):
                exec(compile(source, f"{path.name}, code cell {number}", "exec"), names)
                plt.close("all")


@every_notebook
def test_no_error_or_warning_is_saved(path):
    outputs = [output for cell in code_cells(path) for output in cell["outputs"]]
    assert not [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"]
