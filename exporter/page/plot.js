// Draws events over time, and the time of which the journal can say nothing.
import { html, svg } from "./dom.js";
import { counted, duration, moment } from "./words.js";

const [HEIGHT, TOP, BOTTOM, LEFT] = [96, 8, 76, 34];
const [LEAST_BAR_WIDTH, LEAST_TICK_WIDTH, LEAST_MARK_SIZE] = [7, 64, 2];
const MINUTE_MS = 60_000;
const DAY_MS = 1440 * MINUTE_MS;

/** The lengths of time that a bar or the space between two ticks can have. */
const STEPS = [
  ...[1, 5, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 7, 14, 28, 91, 364].map((days) => days * DAY_MS),
];

/** @type {Record<Blank["cause"], string>} */
const BLANKS = {
  stopped: "ibwatch was not watching",
  lost: "events were lost",
  before: "before the journal begins",
  unread: "older events, not read yet",
};

/**
 * Round times on the local clock, from the last before the period to the first after the period.
 * @param {Period} period @param {number} most
 */
function roundTimes({ from, until }, most) {
  const least = (until - from) / most;
  const step = STEPS.find((one) => one >= least) ?? least;
  const offsetAt = (/** @type {number} */ time) => new Date(time).getTimezoneOffset() * MINUTE_MS;
  const first = Math.floor((from - offsetAt(from)) / step) * step;
  const count = Math.floor((until - offsetAt(until) - first) / step) + 2;
  // Days stay whole when summer time begins or ends. Shorter steps stay equal instead.
  const times = Array.from({ length: count + 1 }, (_, at) => first + at * step).map(
    (local) => local + offsetAt(step < DAY_MS ? from : local + offsetAt(local)),
  );
  return { step, times };
}

/** @param {number} time @param {number} step */
function tickName(time, step) {
  const date = new Date(time);
  if (step >= DAY_MS || date.toTimeString().startsWith("00:00:00"))
    return date.toLocaleDateString([], { month: "short", day: "numeric" });
  return date.toTimeString().slice(0, step < MINUTE_MS ? 8 : 5);
}

/** @param {Period} period */
const inWords = ({ from, until }) => `${moment(from)} to ${moment(until)}`;

const hatching = () =>
  svg(
    "pattern",
    {
      id: "hatching",
      width: 6,
      height: 6,
      patternUnits: "userSpaceOnUse",
      patternTransform: "rotate(45)",
    },
    svg("line", { x1: 1, x2: 1, y1: 0, y2: 6 }),
  );

/** @param {Blank[]} blanks @param {number} step */
function legend(blanks, step) {
  const entries = Object.entries(BLANKS).map(([cause, words]) => {
    const own = blanks.filter((blank) => blank.cause === cause);
    const total = own.reduce((sum, { from, until }) => sum + until - from, 0);
    const length = cause === "stopped" ? ` for ${duration(Math.max(total / 1000, 1))}` : "";
    const swatch = svg("rect", { class: `blank ${cause}`, width: 18, height: 12 });
    return own.length > 0 && html("li", {}, svg("svg", {}, swatch), words + length);
  });
  const swatch = svg("svg", {}, svg("rect", { class: "bar", x: 6, width: 6, height: 12 }));
  return html(
    "ul",
    { class: "legend" },
    html("li", {}, swatch, `events in ${duration(step / 1000)}`),
    ...entries,
  );
}

/**
 * An event counts where it began, or in the first bar if it began before the period.
 * @param {JournalEvent[]} events @param {Blank[]} allBlanks @param {Period} period
 * @param {number} width
 */
export function plot(events, allBlanks, period, width) {
  const { from, until } = period;
  const clamp = (/** @type {number} */ time) => Math.min(Math.max(time, from), until);
  const xOf = (/** @type {number} */ time) =>
    LEFT + ((clamp(time) - from) / (until - from)) * (width - LEFT - LEAST_MARK_SIZE);
  /** @param {Period} span @param {string} name */
  const box = (span, name, height = BOTTOM - TOP, gap = 0) =>
    svg("rect", {
      class: name,
      x: xOf(span.from),
      width: Math.max(xOf(span.until) - xOf(span.from) - gap, LEAST_MARK_SIZE),
      y: BOTTOM - height,
      height,
    });

  const { step, times } = roundTimes(period, (width - LEFT) / LEAST_BAR_WIDTH);
  const starts = events.map(({ time }) => clamp(Date.parse(time)));
  const bins = times
    .slice(1)
    .map((end, at) => ({ from: times[at], until: end }))
    .map((bin) => ({ ...bin, count: starts.filter((at) => at >= bin.from && at < bin.until).length }))
    .filter(({ count }) => count);
  const most = Math.max(1, ...bins.map(({ count }) => count));
  const bars = bins.map((bin) =>
    svg(
      "g",
      { "data-from": bin.from, "data-until": bin.until },
      svg("title", {}, `${counted(bin.count, "event")}, ${inWords(bin)}`),
      box(bin, "reach"),
      box(bin, "bar", Math.max(((BOTTOM - TOP) * bin.count) / most, LEAST_MARK_SIZE), 1),
    ),
  );
  const blanks = allBlanks
    .filter((blank) => blank.until > from && blank.from < until)
    .map((blank) => ({ ...blank, from: clamp(blank.from), until: clamp(blank.until) }));
  const axis = roundTimes(period, (width - LEFT) / LEAST_TICK_WIDTH);
  const ticks = axis.times
    .filter((time) => time >= from && xOf(time) < width - LEAST_TICK_WIDTH / 3)
    .flatMap((time) => [
      svg("line", { class: "axis", x1: xOf(time), x2: xOf(time), y1: BOTTOM, y2: BOTTOM + 4 }),
      svg("text", { x: xOf(time), y: BOTTOM + 16 }, tickName(time, axis.step)),
    ]);
  const label = `${counted(events.length, "event")}, ${inWords(period)}`;
  return [
    svg(
      "svg",
      { class: "plot", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": label },
      hatching(),
      ...blanks.map((blank) =>
        svg(
          "g",
          {},
          svg("title", {}, `${BLANKS[blank.cause]}, ${inWords(blank)}`),
          box(blank, `blank ${blank.cause}`),
        ),
      ),
      svg("text", { class: "count", x: LEFT - 5, y: TOP + 4 }, String(most)),
      svg("text", { class: "count", x: LEFT - 5, y: BOTTOM + 3 }, "0"),
      svg("line", { class: "axis", x1: LEFT, x2: width, y1: BOTTOM, y2: BOTTOM }),
      ...ticks,
      ...bars,
    ),
    legend(blanks, step),
  ];
}
