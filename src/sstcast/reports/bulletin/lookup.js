// Searching and sorting the table, and choosing a place. Names reach the page only through `textContent`.

const ROWS_AT_A_TIME = 40, DAY = 864e5;
const NEAR_ENOUGH = 0.12; // of a map's width, from a click to a place
const one = selector => document.querySelector(selector);
const charts = JSON.parse(one("#charts").textContent);
const body = one("#table tbody"), rows = [...body.rows], headers = [...one("#table thead").rows[0].cells];
const plain = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const searched = rows.map(row => plain([...row.querySelectorAll("th, td:last-child")].map(cell => cell.textContent).join(" ")));
let order = rows.map((_, number) => number), rowsShown = ROWS_AT_A_TIME, chosen = null;

// As in "6.2°S 35.7°E" or "-6.2, 35.7"; null for other text.
function positionIn(text) {
  const found = /^\s*(-?[\d.]+)\s*°?\s*([ns]?)[\s,;]+(-?[\d.]+)\s*°?\s*([ew]?)(?:\s|$)/.exec(text);
  return found && [found[1] * (found[2] === "s" ? -1 : 1), found[3] * (found[4] === "w" ? -1 : 1)];
}

function matching() {
  const text = plain(one("#search").value), wanted = charts.isGrid && positionIn(text);
  if (!wanted) return order.filter(number => text.split(/\s+/).every(word => searched[number].includes(word)));
  const apart = searched.map(positionIn).map(([lat, lon]) => Math.hypot(lat - wanted[0], (lon - wanted[1] + 900) % 360 - 180));
  return [...order].sort((a, b) => apart[a] - apart[b]);
}

function showRows() {
  const found = matching(), shown = found.slice(0, rowsShown).map(number => rows[number]);
  for (const row of shown) row.hidden = false;
  body.replaceChildren(...shown);
  one("#more").hidden = shown.length === found.length;
  one("#count").textContent = !found.length ? "Nothing matches." : shown.length < rows.length ? `${shown.length} of ${rows.length} rows.` : "";
}

function sortBy(column, descending) {
  const cells = rows.map(row => row.cells[column]), names = new Intl.Collator(undefined, { numeric: true });
  const sign = descending ? -1 : 1, isEmpty = number => cells[number].dataset.n === "";
  order.sort((a, b) => "n" in cells[a].dataset
    ? isEmpty(a) - isEmpty(b) || sign * (cells[a].dataset.n - cells[b].dataset.n)
    : sign * names.compare(cells[a].textContent, cells[b].textContent));
  headers.forEach(header => header.removeAttribute("aria-sort"));
  headers[column].setAttribute("aria-sort", descending ? "descending" : "ascending");
  showRows();
}

function placeOf(number) {
  const of = charts.cases[Math.floor(number / charts.places)], place = number % charts.places;
  const scaled = (name, step) => (of[name]?.[place] ?? []).map(value => value === null ? null : value * step);
  const [first, last] = scaled("ends", charts.step), chances = scaled("chances", 0.1);
  return {
    ...of, chances, usualChances: scaled("usualChances", 0.1), hasForecast: of.hasForecast[place],
    values: chances.map((_, point) => first + (last - first) * point / (chances.length - 1)),
    normal: of.normal[place] === null ? null : of.normal[place] * charts.step,
    ...Object.fromEntries(["observed", "forecast", "lower", "upper"].map(name => [name, scaled(name, charts.step)])),
  };
}

const dateOf = (place, day) => new Date(Date.parse(place.firstDay) + Math.round(day) * DAY);

function axisOf(place) {
  const asDate = day => day >= place.never ? "none" : dateOf(place, day)
    .toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
  const asNumber = value => (value + 0).toLocaleString("en-GB", { maximumFractionDigits: charts.decimals + 1 });
  return charts.isDate ? { step: 1, words: asDate } : { step: charts.step, words: asNumber };
}

