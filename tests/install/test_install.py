"""Install the package as users do, into clean environments outside the checkout."""

import configparser
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
USE_IT = """
import sys
from importlib.util import find_spec

import numpy as np

import knn_nb
from knn_nb import KNNClassifier, KNNClassifierCV, NeighborIndex, datasets, plots

assert knn_nb.__file__.startswith(sys.prefix) and find_spec("nbdev") is None
X, y = datasets.load_xy("penguins")
model = KNNClassifierCV().fit(X, y)
assert model.best_score_ > 0.95
assert len(model.explain(X[:1])) >= model.best_params_["n_neighbors"]
for columns in (3, 20):
    points = np.random.default_rng(0).normal(size=(100_000, columns))
    assert (NeighborIndex(points).query(points[:500], 3)[1][:, 0] == np.arange(500)).all()
assert "numba" in sys.modules
"""


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def install_and_use(folder, *requirements):
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(folder / "env")
    python = Path(builder.ensure_directories(folder / "env").env_exec_cmd)
    run(python, "-m", "pip", "install", "-q", *requirements, cwd=folder)
    run(python, "-c", USE_IT, cwd=folder)
    assert "baseline" in run(python.parent / "knn-nb", "evaluate", "penguins", cwd=folder).lower()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)  # by way of the sdist
    return next(folder.glob("*.whl"))


def test_wheel_with_the_oldest_dependencies(wheel, tmp_path):
    settings = configparser.ConfigParser()
    settings.read(ROOT / "settings.ini")
    oldest = settings["DEFAULT"]["requirements"].replace(">=", "==").split()
    install_and_use(tmp_path, wheel, *oldest)


def test_install_from_git_with_the_newest_dependencies(tmp_path):
    install_and_use(tmp_path, f"git+{ROOT.as_uri()}")
