"""Fair ties, against the rule written out slowly, and the promises that follow from it."""

import math
from collections import defaultdict
from itertools import groupby

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from knn_nb import KNNClassifier, KNNClassifierCV, KNNRegressor, KNNRegressorCV
from knn_nb.datasets import load_xy


def halving(distances):
    return 0.5**distances


def by_rank(distances):
    return np.broadcast_to(np.arange(distances.shape[1], 0, -1), distances.shape)


WEIGHTINGS = ["uniform", "distance", "gaussian", "triangular", halving, by_rank]


def worth_of_seats(distances, weights):
    """The weight of each of the k seats, given the distance of the row in it."""
    if callable(weights):
        return weights(np.array([distances]))[0].tolist()
    if weights == "distance":
        return [float(d == 0) if distances[0] == 0 else 1 / d for d in distances]
    bandwidth = (1 + 1 / len(distances)) * distances[-1]
    if weights == "uniform" or bandwidth == 0:
        return [1.0] * len(distances)
    if weights == "gaussian":
        return [math.exp(-((d / bandwidth) ** 2) / 2) for d in distances]
    return [1 - d / bandwidth for d in distances]


def ballots(X, query, k, weights, sample_weight, left_out):
    """(row, distance, vote) for each voter. The rows hold whole numbers, so ties are exact."""
    squares = ((X - query) ** 2).sum(axis=1).tolist()
    queue = sorted(
        (math.sqrt(square), row)
        for row, square in enumerate(squares)
        if sample_weight[row] > 0 and row != left_out
    )
    seats, found = worth_of_seats([distance for distance, _ in queue[:k]], weights), []
    for distance, level in groupby(queue, key=lambda pair: pair[0]):
        rows = [row for _, row in level]
        share, seats = sum(seats[: len(rows)]) / len(rows), seats[len(rows) :]
        found += [(row, distance, share * sample_weight[row]) for row in rows if share > 0]
    return found


def slow_vote(found, y, class_weight):
    """The winner, and each class's share."""
    totals, nearest = defaultdict(float), {}
    for row, distance, vote in found:
        totals[y[row]] += vote * class_weight.get(y[row], 1)
        nearest.setdefault(y[row], distance)
    drawn = [c for c in totals if math.isclose(totals[c], max(totals.values()), rel_tol=1e-9)]
    winner = min(drawn, key=lambda c: (nearest[c], c))
    return winner, [totals[c] / sum(totals.values()) for c in sorted(set(y))]


def slow_mean(found, y):
    return sum(vote * y[row] for row, _, vote in found) / sum(vote for *_, vote in found)


def slow_median(found, y):
    pairs = sorted((y[row], vote) for row, _, vote in found)
    half, running = sum(vote for _, vote in pairs) / 2, 0
    for place, (value, vote) in enumerate(pairs):
        running += vote
        if math.isclose(running, half, rel_tol=1e-9):
            return (value + pairs[place + 1][0]) / 2
        if running > half:
            return value


class Case:
    """Rows on a small grid, so that most queries meet ties. 600 rows are enough to be pooled."""

    def __init__(self, seed, rows, weights, is_weighted):
        self.rng = rng = np.random.default_rng(seed)
        span = 4 if rows < 100 else 6
        self.X, self.queries = rng.integers(span, size=(rows, 3)), rng.integers(-1, 7, size=(20, 3))
        self.options = {"n_neighbors": int(rng.choice([1, 2, 4, 7, 12])), "weights": weights}
        self.weight = rng.choice([0, 0.5, 1, 3], rows) if is_weighted else None
        counted, rule = [1] * rows if self.weight is None else self.weight, self.options.values()
        self.ballots = [ballots(self.X, query, *rule, counted, None) for query in self.queries]
        self.ballots += [ballots(self.X, self.X[row], *rule, counted, row) for row in range(20)]

    def ask(self, method):
        """The answers for the queries, and then for the first training rows, each left out."""
        return np.concatenate([method(self.queries), method(None)[:20]])


@pytest.fixture(
    scope="module",
    params=[(n, w, flag) for n in (40, 600) for w in WEIGHTINGS for flag in (False, True)],
    ids=lambda given: "-".join(getattr(part, "__name__", str(part)) for part in given),
)
def case(request):
    return Case(request.param_index, *request.param)


