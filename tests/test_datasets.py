"""The bundled tables are whole, credited, and mean what their labels say."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from knn_nb.datasets import CREDITS, load, load_xy

# name: rows, features, target, blank cells, repeated rows
CONTENTS = {
    "anes_1996": (944, 9, "expected_vote", 0, 1),
    "auto_mpg": (392, 8, "mpg", 0, 0),
    "concrete": (1030, 8, "strength_mpa", 0, 25),
    "credit": (4454, 13, "status", 455, 2),
    "house_votes_1984": (435, 16, "party", 392, 93),
    "letters": (20000, 16, "letter", 0, 1332),
    "libras": (360, 90, "movement", 0, 30),
    "optdigits": (5620, 64, "digit", 0, 0),
    "penguins": (344, 7, "species", 19, 0),
    "riding_mowers": (24, 2, "Ownership", 0, 0),
}


def test_every_shipped_file_has_a_credit():
    shipped = {file.name for file in (files("knn_nb") / "data").iterdir()}
    assert shipped == {f"{name}.csv.gz" for name in CREDITS}
    assert CREDITS.keys() == CONTENTS.keys()


@pytest.mark.parametrize("name", CONTENTS)
def test_a_table_is_whole(name):
    table, (X, y) = load(name), load_xy(name)
    found = (*X.shape, y.name, X.isna().sum().sum(), table.duplicated().sum())
    assert found == CONTENTS[name]
    assert y.notna().all()
    pd.testing.assert_frame_equal(pd.concat([X, y], axis=1), table)
    assert table.attrs["credit"] == X.attrs["credit"] == y.attrs["credit"] == CREDITS[name]


def test_changing_a_table_leaves_the_next_one_alone():
    table = load("riding_mowers")
    table.loc[0, "Income"] = -1
    assert load("riding_mowers").loc[0, "Income"] == 60


@pytest.mark.parametrize("name", ["iris", "Penguins", "penguins.csv.gz", "", None, ["penguins"]])
def test_an_unknown_name_lists_the_choices(name):
    with pytest.raises(ValueError, match="no data set called.*anes_1996.*riding_mowers"):
        load(name)


def test_libras_names_fit_the_shapes():
    X, movement = load_xy("libras")
    paths = X.to_numpy().reshape(-1, 45, 2)

    def typical(values):
        return pd.Series(values).groupby(movement).median()

    width, height = (typical(extent) for extent in np.ptp(paths, axis=1).T)
    assert (width + height).idxmin() == "tremble"
    across, down = (typical(abs(travel)) for travel in (paths[:, -1] - paths[:, 0]).T)
    for shape in ("straight-line", "zigzag", "wavy"):
        assert across[f"horizontal {shape}"] > down[f"horizontal {shape}"]
        assert across[f"vertical {shape}"] < down[f"vertical {shape}"]
    sag = typical(paths[:, :, 1].mean(axis=1) - paths[:, [0, -1], 1].mean(axis=1))
    assert sag["face-up curve"] > 0 > sag["face-down curve"]  # y grows downwards