function choose(number) {
  chosen = placeOf(number);
  const place = number % charts.places, panel = one("#chosen"), units = charts.units && !charts.isDate ? ` (${charts.units})` : "";
  rows.forEach((row, each) => each === number ? row.setAttribute("aria-current", "true") : row.removeAttribute("aria-current"));
  panel.hidden = false;
  const name = charts.hasPlaces ? rows[number].cells[0].textContent : charts.name;
  panel.querySelector("h3").textContent = `${name}, ${chosen.months} (skill: ${rows[number].lastElementChild.textContent})`.replace("skill: no skill", "no skill");
  const [curve, past] = panel.querySelectorAll("figcaption"), hasPast = chosen.observed.some(value => value !== null);
  curve.textContent = charts.isDate ? "The chance that it comes after each date, or not at all" : `The chance of more than each amount${units}`;
  past.textContent = hasPast ? `Past forecasts, and what happened${units}${charts.failure && ` (at the top: ${charts.failure})`}` : "It has no past forecasts.";
  if (chosen.normal === null) one("#curve").replaceChildren(); else drawCurve(one("#curve"), chosen, axisOf(chosen));
  if (hasPast) drawPast(one("#past"), chosen, axisOf(chosen)); else one("#past").replaceChildren();
  one("#terciles").textContent = chosen.terciles[place];
  const [min, max] = [0, chosen.never - 1].map(day => charts.isDate ? dateOf(chosen, day).toISOString().slice(0, 10) : "");
  Object.assign(one("#threshold"), { min, max });
  readCurve();
  for (const map of document.querySelectorAll(".map")) {
    const pin = map.querySelector(".pin") ?? map.appendChild(Object.assign(document.createElement("span"), { className: "pin" }));
    const [left, top] = charts.positions[map.dataset.key][place];
    Object.assign(pin.style, { left: `${100 * left}%`, top: `${100 * top}%` });
    pin.hidden = left < 0 || !panel.dataset.asked;
  }
}

function ask(number) {
  one("#chosen").dataset.asked = "yes";
  choose(number);
  one("#chosen").scrollIntoView({ block: "nearest" });
}

function readCurve() {
  const input = one("#threshold"), { values } = chosen, last = values.length - 1;
  const value = charts.isDate ? (input.valueAsNumber - Date.parse(chosen.firstDay)) / DAY : input.valueAsNumber;
  const point = last * (value - values[0]) / (values[last] - values[0]);
  function chanceOn(curve) {
    if (point < 0) return `${Math.min(Math.floor(curve[0]), 99)}% or more`;
    if (point > last && !(charts.isDate && values[last] >= chosen.never - 1)) return `${Math.max(Math.ceil(curve[last]), 1)}% or less`;
    const before = Math.min(Math.floor(point), last - 1);
    const percent = Math.round(curve[before] + Math.min(point - before, 1) * (curve[before + 1] - curve[before]));
    return { 0: "<1%", 100: ">99%" }[percent] ?? `${percent}%`;
  }
  const usually = () => `${chanceOn(chosen.usualChances)} in past years`;
  one("output").textContent = Number.isNaN(point) ? "" : chosen.hasForecast ? `${chanceOn(chosen.chances)}, against ${usually()}` : usually();
}

headers.forEach((header, column) => {
  const isNumber = !header.classList.contains("text") || column === headers.length - 1; // whose largest come first
  header.onclick = () => sortBy(column, header.ariaSort ? header.ariaSort === "ascending" : isNumber);
  one("#sorter").add(new Option(header.textContent, isNumber));
  const labels = document.styleSheets[0]; // of a phone's cards
  const rule = labels.cssRules[labels.insertRule(`#table td:nth-child(${column + 1}) {}`, labels.cssRules.length)];
  rule.style.setProperty("--label", JSON.stringify(header.textContent));
});
one("#sorter").onchange = ({ target }) => sortBy(target.selectedIndex, target.value === "true");
one("#search").oninput = () => { rowsShown = ROWS_AT_A_TIME; showRows(); };
one("#more").onclick = () => { rowsShown += 10 * ROWS_AT_A_TIME; showRows(); };
one("#threshold").oninput = readCurve;
body.onclick = ({ target }) => target.closest("tr") && ask(rows.indexOf(target.closest("tr")));
body.onkeydown = event => event.key === "Enter" && body.onclick(event);
for (const map of document.querySelectorAll(".map")) {
  map.onclick = ({ clientX, clientY }) => {
    const { left, top, width, height } = map.querySelector("img").getBoundingClientRect();
    const apart = charts.positions[map.dataset.key].map(([x, y]) => Math.hypot(left + x * width - clientX, top + y * height - clientY));
    const nearest = apart.reduce((best, each, place) => each < apart[best] ? place : best, 0);
    if (apart[nearest] < NEAR_ENOUGH * width) ask(map.dataset.case * charts.places + nearest);
  };
}
// Paper has every row, in the order on screen, whatever was searched for.
onbeforeprint = () => one("#places.short, #print-all:checked") && body.replaceChildren(...order.map(number => Object.assign(rows[number], { hidden: false })));
onafterprint = showRows;
showRows();
choose(Math.max(charts.cases[0].hasForecast.indexOf(1), 0));