@pytest.mark.parametrize(
    ("classes", "class_weight"), [(3, None), (3, {0: 2, 1: 0.5}), (300, None), (300, {})]
)
def test_votes_follow_the_rule(case, classes, class_weight):
    y = case.rng.integers(classes, size=len(case.X))
    if class_weight == {}:
        class_weight = {label: 1 + label % 2 for label in y}
    model = KNNClassifier(**case.options, class_weight=class_weight).fit(case.X, y, case.weight)
    winners, shares = zip(*(slow_vote(found, y, class_weight or {}) for found in case.ballots))
    found_shares = case.ask(model.predict_proba)
    assert_array_equal(case.ask(model.predict), winners)
    assert_allclose(found_shares, shares, atol=1e-12)
    assert_array_equal(model.classes_[found_shares.argmax(axis=1)], winners)


def test_each_output_has_its_own_vote(case):
    y = case.rng.integers([2, 4], size=(len(case.X), 2))
    class_weight = [{0: 3}, {2: 0.25}]
    model = KNNClassifier(**case.options, class_weight=class_weight).fit(case.X, y, case.weight)
    predicted, all_shares = case.ask(model.predict), model.predict_proba(case.queries)
    for output, weight in enumerate(class_weight):
        winners, shares = zip(*(slow_vote(found, y[:, output], weight) for found in case.ballots))
        assert_array_equal(predicted[:, output], winners)
        assert_allclose(all_shares[output], shares[:20], atol=1e-12)


@pytest.mark.parametrize(("aggregate", "slow"), [("mean", slow_mean), ("median", slow_median)])
def test_averages_follow_the_rule(case, aggregate, slow):
    y = np.column_stack([case.rng.integers(5, size=len(case.X)), case.rng.normal(size=len(case.X))])
    model = KNNRegressor(**case.options, aggregate=aggregate).fit(case.X, y, case.weight)
    expected = [[slow(found, values) for values in y.T] for found in case.ballots]
    assert_allclose(case.ask(model.predict), expected, atol=1e-12)


def test_explain_lists_the_same_ballots(case):
    model = KNNRegressor(**case.options).fit(case.X, np.arange(len(case.X)), case.weight)
    for query, lines in model.explain(case.queries).groupby("query"):
        rows, distances, votes = zip(*case.ballots[query])
        assert lines.neighbor.tolist() == lines.target.tolist() == list(rows)
        assert_allclose(lines.distance, distances)
        assert_allclose(lines.share, np.divide(votes, sum(votes)))
    assert query == 19


@pytest.mark.parametrize("rows", [60, 700])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": "standard", "weights": "distance"},
        {"scale": "robust", "p": 1, "weights": "triangular"},
        {"metric": "gower", "weights": "gaussian"},
        {"metric": "cosine"},
        {"metric": "mahalanobis"},
        {"feature_weights": "auto", "p": 3},
    ],
    ids=str,
)
def test_order_of_rows_and_columns_changes_nothing(rows, options):
    rng = np.random.default_rng(rows)
    X, queries = rng.integers(3, size=(rows, 5)) / 10, rng.integers(3, size=(40, 5)) / 10
    y = (10 * X[:, 0] + rng.integers(2, size=rows)).round() % 3
    down, across = rng.permutation(rows), rng.permutation(5)
    for make in (
        KNNClassifier,
        KNNRegressor,
        lambda k, **o: KNNRegressor(k, aggregate="median", **o),
    ):
        model = make(4, **options).fit(X, y)
        shuffled = make(4, **options).fit(X[down][:, across], y[down])
        assert_allclose(shuffled.predict(queries[:, across]), model.predict(queries), atol=1e-12)
        if "feature_weights" not in options:  # whose folds are dealt by position
            assert_allclose(shuffled.predict(), model.predict()[down], atol=1e-12)


def test_layout_threads_and_order_change_nothing_on_a_large_binary_table():
    rng = np.random.default_rng(0)
    X, y, queries = (
        rng.integers(2, size=(7000, 16)),
        rng.integers(3, size=7000),
        rng.integers(2, size=(25, 16)),
    )
    expected = [slow_vote(ballots(X, q, 5, "uniform", [1] * 7000, None), y, {})[0] for q in queries]
    down, across = rng.permutation(7000), rng.permutation(16)
    for options in ({"algorithm": "brute", "n_jobs": 1}, {"algorithm": "kd_tree", "leaf_size": 9}):
        model = KNNClassifier(**options).fit(X[down][:, across], y[down])
        assert_array_equal(model.predict(queries[:, across]), expected)


