// Simulated data for the playground. Every feature runs from 0 to 10 until it is stretched.
"use strict";

const samples = (() => {
  /** Seeded numbers between 0 and 1, from a linear congruential generator. */
  function generator(seed) {
    let state = Math.imul(seed, 0x9e3779b1) >>> 0;
    return () => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return (state + 0.5) / 2 ** 32;
    };
  }

  const normal = (random) => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const anywhere = (random) => [10 * random(), 10 * random()];
  const trace = (point) => Array.from({ length: 101 }, (_, step) => point(step / 100));
  const graph = (height) => trace((t) => [10 * t, height(10 * t)]);
  const wave = (x) => 5 + 2.2 * Math.sin(0.9 * x);

  /** A triangle (1) is likelier the further a point lies inside; one label in ten is flipped. */
  const labelled = (inside) => (point, random) =>
    Number(inside(point) + 0.3 * normal(random) > 0 !== random() < 0.1);

  // `truth` is the line that the data were made from: the best boundary, or the noiseless curve.
  const SETS = {
    wave: {
      title: "A wavy boundary",
      task: "classification",
      point: anywhere,
      target: labelled(([x, y]) => y - wave(x)),
      truth: graph(wave),
    },
    island: {
      title: "An island",
      task: "classification",
      point: anywhere,
      target: labelled(([x, y]) => 3 - Math.hypot(x - 5, y - 5)),
      truth: trace((t) => [5 + 3 * Math.cos(2 * Math.PI * t), 5 + 3 * Math.sin(2 * Math.PI * t)]),
    },
    grid: {
      title: "Whole numbers (ties)",
      task: "classification",
      step: 1,
      point: (random) => anywhere(random).map((x) => 1 + Math.floor(0.9 * x)),
      target: labelled(([x, y]) => y - x - 0.5),
      truth: graph((x) => x + 0.5),
    },
    curve: {
      title: "A curve (one feature)",
      task: "regression",
      point: (random) => [1 + 8 * random()],
      target: ([x], random) => wave(x) + 0.6 * normal(random),
      truth: graph(wave),
    },
    outliers: {
      title: "Some wild values",
      task: "regression",
      point: (random) => [1 + 8 * random()],
      target: ([x], random) =>
        random() < 0.12 ? 9 + 0.7 * random() : wave(x) - 2 + 0.25 * normal(random),
      truth: graph((x) => wave(x) - 2),
    },
    hill: {
      title: "A hill (two features)",
      task: "regression",
      point: anywhere,
      target: ([x, y], random) =>
        1 + 8 * Math.exp(-((x - 5) ** 2 + (y - 5) ** 2) / 16) + 0.5 * normal(random),
      truth: [],
    },
  };

  /** `count` rows from the set called `name`. The same seed gives the same rows. */
  function draw(name, count, seed) {
    const random = generator(seed);
    const X = Array.from({ length: count }, () => SETS[name].point(random));
    return { X, y: X.map((point) => SETS[name].target(point, random)) };
  }

  return { SETS, draw };
})();
