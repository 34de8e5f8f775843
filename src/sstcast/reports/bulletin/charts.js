"use strict";
// The two charts of one place. Values are in the target's units.

const WIDTH = 360, HEIGHT = 230, LEFT = 50, RIGHT = 20, TOP = 24, BOTTOM = 24;

function shape(parent, kind, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", kind);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function roundValues(low, high, smallestStep) {
  const rough = Math.max((high - low) / 6, smallestStep), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => power * factor >= rough * 0.999);
  const values = [];
  for (let count = Math.ceil(low / step); count * step <= high + step / 1000; count++) values.push(count * step);
  return values;
}

// Each axis is {low, high, step, words}; `key` pairs a class with its meaning. Returns how to draw on it.
function frame(holder, across, up, key) {
  holder.replaceChildren();
  const svg = shape(holder, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" });
  shape(svg, "title", {}, holder.previousElementSibling.textContent);
  const share = (value, axis) => (value - axis.low) / (axis.high - axis.low || 1);
  const x = value => LEFT + share(value, across) * (WIDTH - LEFT - RIGHT);
  const y = value => HEIGHT - BOTTOM - share(value, up) * (HEIGHT - TOP - BOTTOM);
  for (const value of roundValues(across.low, across.high, across.step)) {
    shape(svg, "path", { class: "grid", d: `M${x(value)} ${TOP}V${HEIGHT - BOTTOM}` });
    shape(svg, "text", { x: x(value), y: HEIGHT - 8, "text-anchor": "middle" }, across.words(value));
  }
  for (const value of roundValues(up.low, up.high, up.step)) {
    shape(svg, "path", { class: "grid", d: `M${LEFT} ${y(value)}H${WIDTH - RIGHT}` });
    shape(svg, "text", { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end" }, up.words(value));
  }
  let start = 4;
  for (const [kind, meaning] of key) {
    if (kind === "observed") shape(svg, "circle", { class: kind, cx: start + 12, cy: 9, r: 2.6 });
    else shape(svg, "path", { class: kind, d: `M${start} 9h16`, "stroke-width": 8 });
    shape(svg, "text", { x: start + 20, y: 13 }, meaning);
    start += 30 + 7.2 * meaning.length;
  }
  function line(kind, xs, ys) {
    const moves = ys.map((value, i) => value === null ? "" : `${ys[i - 1] == null ? "M" : "L"}${x(xs[i])} ${y(value)}`);
    shape(svg, "path", { class: kind, d: moves.join("") });
  }
  return { svg, x, y, line };
}

function drawCurve(holder, place, axis) {
  const key = [...place.hasForecast ? [["forecast", "this forecast"]] : [], ["usual", "past years (climatology)"]];
  const percents = { low: 0, high: 100, step: 20, words: value => `${value}%` };
  const chart = frame(holder, { ...axis, low: place.values[0], high: place.values.at(-1) }, percents, key);
  chart.line("usual", place.values, place.usualChances);
  if (place.hasForecast) chart.line("forecast", place.values, place.chances);
}

function drawPast(holder, place, axis) {
  const { years, observed, forecast, lower, upper } = place;
  const known = [...observed, ...forecast, ...lower, ...upper, place.normal].filter(value => value !== null);
  const low = Math.min(...known), high = Math.max(...known), margin = (high - low) / 25;
  const across = { low: years[0] - 1, high: years.at(-1) + 1, step: 1, words: String };
  const key = [["observed", "happened"], ["forecast", "forecast"], ["range", "range"], ["usual", "normal"]];
  const chart = frame(holder, across, { ...axis, low: low - margin, high: high + margin }, key);
  const barWidth = Math.min(0.8 * (chart.x(1) - chart.x(0)), 12);
  lower.forEach((value, i) => value !== null && shape(chart.svg, "path", {
    class: "range", "stroke-width": barWidth, d: `M${chart.x(years[i])} ${chart.y(value)}V${chart.y(upper[i])}`,
  }));
  chart.line("usual", [across.low, across.high], [place.normal, place.normal]);
  chart.line("forecast", years, forecast);
  observed.forEach((value, i) => {
    if (value === null) return;
    const dot = shape(chart.svg, "circle", { class: "observed", cx: chart.x(years[i]), cy: chart.y(value), r: 2.6 });
    shape(dot, "title", {}, `${years[i]}: ${axis.words(value)}`);
  });
}
