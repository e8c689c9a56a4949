"""What the plots draw is what the model says."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.colors import to_rgb
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from knn_nb import KNNClassifier, KNNClassifierCV, KNNRegressor, KNNRegressorCV
from knn_nb.plots import (
    COLOURS,
    plot_classes,
    plot_neighbors,
    plot_regions,
    plot_regression,
    plot_scores,
    use_style,
)

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 2)) * [1, 3]
LABELS = np.array(["a", "b", "c"])[np.digitize(X[:, 0] + X[:, 1] / 3, [-0.5, 0.7])]
VALUES = X[:, 0] + RANDOM.normal(size=60) / 3
FRAME = pd.DataFrame(X, columns=["width", "height"], index=np.arange(60) // 2)
QUERY = np.array([0.2, -0.4])


@pytest.fixture(autouse=True)
def close_figures():
    with plt.rc_context():
        yield
    plt.close("all")


def drawn(ax, name):
    [artist] = [child for child in ax.get_children() if child.get_gid() == name]
    return artist


def spoke_ends(ax):
    return sorted(drawn(ax, "spokes").get_xydata()[1::3].tolist())


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def pixels(ax):
    """The place and the colour of each pixel of the regions."""
    [image] = ax.images
    tints, (left, right, bottom, top) = np.asarray(image.get_array()), image.get_extent()
    middles = (np.arange(len(tints)) + 0.5) / len(tints)
    across, up = np.meshgrid(left + middles * (right - left), bottom + middles * (top - bottom))
    assert image.origin == "lower"
    return np.column_stack([across.ravel(), up.ravel()]), tints.reshape(-1, 3)


def band_edges(band, places):
    corners = band.get_paths()[0].vertices
    heights = [corners[corners[:, 0] == place, 1] for place in places]
    return np.array([[at.min(), at.max()] for at in heights])


PLOTS = {
    "classes": lambda ax: plot_classes(X, LABELS, ax=ax),
    "regions": lambda ax: plot_regions(KNNClassifier().fit(X, LABELS), X, LABELS, ax=ax, steps=9),
    "neighbors": lambda ax: plot_neighbors(KNNClassifier().fit(X, LABELS), QUERY, X, LABELS, ax=ax),
    "scores": lambda ax: plot_scores(KNNClassifierCV([1, 3]).fit(X, LABELS), ax=ax),
    "regression": lambda ax: plot_regression(
        KNNRegressor().fit(X[:, :1], VALUES), X[:, :1], VALUES, ax=ax
    ),
}


@pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)
def test_a_plot_draws_on_the_given_axes_or_on_new_ones_and_changes_no_setting(plot):
    (given, other), settings = plt.subplots(1, 2)[1], dict(plt.rcParams)
    assert plot(given) is given
    assert given.has_data() and not other.has_data() and len(plt.get_fignums()) == 1
    assert plot(None).figure is not given.figure
    assert dict(plt.rcParams) == settings


def test_the_style_gives_other_plots_the_same_colours():
    use_style()
    assert [line.get_color() for line in plt.plot(np.eye(3))] == list(COLOURS[:3])


def test_each_class_has_its_own_rows():
    ax = plot_classes(X, LABELS)
    assert legend_of(ax) == ["a", "b", "c"]
    for label, marks in zip("abc", ax.collections, strict=True):
        np.testing.assert_array_equal(marks.get_offsets(), X[label == LABELS])


def test_many_classes_all_look_different_and_the_legend_hides_none():
    ax = plot_classes(X, np.arange(60) % 30)
    looks = {
        (m.get_facecolor().tobytes(), m.get_paths()[0].vertices.tobytes()) for m in ax.collections
    }
    assert len(looks) == len(legend_of(ax)) == 30
    ax.figure.canvas.draw()
    legend = ax.get_legend().get_window_extent()
    assert ax.get_window_extent().x1 <= legend.x0 and legend.x1 <= ax.figure.bbox.x1
    assert legend.y0 >= 0


def test_labels_stay_text():
    names = ["$5 to $10", r"$\broken{$", "_other"]
    frame = FRAME.set_axis(["cost in $ or $", "a_b^$c$"], axis=1)
    labels = pd.Series(LABELS).map(dict(zip("abc", names)))
    classes = plot_regions(KNNClassifier().fit(frame, labels), frame, labels, steps=9)
    one, target = frame.iloc[:, :1], pd.Series(VALUES, name="$ per $ spent")
    curve = plot_regression(KNNRegressor().fit(one, target), one, target)

    plt.rcParams["svg.fonttype"] = "none"  # plain text is written whole, and mathematics in pieces
    for ax, texts in [(classes, [*names, *frame.columns]), (curve, [target.name])]:
        ax.figure.savefig(file := io.StringIO(), format="svg")
        for text in texts:
            assert f">{text}</text>" in file.getvalue()


@pytest.mark.parametrize(
    "model",
    [
        KNNClassifier(3, scale="standard"),
        KNNClassifierCV([3, 5]),
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
    ],
    ids=["model", "tuner", "pipeline"],
)
@pytest.mark.parametrize("shown", ["abc", "bc"])
def test_each_pixel_has_the_colour_of_the_class_predicted_there(model, shown):
    rows = np.isin(LABELS, list(shown))
    ax = plot_regions(model.fit(X, LABELS), X[rows], LABELS[rows], steps=25)
    places, tints = pixels(ax)
    colour = {label: marks.get_facecolor()[0, :3] for label, marks in zip(shown, ax.collections)}
    colour.setdefault("a", to_rgb(COLOURS[2]))  # a class with no rows on show comes last
    assert set(model.predict(places)) == {"a", "b", "c"}
    np.testing.assert_allclose(tints, [colour[label] for label in model.predict(places)])


@pytest.mark.parametrize(
    "table",
    [FRAME, FRAME.astype("Float64"), pl.DataFrame({"width": X[:, 0], "height": X[:, 1]})],
    ids=["pandas", "nullable", "polars"],
)
def test_frames_draw_what_arrays_do_and_name_the_axes(table):
    model, plain = KNNClassifier().fit(table, LABELS), KNNClassifier().fit(X.tolist(), LABELS)
    regions = plot_regions(model, table, pd.Categorical(LABELS), steps=15)
    expected = plot_regions(plain, X.tolist(), LABELS.tolist(), steps=15)
    np.testing.assert_array_equal(pixels(regions)[1], pixels(expected)[1])
    assert (regions.get_xlabel(), regions.get_ylabel()) == ("width", "height")
    rows = plain.kneighbors([QUERY], return_distance=False)[0]
    assert spoke_ends(plot_neighbors(model, QUERY, table, LABELS)) == sorted(X[rows].tolist())


def test_a_constant_column_still_has_room():
    flat = X * [1, 0]
    ax = plot_regions(KNNClassifier().fit(flat, LABELS), flat, LABELS, steps=9)
    assert ax.get_ylim()[0] < 0 < ax.get_ylim()[1]


@pytest.mark.parametrize(
    ("options", "stretch", "p"),
    [
        ({}, 1, 2),
        ({"metric": "manhattan"}, 1, 1),
        ({"metric": "chebyshev"}, 1, np.inf),
        ({"scale": "standard"}, 1 / X.std(axis=0), 2),
        ({"feature_weights": [400, 1]}, [20, 1], 2),
    ],
)
def test_the_circle_passes_through_the_last_neighbour(options, stretch, p):
    ax = plot_neighbors(KNNClassifier(7, **options).fit(X, LABELS), QUERY, X, LABELS)
    circle = drawn(ax, "circle").get_xydata()
    to_rows, to_circle = (np.linalg.norm((t - QUERY) * stretch, p, axis=1) for t in (X, circle))
    np.testing.assert_allclose(to_circle, np.sort(to_rows)[6], rtol=1e-3)
    assert spoke_ends(ax) == sorted(X[to_rows.argsort()[:7]].tolist())
    assert drawn(ax, "query").get_offsets().tolist() == [QUERY.tolist()]
    assert (circle.min(axis=0) < QUERY).all() and (circle.max(axis=0) > QUERY).all()


def test_a_circle_larger_than_the_table_is_drawn_whole():
    corners, labels = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]), list("aabb")
    ax = plot_neighbors(KNNClassifier(4).fit(corners, labels), [0, 0], corners, labels)
    np.testing.assert_allclose(np.hypot(*drawn(ax, "circle").get_xydata().T), 2**0.5, rtol=1e-3)


@pytest.mark.parametrize(
    ("options", "sample_weight"),
    [({}, None), ({"ties": "first"}, None), ({}, np.arange(60) % 3)],
    ids=["fair", "first", "absent rows"],
)
def test_lines_go_to_the_rows_that_vote_when_distances_tie(options, sample_weight):
    grid = X.round()
    model = KNNClassifier(2, **options).fit(grid, LABELS, sample_weight)
    voters = model.explain([[0, 0.5]]).neighbor
    assert (len(voters) > 2) == (model.ties == "fair")
    assert spoke_ends(plot_neighbors(model, [0, 0.5], grid, LABELS)) == sorted(
        grid[voters].tolist()
    )


def test_blank_rows_and_exact_matches_can_be_drawn():
    table = X.copy()
    table[:2] = [[np.nan, np.nan], [np.nan, 50]]
    model = KNNClassifier(1).fit(table, LABELS)
    assert spoke_ends(plot_neighbors(model, X[9], table, LABELS)) == [X[9].tolist()]
    assert np.isfinite(pixels(plot_regions(model, table, LABELS, steps=9))[0]).all()


@pytest.mark.parametrize("kind", [dict, pd.Series, lambda row: pd.DataFrame([row])])
def test_columns_are_matched_by_name(kind):
    model, swapped = KNNClassifier(scale="range").fit(FRAME, LABELS), FRAME[["height", "width"]]
    ax = plot_neighbors(model, kind({"width": 0.2, "height": -0.4}), swapped, LABELS)
    rows = model.kneighbors([QUERY], return_distance=False)[0]
    assert spoke_ends(ax) == sorted(X[rows, ::-1].tolist())


def test_a_regression_tuner_shows_its_best_models_neighbours_shaded_by_target():
    tuner = KNNRegressorCV([3, 8]).fit(X, VALUES)
    ax = plot_neighbors(tuner, QUERY, X, VALUES)
    assert spoke_ends(ax) == sorted(X[tuner.explain([QUERY]).neighbor].tolist())
    np.testing.assert_array_equal(ax.collections[0].get_array(), VALUES)


@pytest.mark.parametrize("cv", [None, 3])
def test_the_score_curve_is_that_of_the_chosen_settings(cv):
    tuner = KNNRegressorCV([9, 1, 4], cv=cv).fit(X, VALUES)
    assert tuner.best_index_ >= 3  # or the first three results would pass
    alone = KNNRegressorCV(**tuner.best_params_ | {"n_neighbors": [1, 4, 9]}, cv=cv).fit(X, VALUES)
    scores, errors = alone.cv_results_["mean_test_score"], alone.cv_results_["sem_test_score"]

    ax, k = plot_scores(tuner), tuner.best_params_["n_neighbors"]
    curve, chosen = (line.get_xydata() for line in ax.lines)
    np.testing.assert_allclose(curve, np.column_stack([[1, 4, 9], scores]))
    np.testing.assert_allclose(chosen, [[k, scores.max()]])
    edges = band_edges(ax.collections[0], [1, 4, 9])
    np.testing.assert_allclose(edges, np.column_stack([scores - errors, scores + errors]))
    assert f"chosen: k = {k}" in legend_of(ax) and ax.get_ylabel() == "R²"


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({}, "accuracy"),
        ({"class_weight": "balanced"}, "class-weighted accuracy"),
        ({"scoring": "neg_log_loss"}, "neg log loss"),
        ({"scoring": lambda model, X, y: model.score(X, y)}, "score"),
    ],
)
def test_the_score_is_named(options, name):
    assert plot_scores(KNNClassifierCV(9, **options).fit(X, LABELS)).get_ylabel() == name


def test_a_single_split_has_no_band():
    tuner = KNNClassifierCV([1, 3], cv=[(np.arange(40), np.arange(40, 60))]).fit(X, LABELS)
    assert not plot_scores(tuner).collections


def test_a_wide_range_of_k_is_on_a_log_scale():
    table = np.arange(120.0)[:, None]
    assert plot_scores(KNNRegressorCV([1, 100]).fit(table, table[:, 0])).get_xscale() == "log"


def test_the_curve_and_its_band_are_the_models():
    table, target = FRAME[["width"]], pd.Series(VALUES, name="price")
    model = KNNRegressor(8).fit(table, target)
    ax = plot_regression(model, table, target, coverage=0.8)
    across, curve = ax.lines[0].get_data()
    dots, band = ax.collections
    assert across[0] < X[:, 0].min() and across[-1] > X[:, 0].max()
    np.testing.assert_array_equal(curve, model.predict(across[:, None]))
    np.testing.assert_array_equal(dots.get_offsets(), np.column_stack([X[:, 0], VALUES]))
    np.testing.assert_allclose(
        band_edges(band, across), model.predict_interval(across[:, None], 0.8)
    )
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("width", "price")


def test_any_regressor_has_a_curve():
    one = X[:, :1]
    ax = plot_regression(LinearRegression().fit(one, 2 * one[:, 0]), one, VALUES)
    across, curve = ax.lines[0].get_data()
    np.testing.assert_allclose(curve, 2 * across)


MODEL, REGRESSOR = KNNClassifier().fit(FRAME, LABELS), KNNRegressor().fit(X[:, :1], VALUES)
FOREIGN, LINE = KNeighborsClassifier().fit(X, LABELS), LinearRegression().fit(X[:, :1], VALUES)


@pytest.mark.parametrize(
    ("plot", "arguments", "message"),
    [
        (plot_classes, (np.ones((60, 3)), LABELS), r"exactly 2 numeric columns.*\(60, 3\)"),
        (plot_classes, (X[:, 0], LABELS), "2D array"),
        (plot_classes, (FRAME[:0], []), "empty"),
        (plot_classes, (sparse.csr_array(X), LABELS), "dense"),
        (plot_classes, (FRAME.assign(height="tall"), LABELS), "'height' is not numeric"),
        (plot_classes, (FRAME.assign(height=np.inf), LABELS), "'height' holds infinity"),
        (plot_classes, (FRAME.assign(height=np.nan), LABELS), "all blank"),
        (plot_classes, (X, LABELS[:5]), "60 rows"),
        (plot_classes, (X, np.zeros((60, 2))), "one target for each row"),
        (plot_classes, (X, [None, *LABELS[1:]]), "blank"),
        (plot_classes, (X, VALUES), "continuous"),
        (plot_regions, (REGRESSOR, X, LABELS), "needs a classifier"),
        (plot_regions, (MODEL, FRAME, LABELS, None, 1), "steps"),
        (plot_regions, (MODEL, FRAME.add_prefix("x"), LABELS), "width"),
        (plot_neighbors, (FOREIGN, QUERY, X, LABELS), "from knn_nb"),
        (plot_neighbors, (MODEL, QUERY, X[:9], LABELS[:9]), "training rows"),
        (plot_neighbors, (MODEL, [1, 2, 3], X, LABELS), "3 features"),
        (plot_neighbors, (MODEL, X[:2], X, LABELS), "one row"),
        (plot_neighbors, (MODEL, [1, np.nan], X, LABELS), "finite"),
        (plot_neighbors, (MODEL, {"width": 1, "depth": 2}, FRAME, LABELS), "height"),
        (plot_scores, (MODEL,), "KNNClassifierCV"),
        (plot_regression, (MODEL, X[:, :1], VALUES), "needs a regressor"),
        (plot_regression, (REGRESSOR, X, VALUES), "exactly 1 numeric column,"),
        (plot_regression, (REGRESSOR, X[:, :1], LABELS), "must hold numbers"),
        (plot_regression, (REGRESSOR, X[:, :1], VALUES, None, 90), "between 0 and 1"),
        (plot_regression, (LINE, X[:, :1], VALUES, None, 0.9), "predict_interval"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(plot, arguments, message):
    with pytest.raises(ValueError, match=message):
        plot(*arguments)
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    ("plot", "arguments"),
    [
        (plot_regions, (KNNClassifier(), X, LABELS)),
        (plot_neighbors, (KNNClassifier(), QUERY, X, LABELS)),
        (plot_scores, (KNNClassifierCV(),)),
        (plot_regression, (KNNRegressor(), X[:, :1], VALUES)),
    ],
)
def test_an_unfitted_model_is_refused(plot, arguments):
    with pytest.raises(NotFittedError):
        plot(*arguments)


def test_an_arrow_table_is_drawn_like_a_frame():
    table = pytest.importorskip("pyarrow").table(FRAME.reset_index(drop=True))
    model = KNNClassifier().fit(table, LABELS)
    drawn = [plot_regions(model, each, LABELS, plt.subplots()[1], 20) for each in (table, FRAME)]
    np.testing.assert_array_equal(*(ax.images[0].get_array() for ax in drawn))
    assert (drawn[0].get_xlabel(), drawn[0].get_ylabel()) == ("width", "height")
    assert plot_neighbors(model, QUERY, table, LABELS, plt.subplots()[1]).get_xlabel() == "width"
