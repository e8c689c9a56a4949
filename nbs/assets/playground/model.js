// The playground's settings, turned into a fitted model and its errors on old and new rows.
"use strict";

const TRAINING_ROWS = 80;
const TEST_ROWS = 300;

function fitModel({ data, seed, stretch, metric, scale, weights, aggregate }) {
  const set = samples.SETS[data];
  const classifies = set.task === "classification";
  const training = samples.draw(data, TRAINING_ROWS, seed);
  const test = samples.draw(data, TEST_ROWS, -1);
  const { X, y } = training;

  // Points keep their place in the picture. Only the model sees the first feature's new unit.
  const stretched = ([first, ...rest]) => [first * stretch, ...rest];
  const index = knn.index(X.map(stretched), { metric, scale });
  const rank = (point) => index.rank(stretched(point));

  function decide(ranked, k) {
    const voters = knn.seat(ranked, k, weights);
    if (!classifies) return { voters, value: knn.average(voters, y, aggregate) };
    const { winner, shares, drawn } = knn.vote(voters, y, 2);
    return { voters, value: winner, shares, drawn };
  }

  /** The share of rows misclassified, or the mean absolute error. */
  const error = (guesses, truths) => knn.mean(guesses.map((g, row) => Math.abs(g - truths[row])));

  function errorsByK(rows) {
    const rankings = rows.X.map(rank);
    const guesses = (k) => rankings.map((ranked) => decide(ranked, k).value);
    return X.map((_, place) => error(guesses(place + 1), rows.y));
  }

  const constantGuess = classifies ? Number(knn.mean(y) > 0.5) : knn.mean(y);
  return {
    set,
    X,
    y,
    classifies,
    oneFeature: X[0].length === 1,
    length: (gaps) => index.length(...stretched(gaps)),
    rank,
    decide,
    predict: (point, k) => decide(rank(point), k),
    errors: () => ({
      training: errorsByK(training),
      test: errorsByK(test),
      baseline: error(Array(TEST_ROWS).fill(constantGuess), test.y),
    }),
  };
}
