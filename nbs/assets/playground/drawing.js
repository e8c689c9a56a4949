// The playground's pictures: SVG markup for the marks, and a canvas for the map behind them.
"use strict";

const drawing = (() => {
  const CLASS_COLOURS = [
    [0, 114, 178],
    [213, 94, 0],
  ];
  const WHITE = [255, 255, 255];
  const MAP_CELLS = 90;
  const CELL_CENTRES = Array.from({ length: MAP_CELLS ** 2 }, (_, cell) => [
    (10 * ((cell % MAP_CELLS) + 0.5)) / MAP_CELLS,
    10 - (10 * (Math.floor(cell / MAP_CELLS) + 0.5)) / MAP_CELLS,
  ]);
  let ranked = {}; // One search from each cell serves every k, so the slider needs no new one.

  const blend = (from, to, amount) =>
    from.map((channel, j) => channel + amount * (to[j] - channel));
  const heightColour = (value) =>
    blend(WHITE, CLASS_COLOURS[0], Math.min(1, Math.max(0, value / 10)));
  const round = (value) => Number(value.toPrecision(3));

  // The plot is 100 units square, and its y axis points down.
  const place = ([x, y]) => [10 * x, 100 - 10 * y];
  const line = (points, name) => `<polyline class="${name}" points="${points.join(" ")}"/>`;
  const position = (model, row) =>
    place(model.oneFeature ? [model.X[row][0], model.y[row]] : model.X[row]);

  /** Colour each cell of the map by the answer that a query there would get. */
  function paintMap(canvas, model, k) {
    canvas.width = canvas.height = MAP_CELLS;
    if (model.oneFeature) return;
    const image = new ImageData(MAP_CELLS, MAP_CELLS);
    if (ranked.model !== model) ranked = { model, cells: CELL_CENTRES.map(model.rank) };
    for (const [cell, ranking] of ranked.cells.entries()) {
      const { value, shares } = model.decide(ranking, k);
      const colour = model.classifies
        ? blend(WHITE, CLASS_COLOURS[value], 0.32 * shares[value] - 0.04)
        : heightColour(value);
      image.data.set([...colour, 255], 4 * cell);
    }
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  function mark(model, row, name) {
    const [x, y] = position(model, row);
    const at = `transform="translate(${x} ${y})"`;
    if (model.classifies && model.y[row] === 0) {
      return `<path class="${name} square" ${at} d="M-1.2-1.2h2.4v2.4h-2.4z"/>`;
    }
    if (model.classifies) return `<path class="${name} triangle" ${at} d="M0-1.8l1.7 3h-3.4z"/>`;
    const fill = model.oneFeature ? CLASS_COLOURS[0] : heightColour(model.y[row]);
    return `<circle class="${name} dot" ${at} r="${model.oneFeature ? 1 : 1.4}" fill="rgb(${fill})"/>`;
  }

  /** What does not move with the query: the truth, the fitted curve and the training rows. */
  function background(model, k) {
    const xs = model.oneFeature ? Array.from({ length: 501 }, (_, step) => step / 50) : [];
    const fitted = xs.map((x) => place([x, model.predict([x], k).value]));
    const marks = model.X.map((_, row) => mark(model, row, "point"));
    const lines = [line(model.set.truth.map(place), "truth"), line(fitted, "fitted")];
    return [...lines, ...marks, ...pileSizes(model)].join("");
  }

  /** Rows that lie on top of each other are labelled with their number. */
  function pileSizes(model) {
    const piles = Map.groupBy(model.X.keys(), (row) => position(model, row).join(" "));
    return [...piles]
      .filter(([, rows]) => rows.length > 1)
      .map(
        ([at, rows]) => `<text transform="translate(${at})" x="1.6" y="-1.2">${rows.length}</text>`,
      );
  }

  /** The outline of everything that is within `radius` of the query. */
  function outline(model, [x, y], radius) {
    const reach = (gaps) => radius / model.length(gaps);
    if (model.oneFeature) {
      const [left, right] = [x - reach([1]), x + reach([1])];
      return [place([left, -1]), place([right, -1]), place([right, 11]), place([left, 11])];
    }
    const [width, height] = [reach([1, 0]), reach([0, 1])];
    return Array.from({ length: 97 }, (_, step) => {
      const angle = (Math.PI * step) / 48;
      const gaps = [width * Math.cos(angle), height * Math.sin(angle)];
      return place([x + gaps[0] * reach(gaps), y + gaps[1] * reach(gaps)]);
    });
  }

  /** The neighbourhood, and a spoke to each voter that is as thick as its vote is heavy. */
  function neighbourhood(model, query, voters) {
    const heaviest = Math.max(...voters.map((voter) => voter.share));
    const thickest = voters.length > 20 ? 0.35 : 0.7;
    const spokes = voters.map(({ row, share }) => {
      const width = (thickest * share) / heaviest;
      return `<path class="spoke" stroke-width="${width}" d="M${place(query)} ${position(model, row)}"/>`;
    });
    const marks = voters.map(({ row }) => mark(model, row, "voter"));
    const edge = outline(model, query, voters.at(-1).distance);
    return [`<polygon class="reach" points="${edge.join(" ")}"/>`, ...spokes, ...marks].join("");
  }

  const ticks = (stretch) =>
    [0, 2, 4, 6, 8, 10].map((tick) => `<span>${round(tick * stretch)}</span>`).join("");

  /** Error against k, on a logarithmic axis because the small values of k differ most. */
  function errorChart({ training, test, baseline }, k, format) {
    const top = 1.1 * Math.max(baseline, ...training, ...test);
    const x = (k) => 38 + (252 * Math.log(k)) / Math.log(test.length);
    const y = (error) => 100 - (94 * error) / top;
    const points = (errors) => errors.map((error, place) => [x(place + 1), y(error)]);
    const label = (x, y, anchor, text) =>
      `<text x="${x}" y="${y}" text-anchor="${anchor}">${text}</text>`;
    return [
      `<path class="axis" d="M38 4V100H290"/>`,
      `<path class="baseline" d="M38 ${y(baseline)}H290"/>`,
      `<path class="current" d="M${x(k)} 4V100"/>`,
      line(points(training), "training"),
      line(points(test), "test"),
      `<circle cx="${x(k)}" cy="${y(test[k - 1])}" r="4"/>`,
      ...[1, 3, 10, 30, test.length].map((k) => label(x(k), 114, "middle", k === 1 ? "k = 1" : k)),
      ...[0, baseline].map((error) => label(33, y(error) + 4, "end", format(error))),
    ].join("");
  }

  return { paintMap, background, neighbourhood, ticks, errorChart, place, round };
})();
