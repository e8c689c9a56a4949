// k-nearest neighbours with fair ties. tests/site holds these answers equal to the package's.
"use strict";

const knn = (() => {
  const TOLERANCE = 1e-9;
  const equal = (a, b) => Math.abs(a - b) <= TOLERANCE * Math.max(Math.abs(a), Math.abs(b));
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const mean = (values) => sum(values) / values.length;

  // Each metric joins the absolute differences in two columns. A missing column differs by 0.
  const METRICS = {
    euclidean: (across, up) => Math.sqrt(across * across + up * up),
    manhattan: (across, up) => across + up,
    chebyshev: Math.max,
  };

  function kernel(shape) {
    return (distances) => {
      const bandwidth = (1 + 1 / distances.length) * distances.at(-1);
      return distances.map((distance) => (bandwidth === 0 ? 1 : shape(distance / bandwidth)));
    };
  }

  // Each rule turns the distances of the k seats, nearest first, into their weights.
  const WEIGHTS = {
    uniform: (distances) => distances.map(() => 1),
    distance: (distances) => distances.map((d) => (distances[0] === 0 ? Number(d === 0) : 1 / d)),
    gaussian: kernel((u) => Math.exp(-0.5 * u * u)),
    triangular: kernel((u) => 1 - u),
  };

  /** What standard scaling multiplies each column by. A constant column adds nothing. */
  function standardFactors(X) {
    return X[0].map((_, column) => {
      const values = X.map((row) => row[column]);
      if (equal(Math.min(...values), Math.max(...values))) return 0;
      const centre = mean(values);
      return 1 / Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
    });
  }

  /** For rows of one or two columns: `length` measures a step, `rank` sorts X, nearest first. */
  function index(X, { metric, scale }) {
    const [xFactor, yFactor = 1] = scale ? standardFactors(X) : [1];
    const join = METRICS[metric];
    const length = (across, up = 0) => join(Math.abs(across) * xFactor, Math.abs(up) * yFactor);
    function rank([x, y = 0]) {
      const rows = X.map((p, row) => ({ row, distance: length(p[0] - x, (p[1] ?? 0) - y) }));
      return rows.sort((a, b) => a.distance - b.distance);
    }
    return { length, rank };
  }

  /** Fill k seats. Equally distant rows share equally the weight of the seats that they cover. */
  function seat(ranked, k, weights) {
    const seats = WEIGHTS[weights](ranked.slice(0, k).map((neighbour) => neighbour.distance));
    const total = sum(seats);
    const voters = [];
    for (let start = 0, end = 0; start < k; start = end) {
      const { distance } = ranked[start];
      while (end < ranked.length && equal(ranked[end].distance, distance)) end++;
      const share = sum(seats.slice(start, end)) / (end - start) / total;
      for (let place = start; place < end && share > 0; place++) {
        voters.push({ row: ranked[place].row, distance, share });
      }
    }
    return voters;
  }

  /** Classes are 0, 1, ... A draw goes to the class with the nearest voter, then to the first. */
  function vote(voters, y, classCount) {
    const shares = Array(classCount).fill(0);
    const nearest = Array(classCount).fill(Infinity);
    for (const { row, distance, share } of voters) {
      shares[y[row]] += share;
      nearest[y[row]] = Math.min(nearest[y[row]], distance);
    }
    const most = Math.max(...shares);
    const leaders = [...shares.keys()].filter((label) => equal(shares[label], most));
    const winner = leaders.reduce((best, label) => (nearest[label] < nearest[best] ? label : best));
    return { winner, shares, drawn: leaders.length > 1 };
  }

  /** The weighted mean or median. A median that lands on one half is the midpoint of two values. */
  function average(voters, y, aggregate) {
    if (aggregate === "mean") return sum(voters.map(({ row, share }) => share * y[row]));
    const sorted = [...voters].sort((a, b) => y[a.row] - y[b.row]);
    let below = 0;
    for (const [place, { row, share }] of sorted.entries()) {
      below += share;
      if (equal(below, 0.5)) return (y[row] + y[sorted[place + 1].row]) / 2;
      if (below > 0.5) return y[row];
    }
  }

  return { index, seat, vote, average, mean };
})();
