"use strict";
// Draws figures as they come into view, sorts tables, saves files, and follows links to a function.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const jsonIn = (element) => JSON.parse(element.querySelector('script[type="application/json"]').textContent);
const settings = JSON.parse(document.getElementById("settings").textContent);
const FUNCTION_LINK = /^d(\d+)-f(\d+)$/;

// What each figure or table shows: its title, CSV text and, for a figure, traces and layout.
const contents = new WeakMap();
const contentOf = (element) => contents.get(element) ?? jsonIn(element);

async function draw(figure, chart) {
  contents.set(figure, chart);
  const plot = figure.querySelector(".plot");
  const { leastWidth = 0, mostWidth = 9999 } = chart.layout.meta ?? {};
  const height = `${chart.layout.height ?? 450}px`;
  Object.assign(plot.style, { minWidth: `${leastWidth}px`, maxWidth: `${mostWidth}px`, height });
  const layout = { ...structuredClone(chart.layout), template: settings.theme };
  await Plotly.newPlot(plot, chart.traces, layout, { displayModeBar: false });
  plot.on("plotly_click", ({ points }) => {
    const link = points.map((point) => point.customdata).find((data) => FUNCTION_LINK.test(data));
    if (link) goTo(link);
  });
  resizing.observe(plot);
}

const resizing = new ResizeObserver((changes) => {
  for (const { target: plot } of changes) {
    const drawn = plot.querySelector(".main-svg")?.getAttribute("width");
    if (plot.clientWidth && Math.abs(plot.clientWidth - drawn) > 1) Plotly.relayout(plot, { width: plot.clientWidth });
  }
});

async function showFunction(explorer, number, remark = "") {
  appearing.unobserve(explorer);
  contents.set(explorer, contentOf(explorer));
  const view = contents.get(explorer)[number];
  const whole = explorer.querySelector("input");
  explorer.dataset.shown = number;
  for (const link of all(".picker a", explorer)) link.toggleAttribute("aria-current", link.dataset.function == number);
  explorer.querySelector(".story").textContent = (view?.text ?? `f${number} has no data in this dimension.`) + remark;
  explorer.querySelector(".side-by-side").hidden = !view?.curves;
  if (!view?.curves) return;
  const pairs = await fillPairs(view.pairs, view.terms, whole.checked);
  if (explorer.dataset.shown != number) return; // Another click came in the meantime.
  const algorithms = view.terms.algorithms.length;
  whole.parentElement.hidden = algorithms <= view.terms.useful;
  whole.nextElementSibling.textContent = view.terms.choice;
  explorer.querySelector(".pairs").hidden = algorithms < 2;
  explorer.querySelector(".pairs").classList.toggle("whole", whole.checked && algorithms > view.terms.useful);
  for (const [kind, chart] of [["curves", view.curves], ["pairs", pairs]]) {
    const figure = explorer.querySelector(`.${kind}`);
    figure.querySelector("h3").textContent = chart.title;
    figure.querySelector("figcaption").textContent = chart.caption;
    if (!figure.hidden) await draw(figure, chart);
  }
}

function reveal(element) {
  appearing.unobserve(element);
  return element.matches(".explorer") ? showFunction(element, element.dataset.first) : draw(element, jsonIn(element));
}

const appearing = new IntersectionObserver(
  (changes) => changes.filter((change) => change.isIntersecting).forEach((change) => reveal(change.target)),
  { rootMargin: "200px" },
);

const chosenDim = () => document.querySelector('[data-choose][aria-pressed="true"]').dataset.choose;

function chooseDim(dim) {
  if (!document.querySelector(`[data-choose="${dim}"]`)) return;
  for (const button of all("[data-choose]")) button.setAttribute("aria-pressed", button.dataset.choose == dim);
  for (const element of all("[data-dim]")) element.hidden = element.dataset.dim != dim;
}

function followLink() {
  const address = location.hash.slice(1);
  const [, dim, number] = address.match(FUNCTION_LINK) ?? address.match(/^d(\d+)-/) ?? [];
  if (!dim) return;
  chooseDim(dim);
  const section = document.getElementById(number ? `d${chosenDim()}-function` : address);
  section?.scrollIntoView();
  if (!number || !section) return;
  const remark = dim == chosenDim() ? "" : ` (For ${dim}-D, make the report with --dim ${dim}.)`;
  showFunction(section.querySelector(".explorer"), number, remark);
}

function goTo(address) {
  if (location.hash === `#${address}`) followLink();
  else location.hash = address;
}

async function save(element, format) {
  if (format === "svg" && !contents.has(element)) await reveal(element);
  const { title, csv } = contentOf(element);
  const dim = element.closest("[data-dim]")?.dataset.dim;
  const filename = `${title} ${dim && !title.endsWith("-D") ? dim + "-D" : ""}`.toLowerCase().match(/[\p{L}\d]+/gu).join("-");
  if (format === "svg") {
    const plot = element.querySelector(".plot");
    return Plotly.downloadImage(plot, { format, filename, width: plot.clientWidth, height: plot.clientHeight });
  }
  const file = new Blob([typeof csv === "function" ? csv() : csv], { type: "text/csv;charset=utf-8" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${filename}.csv` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    return cell.dataset.value ? Number(cell.dataset.value.replace("inf", "Infinity")) : cell.textContent || null;
  };
  const order = (a, b) => (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : (a > b) - (a < b));
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].map((row) => [key(row), row]);
  // Empty cells stay last in both directions.
  rows.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : sign * order(a, b)));
  body.append(...rows.map(([, row]) => row));
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.save) save(target.closest("figure, .table"), target.dataset.save);
  else if (target.closest("th")) sortBy(target.closest("th"));
  else if (target.matches("a") && target.hash === location.hash) followLink();
  else if (target.matches(".explorer input")) showFunction(target.closest(".explorer"), target.closest(".explorer").dataset.shown);
  else if (target.dataset.choose) {
    // Stay at the same place in the other dimension.
    const here = all("section[data-dim]:not([hidden])").find((section) => {
      const { top, bottom } = section.getBoundingClientRect();
      return top < innerHeight / 2 && bottom > innerHeight / 2;
    });
    const shown = here?.querySelector(".explorer")?.dataset.shown;
    chooseDim(target.dataset.choose);
    if (here) goTo(`d${target.dataset.choose}-${shown ? `f${shown}` : here.id.replace(/^d\d+-/, "")}`);
  }
});
addEventListener("hashchange", followLink);
addEventListener("beforeprint", () => all("section:not([hidden]) > .chart").filter((each) => !contents.has(each)).forEach(reveal));
addEventListener("DOMContentLoaded", () => {
  all("section > .chart, .explorer").forEach((element) => appearing.observe(element));
  followLink();
});
