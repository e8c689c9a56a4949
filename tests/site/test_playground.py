"""The playground gives the package's answers, and obeys a mouse, a finger and a keyboard."""

import json
import re
from itertools import product

import numpy as np
import pytest

import knn_nb

METRICS = ["euclidean", "manhattan", "chebyshev"]
WEIGHTS = ["uniform", "distance", "gaussian", "triangular"]
KS = [1, 2, 3, 4, 9, 30, 79, 80]
# Whole and half numbers tie on the grid. Stretching by 0.1 makes those ties inexact.
UNITS = [(1, False), (0.1, False), (20, True)]
QUERIES = np.vstack(
    [
        np.random.default_rng(0).integers(0, 21, (40, 2)) / 2,
        np.random.default_rng(1).uniform(0, 10, (10, 2)),
    ]
)

ANSWERS = """([settings, queries, ks]) => {
    const { X, y, predict } = fitModel(settings);
    const points = [...queries.map((query) => query.slice(0, X[0].length)), ...X.slice(0, 10)];
    const answers = ks.map((k) => points.map((point) => predict(point, k)));
    const pick = (field) => answers.map((row) => row.map(field));
    return JSON.stringify({
        X, y, points,
        values: pick((answer) => answer.value),
        shares: pick((answer) => answer.shares),
        voters: pick((answer) => answer.voters.length),
        drawn: pick((answer) => answer.drawn),
    });
}"""


@pytest.fixture
def page(visit):
    return visit("playground.html")


def comparisons(page, data, estimator, **extra):
    """For many settings: the script's answers, the package's model, and the queries asked."""
    for metric, weights, (stretch, scale) in product(METRICS, WEIGHTS, UNITS):
        options = {"metric": metric, "weights": weights, **extra}
        settings = {"data": data, "seed": 1, "stretch": stretch, "scale": scale, **options}
        script = json.loads(page.evaluate(ANSWERS, [settings, QUERIES.tolist(), KS]))
        X, points = np.array(script["X"], float), np.array(script["points"], float)
        X[:, 0] *= stretch
        points[:, 0] *= stretch
        for place, k in enumerate(KS):
            model = estimator(k, scale="standard" if scale else None, **options)
            answers = {key: script[key][place] for key in ("values", "shares", "voters", "drawn")}
            yield answers, model.fit(X, script["y"]), points


@pytest.mark.parametrize("data", ["wave", "grid"])
def test_classes_and_shares_equal_the_packages(page, data):
    shared_seats = draws = 0
    for script, model, points in comparisons(page, data, knn_nb.KNNClassifier):
        assert script["values"] == model.predict(points).tolist(), model
        np.testing.assert_allclose(script["shares"], model.predict_proba(points), atol=1e-9)
        shared_seats += sum(count > model.n_neighbors for count in script["voters"])
        draws += sum(script["drawn"])
    assert draws > 100
    assert data != "grid" or shared_seats > 1000


@pytest.mark.parametrize("aggregate", ["mean", "median"])
@pytest.mark.parametrize("data", ["outliers", "hill", "tied hill"])
def test_numbers_equal_the_packages(page, data, aggregate):
    page.evaluate(
        "samples.SETS['tied hill'] = { ...samples.SETS.hill, point: samples.SETS.grid.point }"
    )
    for script, model, points in comparisons(page, data, knn_nb.KNNRegressor, aggregate=aggregate):
        np.testing.assert_allclose(
            script["values"], model.predict(points), atol=1e-9, err_msg=repr(model)
        )


def query(page):
    """Where the query is, as a screen reader is told."""
    label = page.locator(".query").get_attribute("aria-label")
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", label)]


def pixel(page, x, y):
    box = page.locator(".plot").bounding_box()
    return box["x"] + box["width"] * x / 10, box["y"] + box["height"] * (1 - y / 10)


def error(page, rows):
    return float(page.locator(f".errors span.{rows} b").inner_text().rstrip("%"))


def verdict(page):
    return page.locator(".verdict b").inner_text()


def set_scene(page, words):
    page.get_by_role("link", name=words).click()


