// The route between two targets and back. Both stand in the address, so that it can be shared.
import { heading, html, quiet, show, table } from "./dom.js";
import { badge, finding, stalledShare, standing, toCable } from "./words.js";

const MOST_SUGGESTED = 12;

/** @type {{direction: Direction, title: string, tone: Tone}[]} */
const DIRECTIONS = [
  { direction: "forward", title: "There", tone: "first" },
  { direction: "back", title: "Back", tone: "second" },
];

/** @param {TraceTargets} targets */
export const queryOf = ({ from, to }) => new URLSearchParams({ from, to }).toString();

/** @param {Trace | undefined} trace @returns {MapHighlight[]} */
export function traceHighlights(trace) {
  if (!trace) return [];
  const breaks = Object.values(trace.outcomes).flatMap(({ kind, at }) =>
    at && kind !== "unknown" ? { guid: at.guid } : [],
  );
  /** @type {MapHighlight[]} */
  const highlights = [
    ...DIRECTIONS.map(({ direction, title, tone }) => ({
      tone,
      label: `route ${title.toLowerCase()}`,
      sites: trace[direction],
    })),
    { tone: "fault", label: "the route breaks here", sites: breaks },
  ];
  return highlights.filter(({ sites }) => sites.length).map((one) => ({ ...one, dimsOthers: true }));
}

/** @param {string} text */
const sentence = (text) => `${text.replace(/^the /, "The ")}.`;

/** @param {Found} place */
const portName = ({ node, port }) => `${node} port ${port}`;

/** @param {Hop} hop */
function hopRow(hop) {
  const waits = hop.transmit_wait_ticks_per_second;
  return [
    html(
      "a",
      { href: toCable(hop) },
      portName(hop),
      html("small", {}, hop.peer ? `to ${portName(hop.peer)}` : "no answer"),
    ),
    standing(hop, (hop.state === "active" && hop.link) || hop.state),
    (hop.errors?.toLocaleString("en") ?? "–") + (hop.errors_per_second ? ", rising" : ""),
    stalledShare({ ...hop, per_second: waits ? { transmit_wait_ticks: waits } : {} }),
  ];
}

/** @param {Trace} trace @param {Direction} direction @param {string} title */
function route(trace, direction, title) {
  const { kind, summary } = trace.outcomes[direction];
  const hops = trace[direction];
  const words = kind.replace("_", " ");
  return html(
    "div",
    { class: direction },
    html("h3", {}, title),
    html(
      "p",
      {},
      kind !== "delivered" && badge(kind === "unknown" ? "unknown" : "critical", words),
      " ",
      quiet(sentence(summary)),
    ),
    hops.length > 0 && table(["Hop", "Link", "Errors", "Stalled"], hops.map(hopRow)),
  );
}

/** @param {Trace} trace */
function findings(trace) {
  const alerts = [...trace.forward, ...trace.back].flatMap((hop) => hop.alerts);
  const distinct = new Map(alerts.map((alert) => [JSON.stringify(alert.labels), alert]));
  const isAnAlert = alerts.some(({ annotations }) => annotations.summary === trace.summary);
  return [
    html(
      "p",
      {},
      badge(trace.verdict, trace.verdict),
      isAnAlert ? " A link on the way has an alert." : ` ${sentence(trace.summary)}`,
    ),
    ...[...distinct.values()].map(finding),
    ...trace.notes.map((note) => html("p", { class: "finding quiet" }, note)),
    ...DIRECTIONS.map(({ direction, title }) => route(trace, direction, title)),
  ];
}

/** @param {TraceTargets} targets @param {Answer<Trace> | undefined} traced */
export const aboutTrace = (targets, traced) => [
  heading(
    `Trace from ${targets.from} to ${targets.to}`,
    html("a", { href: "#", "aria-label": "Close the details" }, "Close"),
  ),
  !traced && quiet("Reading the switches' tables…"),
  traced?.refusal && html("p", {}, badge("unknown", "No trace:"), ` ${traced.refusal}`),
  ...(traced?.body ? findings(traced.body) : []),
  traced?.body &&
    html("p", { class: "finding" }, html("a", { href: `#${queryOf(targets)}` }, "Link to this trace")),
];

/** @param {Fabric} fabric @param {string} typed */
function suggestions(fabric, typed) {
  const names = [...fabric.nodes.values()]
    .map(({ name }) => name)
    .filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
  return [...new Set(names)].sort().slice(0, MOST_SUGGESTED);
}

/**
 * Returns the function that fills the form in from what is chosen.
 * @param {HTMLElement} form @param {() => Fabric} fabric
 */
export function attachTraceForm(form, fabric) {
  const [from, to] = form.querySelectorAll("input");
  const list = /** @type {HTMLElement} */ (form.querySelector("datalist"));
  let filledFrom = "";

  for (const input of [from, to]) {
    input.addEventListener("input", () => {
      show(list, ...suggestions(fabric(), input.value).map((value) => html("option", { value })));
    });
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.hash = queryOf({ from: from.value.trim(), to: to.value.trim() });
  });
  return (/** @type {Choice} */ { trace }) => {
    if (trace && filledFrom !== location.hash) [from.value, to.value] = [trace.from, trace.to];
    filledFrom = location.hash;
  };
}
