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

/** @param {Row} port */
export const toPort = (port) => `#port=${encodeURIComponent(port.device)}:${port.port}`;
