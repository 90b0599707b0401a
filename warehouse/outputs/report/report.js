// Draws the report's charts and rollouts. Every number arrives computed; users' text is only ever set as text.
"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);
const SHAPES = [["circle", "●"], ["square", "■"], ["triangle-up", "▲"], ["diamond", "◆"], ["triangle-down", "▼"],
  ["cross", "✚"], ["star", "★"]];
const ARMS_AT_FIRST = 8;
const CONFIG = {
  responsive: true,
  displaylogo: false,
  doubleClick: "autosize",
  modeBarButtons: [["zoom2d", "pan2d", "autoScale2d", "toImage"]],
};

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// Plotly reads tags in labels, and %{...} in hover templates.
function plain(text) {
  return text.replace(/[&<>%$]/g, (char) => `&#${char.charCodeAt(0)};`);
}

function shortened(text, most) {
  return text.length <= most ? text : `${text.slice(0, most / 2)}…${text.slice(-most / 2)}`;
}

function picker(title, names, onchange) {
  const select = element("select", { onchange }, ...names.map((name) => element("option", {}, name)));
  return [select, element("label", {}, `${title} `, select)];
}

function checkbox(checked, onchange, ...words) {
  const box = element("input", { type: "checkbox", checked, onchange });
  return [box, element("label", {}, box, ...words)];
}

function lookOf(project, arm) {
  const at = project.arms.indexOf(arm);
  const [symbol, glyph] = SHAPES[at % SHAPES.length];
  return { color: DATA.colours[at % DATA.colours.length], symbol, glyph };
}

// One closed shape for each stretch that has an interval.
function band(curve, color) {
  const x = [], y = [];
  let stretch = [];
  for (let at = 0; at <= curve.x.length; at++) {
    if (at < curve.x.length && curve.low[at] !== null) {
      stretch.push(at);
    } else if (stretch.length) {
      stretch.forEach((each) => { x.push(curve.x[each]); y.push(curve.low[each]); });
      stretch.reverse().forEach((each) => { x.push(curve.x[each]); y.push(curve.high[each]); });
      x.push(null);
      y.push(null);
      stretch = [];
    }
  }
  return { x, y, mode: "lines", fill: "toself", fillcolor: `${color}24`, line: { width: 0 }, hoverinfo: "skip" };
}

function meanTraces(curve, { color, symbol }, offset) {
  const most = Math.max(...curve.n);
  const isFewer = (at) => curve.n[at] < most;
  const where = (test) => curve.mean.map((mean, at) => (test(at) ? mean : null));
  const every = Math.ceil(curve.x.length / (curve.x.length > 15 ? 5 : 15));
  const isMarked = (_, at) => at % every === Math.floor(offset * every);
  const hover = curve.n.map((n, at) => (curve.low[at] === null ? "" : ` [${curve.low[at].toPrecision(4)}, ` +
    `${curve.high[at].toPrecision(4)}]`) + `, n = ${n}`);
  const line = (y, dash) => ({
    x: curve.x, y, mode: "lines", line: { color, dash, width: 2.2, simplify: false }, text: hover,
    hovertemplate: `${plain(curve.arm)} at %{x}<br>%{y:.5~g}%{text}<extra></extra>`,
  });
  return [
    line(where((at) => !isFewer(at)), "solid"),
    line(where((at) => isFewer(at - 1) || isFewer(at) || isFewer(at + 1)), "5px,3px"),
    { x: curve.x.filter(isMarked), y: curve.mean.filter(isMarked), mode: "markers", hoverinfo: "skip",
      marker: { color, symbol, size: 8, line: { color: "white", width: 1 } } },
    marks(curve.drops, { color: "white", size: 9, line: { color, width: 2 } },
      curve.drops.map((drop) => `${plain(curve.arm)}: n falls to ${drop[2]}`)),
  ];
}

function marks(points, marker, text) {
  return {
    x: points.map((point) => point[0]), y: points.map((point) => point[1]), mode: "markers", marker, text,
    hovertemplate: "%{text} at %{x}<extra></extra>",
  };
}

function seedTrace(curve, seed, { color, symbol }) {
  const isMain = !curve.mean;
  return {
    x: seed.x, y: seed.y, mode: (isMain && seed.x.length <= 40) || seed.x.length === 1 ? "lines+markers" : "lines",
    marker: { color, symbol }, opacity: isMain || seed.diverged ? 0.9 : 0.4,
    line: { color, width: isMain ? 1.6 : seed.diverged ? 1.2 : 0.8, simplify: false },
    hovertemplate: `${plain(curve.arm)}, seed ${plain(seed.name)} at %{x}<br>%{y:.5~g}<extra></extra>`,
  };
}