def test_the_controls_show_the_packages_answer(page):
    page.select_option("[name=data]", "hill")
    page.select_option("[name=metric]", "manhattan")
    page.select_option("[name=weights]", "gaussian")
    page.fill("[name=k]", "12")
    page.locator("[name=stretch]").press("End")
    page.check("[name=median]")
    page.click("[name=resample]")
    training, test = page.evaluate("[samples.draw('hill', 80, 2), samples.draw('hill', 300, -1)]")
    for scale in (None, "standard"):
        page.set_checked("[name=scale]", bool(scale))
        model = knn_nb.KNNRegressor(
            12, metric="manhattan", weights="gaussian", aggregate="median", scale=scale
        ).fit(np.multiply(training["X"], [20, 1]), training["y"])
        assert verdict(page) == f"{model.predict([query(page)])[0]:.2f}"
        misses = model.predict(np.multiply(test["X"], [20, 1])) - test["y"]
        assert error(page, "test") == round(np.abs(misses).mean(), 2)


def test_mouse_drags_the_query_and_stops_at_the_edge(page):
    page.mouse.move(*pixel(page, *query(page)))
    page.mouse.down()
    page.mouse.move(*pixel(page, 3, 1), steps=3)
    assert query(page) == pytest.approx([3, 1], abs=0.05) and verdict(page) == "square"
    page.mouse.move(*pixel(page, 4, 11), steps=3)
    page.mouse.up()
    page.mouse.move(*pixel(page, 8, 8))
    assert query(page) == pytest.approx([4, 10], abs=0.05) and verdict(page) == "triangle"


def test_finger_taps_and_drags_the_query_but_can_still_scroll(visit):
    page = visit("playground.html", phone=True)
    screen = page.context.new_cdp_session(page)

    def swipe(start, end):
        path = [pixel(page, *point) for point in np.linspace(start, end, 8).tolist()]
        for step, (x, y) in enumerate(path):
            touch = {"type": "touchMove" if step else "touchStart"}
            screen.send("Input.dispatchTouchEvent", touch | {"touchPoints": [{"x": x, "y": y}]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.touchscreen.tap(*pixel(page, 3, 1))
    assert query(page) == pytest.approx([3, 1], abs=0.1) and verdict(page) == "square"
    swipe((3, 1), (4, 9))
    assert query(page) == pytest.approx([4, 9], abs=0.1) and verdict(page) == "triangle"
    assert page.evaluate("scrollY") == 0
    swipe((8, 1), (8, 6))
    page.wait_for_function("scrollY > 0")
    assert query(page) == pytest.approx([4, 9], abs=0.1)


def test_keyboard_moves_the_query_and_slides_k_from_1_to_n(page):
    page.locator(".downloads a").focus()
    x, y = query(page)
    for key in ["Tab", "ArrowRight", "ArrowRight", "Shift+ArrowDown"]:
        page.keyboard.press(key)
    assert query(page) == pytest.approx([x + 0.2, y - 1])
    for key, neighbours in [("Tab", 7), ("Home", 1), ("ArrowRight", 2), ("End", 80)]:
        page.keyboard.press(key)
        assert page.locator(".spoke").count() == neighbours


def test_each_prompt_shows_what_it_promises(page):
    set_scene(page, "One neighbour")
    assert error(page, "training") == 0 < error(page, "test")

    set_scene(page, "Too many neighbours")
    assert verdict(page) == "triangle"
    page.fill("[name=k]", "80")
    assert verdict(page) == "square" and error(page, "test") == error(page, "baseline")
    page.select_option("[name=weights]", "distance")
    assert verdict(page) == "triangle"

    set_scene(page, "A change of unit")
    stretched = error(page, "test")
    page.check("[name=scale]")
    assert error(page, "test") < stretched - 5

    set_scene(page, "A circle need not")
    neighbours = set()
    for metric in METRICS:
        page.select_option("[name=metric]", metric)
        places = page.locator(".voter").evaluate_all("marks => marks.map(m => m.outerHTML)")
        neighbours.add(frozenset(places))
    assert len(neighbours) == 3

    set_scene(page, "Tied rows")
    assert page.locator(".spoke").count() > 5 and "share 5 seats" in page.inner_text(".reason")

    set_scene(page, "Regression goes flat")
    edge = set()
    for x in (9.1, 9.9):
        page.locator(".plot").scroll_into_view_if_needed()
        page.mouse.click(*pixel(page, x, 5))
        assert query(page) == pytest.approx([x], abs=0.05)
        edge.add(verdict(page))
    assert len(edge) == 1

    set_scene(page, "The median")
    with_mean = error(page, "test")
    page.check("[name=median]")
    assert error(page, "test") < with_mean
