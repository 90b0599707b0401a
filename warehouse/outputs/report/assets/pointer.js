// Tells the value under the mouse, under a finger, or at a cursor that the arrow keys move.
// Plotly's own hover takes the nearest point, which on a mean's line is more often a seed's.

const ON_IT = 5, NEAR = 40; // pixels

// A function from a point of the data to pixels from the corner of `frame`, and the part of it that is the plot.
function placing(plot, frame) {
  const area = plot.querySelector(".nsewdrag").getBoundingClientRect(), corner = frame.getBoundingClientRect();
  const left = area.left - corner.left, top = area.top - corner.top;
  const share = ({ type, range }, value) => ((type === "log" ? Math.log10(value) : value) - range[0]) / (range[1] - range[0]);
  const { xaxis, yaxis } = plot.layout;
  return {
    pixels: (x, y) => (y === null ? [NaN, NaN] : [left + area.width * share(xaxis, x), top + area.height * (1 - share(yaxis, y))]),
    inside: ([x, y]) => [clamped(x, left, left + area.width), clamped(y, top, top + area.height)],
  };
}

// The point of a series that is nearest, and how far the series is. A line counts between its points too.
function nearestOf(series, pixels, [x, y]) {
  let best = { series, distance: Infinity }, [ax, ay] = [NaN, NaN];
  series.x.forEach((_, at) => {
    const [bx, by] = pixels(series.x[at], series.y[at]);
    const along = clamped(((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2), 0, 1);
    const isJoined = series.isLine && Number.isFinite(along);
    const distance = isJoined ? Math.hypot(ax + along * (bx - ax) - x, ay + along * (by - ay) - y) : Math.hypot(bx - x, by - y);
    if (distance < best.distance) best = { series, distance, at: isJoined && along < 0.5 ? at - 1 : at };
    [ax, ay] = [bx, by];
  });
  return best;
}

// Makes `frame`, which holds the `plot`, answer to pointers and keys. Returns a function that takes its new series.
function pointable(frame, plot) {
  const ring = element("div", { className: "ring", hidden: true }), tip = element("div", { className: "tip", role: "status" });
  let all = [], cursor = null;
  frame.append(ring, tip);

  function show(found) {
    cursor = found;
    ring.hidden = !found;
    tip.textContent = found ? found.series.describe(found.at) : "";
    if (!found) return;
    const { pixels, inside } = placing(plot, frame);
    const [x, y] = inside(pixels(found.series.x[found.at], found.series.y[found.at]).map((each) => each || 0));
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
    tip.style.left = "0";
    tip.style.left = `${clamped(x - tip.offsetWidth / 2, 0, frame.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${y > tip.offsetHeight + 16 ? y - tip.offsetHeight - 16 : y + 16}px`;
  }

  function point(event) {
    const { pixels } = placing(plot, frame), corner = frame.getBoundingClientRect();
    const where = [event.clientX - corner.left, event.clientY - corner.top];
    // A finger is less exact than a mouse.
    const reach = event.pointerType === "mouse" ? ON_IT : 2 * ON_IT;
    const rank = (found) => (found.distance <= reach ? found.series.rank : DETAIL + 1);
    const near = all.map((series) => nearestOf(series, pixels, where)).filter((found) => found.distance <= NEAR);
    show(near.sort((a, b) => rank(a) - rank(b) || a.distance - b.distance)[0]);
  }

  const drawnPoints = (series) => series.y.flatMap((y, at) => (y === null ? [] : [at]));

  function moveWith(event) {
    const turn = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!all.length || !(turn || movedBy(event, 0, 1) === 0)) return event.key === "Escape" && show(null);
    event.preventDefault();
    if (!cursor) return show({ series: all[0], at: drawnPoints(all[0]).at(event.key === "Home" ? 0 : -1) });
    const series = turn ? all.at((all.indexOf(cursor.series) + turn) % all.length) : cursor.series;
    const points = drawnPoints(series), away = (at) => Math.abs(series.x[at] - cursor.series.x[cursor.at]);
    const at = turn
      ? points.reduce((a, b) => (away(b) < away(a) ? b : a))
      : points[movedBy(event, points.indexOf(cursor.at), points.length)];
    return show({ series, at });
  }

  frame.addEventListener("pointermove", (event) => event.pointerType === "mouse" && (event.buttons ? show(null) : point(event)));
  frame.addEventListener("pointerup", point);
  frame.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && show(null));
  frame.addEventListener("keydown", moveWith);
  frame.addEventListener("blur", () => show(null));
  return (series) => {
    // The arrow keys go through the means first.
    all = series.filter((each) => drawnPoints(each).length).sort((a, b) => (b.rank === MEAN) - (a.rank === MEAN));
    show(null);
  };
}