function curveTraces(project, curves, shows) {
  const under = [], over = [];
  curves.forEach((curve, at) => {
    const look = lookOf(project, curve.arm), color = look.color, arm = plain(curve.arm);
    if (curve.mean && shows.bands) under.push(band(curve, color));
    if (!curve.mean || (shows.seeds && curve.seeds.length > 1)) {
      under.push(...curve.seeds.map((seed) => seedTrace(curve, seed, look)));
    }
    if (curve.mean) over.push(...meanTraces(curve, look, (at + 0.5) / curves.length));
    over.push(
      marks(curve.broken, { color, symbol: "x", size: 12, line: { color: "white", width: 1 } },
        `${arm}: a seed diverged or became non-finite, last seen`),
      marks(curve.partial, { color, symbol: "circle-open", size: 14 }, `${arm}: ranks or lines are missing`),
    );
  });
  return [...under, ...over].filter((trace) => trace.y.some((y) => y !== null));
}

function dotTraces(project, dots, shows) {
  return dots.flatMap((dot, at) => {
    const { color, symbol } = lookOf(project, dot.arm);
    const hovertemplate = `${plain(dot.arm)}: %{x:.5~g} (${plain(dot.remark)})<extra></extra>`;
    const trace = (x, y, more) => ({ x, y: x.map(() => y), mode: "markers", hovertemplate, ...more });
    return [
      trace(shows.bands ? [dot.low, dot.high] : [], at, { mode: "lines", line: { color, width: 2 } }),
      trace(shows.seeds ? dot.seeds : [], at + 0.2, { marker: { color, size: 5, opacity: 0.6 } }),
      trace([dot.value], at, { marker: { color, symbol, size: 10 } }),
    ];
  });
}

function drawChart(target, project, chart, items, shows) {
  const axis = (title, more) => ({
    title: { text: plain(shortened(title, 70)), standoff: 8 }, automargin: true, gridcolor: "#edf0f4", zeroline: false,
    exponentformat: "e", ...more,
  });
  const named = (names) => ({ tickvals: names.map((_, at) => at), ticktext: names.map((n) => plain(shortened(n, 36))) });
  // The range that was chosen for all the arms would waste the room when only some are shown.
  const range = !shows.log && chart.curves && items.length === chart.curves.length && chart.range;
  const axes = chart.dots
    ? { xaxis: axis(chart.title),
        yaxis: axis("", { ...named(items.map((dot) => dot.arm)), range: [items.length - 0.4, -0.6], showgrid: false }) }
    : { xaxis: axis(chart.xLabel, { exponentformat: "B", ...(chart.xNames ? named(chart.xNames) : {}) }),
        yaxis: axis(chart.title, { type: shows.log ? "log" : "linear", ...(range ? { range: [...range] } : {}) }) };
  const traces = (chart.dots ? dotTraces : curveTraces)(project, items, shows);
  return Plotly.react(target, traces, {
    ...axes, showlegend: false, hovermode: "closest", margin: { t: 24, r: 8, b: 40, l: 56 },
    font: { family: "system-ui, sans-serif", size: 12, color: "#1c2330" },
  }, CONFIG);
}

function keyOf(chart, items) {
  if (chart.dots) return "The mean, its 95% t interval, and a small dot for each seed.";
  const any = (test) => items.some(test);
  return [
    any((curve) => curve.mean) && "Thick lines are means, bands their 95% t intervals, and thin lines seeds.",
    any((curve) => curve.mean && new Set(curve.n).size > 1) && "From ○ and along dashes, n is lower.",
    any((curve) => curve.broken.length) && "✖ is a seed that diverged or became non-finite.",
    any((curve) => curve.partial.length) && "A ring marks a figure that lacks ranks or lines.",
  ].filter(Boolean).join(" ");
}

function armPicker(project, arms, redraw) {
  const first = [...arms].sort((a, b) => (b === project.baseline) - (a === project.baseline)).slice(0, ARMS_AT_FIRST);
  const rows = new Map(arms.map((arm) => {
    const { color, glyph } = lookOf(project, arm), name = element("span", {}, arm);
    const swatch = element("span", { className: "swatch", style: `color: ${color}` }, glyph);
    const [box, label] = checkbox(first.includes(arm), redraw, swatch, name);
    return [arm, { box, label, name }];
  }));
  const setAll = (checked) => () => {
    rows.forEach((row) => { row.box.checked = checked && !row.label.hidden; });
    redraw();
  };
  const search = element("input", { type: "search", placeholder: "Filter arms", ariaLabel: "Filter arms" });
  search.hidden = arms.length <= ARMS_AT_FIRST;
  search.oninput = () => rows.forEach((row, arm) => {
    row.label.hidden = !arm.toLowerCase().includes(search.value.toLowerCase());
  });
  const buttons = element("div", { className: "controls", hidden: arms.length < 2 },
    element("button", { onclick: setAll(true) }, "All"), element("button", { onclick: setAll(false) }, "None"));
  const list = element("div", { className: "list" }, ...[...rows.values()].map((row) => row.label));
  return [rows, element("div", { className: "arms" }, search, list, buttons)];
}

