// The playground's controls. The form holds the settings; every change redraws what depends on it.
"use strict";

(() => {
  const root = document.getElementById("playground");
  const STRETCHES = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20];
  const CLASS_NAMES = ["square", "triangle"];
  const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

  const option = (text, value = text.toLowerCase()) => `<option value="${value}">${text}</option>`;
  const menu = (label, name, options) =>
    `<label>${label}<select class="form-select form-select-sm" name="${name}">${options.join("")}</select></label>`;
  const choices = (...texts) => texts.map((text) => option(text));
  const setsFor = (task) =>
    Object.entries(samples.SETS)
      .filter(([, set]) => set.task === task.toLowerCase())
      .map(([name, set]) => option(set.title, name));
  const dataGroups = ["Classification", "Regression"].map(
    (task) => `<optgroup label="${task}">${setsFor(task).join("")}</optgroup>`,
  );

  root.innerHTML = `
    <div class="picture">
      <div class="y-title"></div><div class="y-ticks" aria-hidden="true">${drawing.ticks(1)}</div>
      <div class="plot">
        <canvas aria-hidden="true"></canvas>
        <svg viewBox="0 0 100 100" role="img" aria-label="The training rows, with the query's neighbours joined to it">
          <g class="background"></g><g class="neighbourhood"></g>
        </svg>
        <div class="query" tabindex="0" role="application"></div>
      </div>
      <div class="x-ticks" aria-hidden="true"></div><div class="x-title"></div>
    </div>
    <div class="answer">
      <p class="verdict" aria-live="polite"></p>
      <div class="shares" aria-hidden="true"><span></span></div>
      <p class="reason"></p>
    </div>
    <form autocomplete="off">
      <label class="wide"><span>Neighbours: <b class="k-value"></b></span>
        <input type="range" name="k" min="1" max="${TRAINING_ROWS}" value="7"></label>
      ${menu("Metric", "metric", choices("Euclidean", "Manhattan", "Chebyshev"))}
      ${menu("Weights", "weights", choices("Uniform", "Distance", "Gaussian", "Triangular"))}
      <label class="wide"><span>Stretch feature 1: <b class="stretch-value"></b></span>
        <input type="range" name="stretch" min="0" max="${STRETCHES.length - 1}" value="${STRETCHES.indexOf(1)}"></label>
      <label class="tick"><input type="checkbox" name="scale"> Standard scaling</label>
      <label class="tick"><input type="checkbox" name="median"> Use the median</label>
      <div class="wide data">
        ${menu("Task and data", "data", dataGroups)}
        <button type="button" class="btn btn-sm btn-primary" name="resample">Resample</button>
      </div>
    </form>
    <div class="errors">
      <svg viewBox="0 0 300 118" role="img" aria-label="Error against k. The values for this k follow."></svg>
      <p></p>
    </div>`;

  const part = (selector) => root.querySelector(selector);
  const [form, plot, handle] = ["form", ".plot", ".query"].map(part);
  const controls = form.elements;
  const START = { seed: 1, query: [5.4, 3.6] };
  let { seed, query } = START;
  let model, errors;

  const k = () => controls.k.valueAsNumber;
  const stretch = () => STRETCHES[controls.stretch.value];
  const percent = (share) => `${Math.round(100 * share)}%`;

  function refit() {
    model = fitModel({
      seed,
      data: controls.data.value,
      stretch: stretch(),
      metric: controls.metric.value,
      weights: controls.weights.value,
      scale: controls.scale.checked,
      aggregate: controls.median.checked ? "median" : "mean",
    });
    errors = model.errors();
    // With one feature, neither the metric nor the unit can change who is nearest.
    for (const name of ["metric", "stretch", "scale"]) controls[name].disabled = model.oneFeature;
    controls.median.disabled = model.classifies;
    controls.stretch.ariaValueText = `times ${stretch()}`;
    part(".stretch-value").textContent = `× ${stretch()}`;
    part(".x-ticks").innerHTML = drawing.ticks(stretch());
    part(".x-title").textContent = stretch() === 1 ? "Feature 1" : `Feature 1 × ${stretch()}`;
    part(".y-title").textContent = model.oneFeature ? "Outcome" : "Feature 2";
    root.classList.toggle("regression", !model.classifies);
    showModel();
  }

  function showModel() {
    const { training, test, baseline } = errors;
    const format = model.classifies ? percent : (error) => error.toFixed(2);
    part(".k-value").textContent = `k = ${k()} of ${TRAINING_ROWS}`;
    drawing.paintMap(part("canvas"), model, k());
    part(".background").innerHTML = drawing.background(model, k());
    part(".errors svg").innerHTML = drawing.errorChart(errors, k(), format);
    part(".errors p").innerHTML = `
      ${model.classifies ? "Share misclassified" : "Mean absolute error"}
      <span class="test">new rows <b>${format(test[k() - 1])}</b></span>
      <span class="training">training rows <b>${format(training[k() - 1])}</b></span>
      <span class="baseline">${model.classifies ? "majority" : "mean"} baseline <b>${format(baseline)}</b></span>`;
    moveQuery(query);
  }

  function moveQuery(point) {
    const step = model.set.step;
    query = point.map((x) => Math.min(10, Math.max(0, step ? step * Math.round(x / step) : x)));
    const features = model.oneFeature ? [query[0]] : query;
    const answer = model.predict(features, k());
    const shown = model.oneFeature ? [query[0], answer.value] : query;
    const [left, top] = drawing.place(shown);
    Object.assign(handle.style, { left: `${left}%`, top: `${top}%` });
    part(".neighbourhood").innerHTML = drawing.neighbourhood(model, shown, answer.voters);
    const where = features.map((x, column) => drawing.round(column ? x : x * stretch())).join(", ");
    handle.ariaLabel = `The query, at ${where}. The arrow keys move it.`;
    explain(answer);
  }

  function explain({ value, voters, shares, drawn }) {
    const reasons = [];
    if (model.classifies) {
      const name = CLASS_NAMES[value];
      part(".verdict").innerHTML = `The query is a <b class="${name}">${name}</b>.`;
      part(".shares span").style.width = `${100 * shares[0]}%`;
      reasons.push(`Squares ${percent(shares[0])}, triangles ${percent(shares[1])}.`);
      if (drawn) reasons.push("A draw goes to the nearest voter, then to squares.");
    } else {
      part(".verdict").innerHTML = `The prediction is <b>${value.toFixed(2)}</b>.`;
      const average = controls.median.checked ? "median" : "mean";
      const weighted = controls.weights.value === "uniform" ? "" : "weighted ";
      reasons.push(`That is the ${weighted}${average} of the neighbours' outcomes.`);
    }
    if (voters.length > k())
      reasons.push(`A tie: ${voters.length} rows share ${k()} seat${k() > 1 ? "s" : ""}.`);
    if (voters.length < k()) reasons.push("An exact match takes all the weight.");
    part(".reason").textContent = reasons.join(" ");
  }

  function follow(event) {
    const { left, bottom, width, height } = plot.getBoundingClientRect();
    moveQuery([(10 * (event.clientX - left)) / width, (10 * (bottom - event.clientY)) / height]);
  }

  // A finger drags only the query itself, so that a swipe elsewhere still scrolls the page.
  plot.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || (event.pointerType === "touch" && event.target !== handle)) return;
    event.preventDefault();
    plot.setPointerCapture(event.pointerId);
    handle.focus({ preventScroll: true });
    follow(event);
  });
  plot.addEventListener("pointermove", (event) => {
    if (plot.hasPointerCapture(event.pointerId)) follow(event);
  });
  plot.addEventListener("click", follow);
  handle.addEventListener("keydown", (event) => {
    if (!KEYS[event.key]) return;
    event.preventDefault();
    const step = model.set.step ?? (event.shiftKey ? 1 : 0.1);
    moveQuery(query.map((x, column) => x + step * KEYS[event.key][column]));
  });

  form.addEventListener("input", ({ target }) => {
    if (target === controls.data) controls.stretch.value = controls.stretch.defaultValue;
    target === controls.k ? showModel() : refit();
  });
  controls.resample.addEventListener("click", () => {
    seed += 1;
    refit();
  });

  // A link such as <a href="#playground" data-setup="data=island&k=1"> sets the scene afresh.
  document.addEventListener("click", ({ target }) => {
    const setup = target.closest("[data-setup]")?.dataset.setup;
    if (setup === undefined) return;
    form.reset();
    ({ seed, query } = START);
    for (const [name, value] of new URLSearchParams(setup)) {
      if (name === "query") query = value.split(",").map(Number);
      else controls[name].value = name === "stretch" ? STRETCHES.indexOf(Number(value)) : value;
    }
    refit();
  });

  refit();
})();
