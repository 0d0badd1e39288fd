// Draws values against their limits. Only alerts give health, so no colour of health is used.
import { html, svg } from "./dom.js";
import { decimal } from "./words.js";

/** Where the limits stand, in percent of the width. What is far beyond them stays at the edge. */
const [LOW, HIGH, EDGE] = [20, 80, 7];

/** @param {number} value @param {Limits} limits */
function sideOf(value, { min, max }) {
  if (value > max) return "above";
  return min !== undefined && value < min ? "below" : "";
}

/**
 * A scale without a lower limit starts at zero.
 * @param {number} value @param {Limits} limits @param {boolean} isBeyond
 */
function track(value, { min, max }, isBeyond) {
  const start = min === undefined ? 0 : LOW;
  const share = (value - (min ?? 0)) / (max - (min ?? 0));
  const place = Math.max(EDGE, Math.min(100 - EDGE, start + share * (HIGH - start)));
  const tick = (/** @type {number} */ at) =>
    svg("line", { class: "limit", x1: `${at}%`, x2: `${at}%`, y1: 1, y2: 13 });
  return svg(
    "svg",
    { height: 14, "aria-hidden": "true" },
    svg("line", { class: "rail", x1: 0, x2: "100%", y1: 7, y2: 7 }),
    svg("rect", { class: "band", x: `${start}%`, width: `${HIGH - start}%`, y: 4, height: 6 }),
    min !== undefined && tick(LOW),
    tick(HIGH),
    svg("circle", { class: isBeyond ? "beyond" : "within", cx: `${place}%`, cy: 7, r: 3.5 }),
  );
}

/** @param {Limits} limits @param {number} decimals */
function inWords({ min, max }, decimals) {
  const short = (/** @type {number} */ limit) => decimal(limit, decimals).replace(/\.0+$/, "");
  return min === undefined ? `limit ${short(max)}` : `limits ${short(min)} to ${short(max)}`;
}

/**
 * One line for each reading, and the limits below them.
 * @param {GaugeReading[]} readings @param {Limits | undefined} given @param {number} decimals
 */
export function gauges(readings, given, decimals) {
  const limits = given && given.max > (given.min ?? 0) ? given : undefined;
  const lines = readings.map(({ name, value, text }) => {
    const side = limits ? sideOf(value, limits) : "";
    const figure = text ?? decimal(value, decimals);
    return html(
      "div",
      { class: "gauge" },
      html("span", { class: "quiet" }, name),
      limits && track(value, limits, side !== ""),
      side
        ? html(
            "strong",
            { role: "img", "aria-label": `${figure}, ${side} the limit` },
            `${side === "above" ? "▲" : "▼"}${figure}`,
          )
        : html("span", {}, figure),
    );
  });
  return html(
    "div",
    {},
    ...lines,
    html("small", { class: "quiet" }, limits ? inWords(limits, decimals) : "no limits given"),
  );
}