function chartViewer(place, project, charts, hasMeans) {
  const itemsOf = (chart) => chart.curves ?? chart.dots;
  const titles = charts.map((chart) => (hasMeans ? chart.title : `${chart.title}, by ${chart.xLabel}`));
  const [metric, metricLabel] = picker(hasMeans ? "Metric" : "Show", titles, redraw);
  const [seeds, seedsLabel] = checkbox(true, redraw, " Seeds");
  const [bands, bandsLabel] = checkbox(true, redraw, " Intervals");
  const [log, logLabel] = checkbox(false, redraw, " Log scale");
  const drawn = new Set(charts.flatMap((chart) => itemsOf(chart).map((item) => item.arm)));
  const [arms, armList] = armPicker(project, project.arms.filter((arm) => drawn.has(arm)), redraw);
  const target = element("div", { className: "chart" }), notes = element("p", { className: "muted notes" });
  seedsLabel.hidden = bandsLabel.hidden = !hasMeans;
  place.append(element("div", { className: "controls" }, metricLabel, seedsLabel, bandsLabel, logLabel),
    element("div", { className: "with-arms" }, target, armList), notes);

  function redraw() {
    const chart = charts[metric.selectedIndex], all = itemsOf(chart);
    const items = all.filter((item) => arms.get(item.arm).box.checked);
    arms.forEach((row, arm) => {
      const item = all.find((each) => each.arm === arm);
      const label = item ? item.label ?? `${arm} (${item.remark})` : `${arm} (not logged)`;
      row.name.textContent = label.replace("(n = ", "(n\u00a0=\u00a0");
      row.label.classList.toggle("absent", !item);
    });
    log.disabled = Boolean(chart.dots);
    const isWhole = items.length === all.length;
    notes.textContent = [
      isWhole ? "" : `Showing ${items.length} of ${all.length} arms.`, keyOf(chart, items), chart.thinning,
      isWhole && !log.checked ? chart.cut : "",
    ].filter(Boolean).join(" ");
    drawChart(target, project, chart, items, { seeds: seeds.checked, bands: bands.checked, log: log.checked });
  }
  redraw();
}

function tokenSpan([text, position, role, trainer, sampler, diff], scale) {
  const span = element("span", { className: diff === null ? "uncompared" : "" }, text);
  span.title = `${role} token at ${position}\ntrainer ${trainer ?? "none"}\nsampler ${sampler ?? "none"}` +
    (diff === null ? "" : `\ngap ${diff}`);
  if (diff) {
    span.style.background = `rgb(${diff > 0 ? "0 114 178" : "213 94 0"} / ${0.75 * Math.min(1, Math.abs(diff) / scale)})`;
  }
  return span;
}

function rolloutViewer(place, rollouts) {
  const [choice, label] = picker("Rollout", rollouts.map((rollout) => rollout.title), redraw);
  const text = element("div", { tabIndex: 0 }), facts = element("p", { className: "muted" });
  // One scale for all, so that colours compare between rollouts.
  const scale = 0.5;
  const ramp = element("span", { className: "muted" }, `trainer lower by ${scale} or more`,
    element("span", { className: "ramp" }), `higher by ${scale} or more`);
  place.append(element("div", { className: "controls" }, label, ramp), text, facts);

  function redraw() {
    const rollout = rollouts[choice.selectedIndex];
    text.className = rollout.hasText ? "rollout" : "rollout ids";
    text.replaceChildren(...rollout.tokens.map((token) => tokenSpan(token, scale)));
    facts.textContent = `${rollout.facts} Grey tokens, such as the prompt's, are not compared. Point at a token for ` +
      `its logprobs.${rollout.hasText ? "" : " These are token ids: --tokenizer shows their text."}`;
  }
  redraw();
}

const articles = [...document.querySelectorAll("article")];
const started = new Set();

function showProject(at) {
  articles.forEach((article, each) => { article.hidden = each !== at; });
  document.querySelectorAll("nav a").forEach((link) => { link.hash = link.hash.replace(/\d+$/, at); });
  if (started.has(at)) {
    articles[at].querySelectorAll(".chart").forEach((chart) => Plotly.Plots.resize(chart));
    return;
  }
  started.add(at);
  const project = DATA.projects[at], part = (name) => articles[at].querySelector(`div.${name}`);
  if (project.charts.length) chartViewer(part("curves"), project, project.charts, true);
  if (project.gaps.length) chartViewer(part("gaps"), project, project.gaps, false);
  if (project.rollouts.length) rolloutViewer(part("rollouts"), project.rollouts);
}

// A link such as #health-2 opens its own project.
const linked = Number(location.hash.match(/-(\d+)$/)?.[1] ?? 0);
const opening = linked < articles.length ? linked : 0;
const projectPicker = document.getElementById("project");
if (projectPicker) {
  projectPicker.selectedIndex = opening;
  projectPicker.onchange = () => showProject(projectPicker.selectedIndex);
}
showProject(opening);