@pytest.mark.parametrize("weights", ["uniform", "distance", "gaussian"])
@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"ties": "first"}], ids=str)
def test_a_query_gets_the_same_bits_alone_as_in_a_batch(weights, options):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 3)).round(1), rng.integers(4, size=80)
    queries = np.vstack([rng.normal(size=(40, 3)).round(1), X[:10]])
    classifier = KNNClassifier(4, weights=weights, **options).fit(X, y)
    regressor = KNNRegressor(4, weights=weights, **options).fit(X, X[:, 0] / 3)
    for ask in (classifier.predict, classifier.predict_proba, regressor.predict):
        assert_array_equal(
            np.concatenate([ask(row[None]) for row in queries]), ask(queries), strict=True
        )


def test_leaving_out_is_refitting_even_with_duplicates():
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(200, 3)), rng.integers(3, size=200)
    for ties in ("fair", "first"):
        model = KNNClassifier(ties=ties)
        refitted = [
            model.fit(np.delete(X, row, axis=0), np.delete(y, row)).predict(X[[row]])[0]
            for row in range(200)
        ]
        assert_array_equal(model.fit(X, y).predict(), refitted)


@pytest.mark.parametrize("rows", [50, 600])
def test_first_is_the_earlier_row_and_then_the_first_label(rows):
    rng = np.random.default_rng(0)
    X, y, queries = (
        rng.integers(4, size=(rows, 2)),
        rng.integers(3, size=rows),
        rng.integers(5, size=(30, 2)),
    )
    nearest = np.argsort(((queries[:, None] - X) ** 2).sum(axis=2), kind="stable")[:, :4]
    model = KNNClassifier(4, ties="first").fit(X, y)
    assert_array_equal(model.kneighbors(queries)[1], nearest)
    assert_array_equal(model.predict(queries), [np.bincount(y[row]).argmax() for row in nearest])
    assert_allclose(
        KNNRegressor(4, ties="first").fit(X, y).predict(queries), y[nearest].mean(axis=1)
    )


def test_two_rows_share_one_seat_in_either_order():
    assert KNNRegressor(1).fit([[-1], [1]], [10, 30]).predict([[0]]) == 20
    assert KNNRegressor(1).fit([[1], [-1]], [30, 10]).predict([[0]]) == 20


@pytest.mark.parametrize("y", [["a", "b"], ["b", "a"]])
def test_a_draw_goes_to_the_nearest_voter_whatever_its_name(y):
    model = KNNClassifier(2).fit([[1], [9]], y)
    assert model.predict([[0]]) == y[0] == model.classes_[model.predict_proba([[0]]).argmax()]


def test_distances_that_differ_by_rounding_tie_and_others_do_not():
    assert 0.3 - 0.2 != 0.2 - 0.1
    assert KNNRegressor(1).fit([[0.1], [0.3]], [10, 30]).predict([[0.2]]) == 20
    assert KNNRegressor(1).fit([[0.1], [0.3 + 1e-8]], [10, 30]).predict([[0.2]]) == 10


@pytest.mark.parametrize("name, Tuner", [("credit", KNNClassifierCV), ("concrete", KNNRegressorCV)])
def test_a_shuffle_changes_none_of_a_tuners_scores(name, Tuner):
    X, y = (part[:400] for part in load_xy(name))
    shuffled = X.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    first, second = Tuner().fit(X, y), Tuner().fit(shuffled, y[shuffled.index])
    scores = [tuner.cv_results_["mean_test_score"] for tuner in (first, second)]
    np.testing.assert_allclose(*scores, rtol=1e-9)
    assert first.best_params_ == second.best_params_


@pytest.mark.parametrize(("target", "weight"), [(1e17, 1), (5, 1e17), (1, 1e17)])
@pytest.mark.parametrize("aggregate", ["mean", "median"])
def test_a_huge_row_that_is_left_out_leaves_its_copies_intact(target, weight, aggregate):
    X, y, weights = np.repeat([[0], [1]], 400, axis=0), np.repeat([1.0, 9.0], 400), np.ones(800)
    y[0], weights[0] = target, weight
    model = KNNRegressor(2, aggregate=aggregate).fit(X, y, weights)
    assert model.predict()[0] == pytest.approx(1)


def test_a_blank_and_a_zero_do_not_swap_folds_when_rows_are_shuffled():
    rng = np.random.default_rng(0)
    X, y = rng.choice([0, 1, np.nan], (200, 4), p=[0.5, 0.3, 0.2]), rng.integers(0, 2, 200)
    X[:, 0], order = y + rng.integers(0, 2, 200), rng.permutation(200)
    model = KNNRegressor(feature_weights="auto")
    # Exact copies may swap folds, and so predictions, which leaves the score as it was.
    assert_allclose(model.fit(X, y).score(), model.fit(X[order], y[order]).score())
