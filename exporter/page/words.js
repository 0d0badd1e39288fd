// Numbers, states and links, in words.
import { html, quiet } from "./dom.js";

/** Each health has a sign, so that none is told by its colour alone. */
export const SIGNS = { ok: "✓", info: "i", unknown: "?", warning: "!", critical: "✕" };

/** @param {Health} health @param {string} text */
export const badge = (health, text) =>
  html("span", { class: `badge ${health}` }, `${SIGNS[health]} ${text}`);

/**
 * What has no alert, and is not seen to work, gets no sign.
 * @param {{health: Health}} thing
 * @param {string} text
 */
export const standing = ({ health }, text) =>
  health === "unknown" ? quiet(text) : badge(health, text);

/** @param {number} number @param {string} noun */
export const counted = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

/**
 * With an SI prefix before the unit.
 * @param {number | undefined} number
 */
export function amount(number, unit = "") {
  if (number === undefined) return "–";
  const step = Math.max(0, Math.min(6, Math.floor(Math.log10(number * 1.0005) / 3)));
  return `${Number((number / 1000 ** step).toPrecision(3))}\u00a0${" kMGTPE"[step].trim()}${unit}`.trim();
}

/** @param {number | undefined} bytesPerSecond */
export const bitRate = (bytesPerSecond) => amount(bytesPerSecond && bytesPerSecond * 8, "b/s");

/**
 * Such as "4X HDR", or else the state.
 * @param {Pick<Link, "state" | "speed" | "lanes">} link
 */
export function modeOf(link) {
  if (link.state !== "active" || !link.speed) return link.state;
  return link.speed.includes("DR") ? `${link.lanes}X ${link.speed}` : link.speed;
}

/**
 * A managed switch calls itself MF0;NAME:MODEL/U1.
 * @param {FabricNode} node
 */
export const shortName = (node) => node.name.match(/^MF0;(.+):/)?.[1] ?? node.name;

/** @param {Cable} cable */
export function linkState(cable) {
  const hiddenBy = cable.state === "unknown" && cable.nodes.find((node) => node.hiddenBy)?.hiddenBy;
  if (hiddenBy) return `cut off by ${shortName(hiddenBy)}`;
  const isSilent = cable.nodes.some((node) => node.responsive === false);
  return modeOf(cable) + (isSilent ? ", no answer" : "");
}

/** @param {Cable} cable @param {number} side */
const endName = (cable, side) => `${cable.nodes[side].name} port ${cable.ends[side].port}`;

/** @param {Cable} cable */
export const cableName = (cable) => cable.ends.map((_, side) => endName(cable, side)).join(" to ");

/** @param {{guid: string}} node */
export const toNode = (node) => `#node=${node.guid}`;

/** @param {{cable: string}} cable */
export const toCable = (cable) => `#link=${cable.cable}`;

/** @param {number | string} id */
export const toJob = (id) => `#job=${id}`;

/** @param {Row} port */
export const toPort = (port) => `#port=${encodeURIComponent(port.device)}:${port.port}`;

/** @param {number} port @param {string | undefined} label What the front panel calls the port. */
export const portNumber = (port, label) => (label ? `${port} (panel ${label})` : String(port));

/**
 * With a true minus sign, which a value that rounds to zero does not get.
 * @param {number} number @param {number} decimals
 */
export const decimal = (number, decimals) =>
  Number(number.toFixed(decimals)).toFixed(decimals).replace("-", "−");

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return counted(Math.floor(seconds), "second");
  if (seconds < 2 * 3600) return counted(Math.floor(seconds / 60), "minute");
  if (seconds < 2 * 86400) return counted(Math.floor(seconds / 3600), "hour");
  return counted(Math.floor(seconds / 86400), "day");
}

/** Such as "Mar 14, 02:00:07", in the browser's time zone. @param {number} time */
export function moment(time) {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const day = date.toLocaleDateString([], { year, month: "short", day: "numeric" });
  return `${day}, ${date.toTimeString().slice(0, 8)}`;
}

/** A narrow counter stays at this value, whatever happens. */
const WAIT_CEILING = 2 ** 32 - 1;

/**
 * A count of ticks means nothing to a reader, so without a share an end can only be said to wait.
 * @param {Pick<End, "stalled_ratio" | "per_second" | "counters">} end
 */
export function stalledShare({ stalled_ratio: share, per_second: rates, counters }) {
  if (share !== undefined) return `${Number((100 * share).toPrecision(3))}%`;
  if (rates?.transmit_wait_ticks === undefined) return "–";
  if (rates.transmit_wait_ticks) return "waits; share unknown";
  return counters?.transmit_wait_ticks_total === WAIT_CEILING ? "unknown" : "does not wait";
}

/** @param {Child} reading */
export const orUnknown = (reading) => reading || quiet("unknown");

/** @param {number | undefined} seconds */
export const ago = (seconds) => seconds !== undefined && `${duration(seconds)} ago`;

/** @param {ModuleIdentity} module */
export const typeOf = ({ type }) => type?.replaceAll("_", " ");

/** @param {ModuleIdentity} module */
export const lengthOf = ({ length_meters: meters }) => meters !== undefined && `${meters}\u00a0m`;

/**
 * Makes a link of each job in "4711 (alice, train) and 3 more". No name holds a parenthesis.
 * @param {string} jobs
 */
const jobLinks = (jobs) =>
  jobs
    .split(/(\d+\b(?! more)(?: \([^)]*\))?)/)
    .map((text, at) => (at % 2 ? html("a", { href: toJob(text.split(" ")[0]) }, text) : text));

/**
 * What the phy collector and Slurm add to an alert.
 * @param {Notes} annotations
 */
export const notesOf = ({ cable, cause, jobs }) => [
  cause && html("span", { class: "note" }, cause),
  cable && html("span", { class: "note" }, `Cable: ${cable}.`),
  jobs && html("span", { class: "note" }, "Jobs: ", ...jobLinks(jobs)),
];

/** @param {Alert} alert */
export const finding = ({ labels, annotations }) =>
  html(
    "p",
    { class: "finding" },
    badge(labels.severity, labels.alertname.replace("InfiniBand", "")),
    ` ${annotations.summary}. `,
    html("span", { class: "quiet" }, annotations.description, ...notesOf(annotations)),
  );
