// The roots of congestion. A link that waits is mostly a victim of another link.
import { html } from "./dom.js";
import { badge, counted, toCable } from "./words.js";

const MOST_ROOTS = 8;

/** @param {Found} end */
const toEnd = ({ guid, port }) => toCable({ cable: `${guid}:${port}` });

/** @param {Ask} ask @returns {Promise<Root[]>} */
export const fetchRoots = async (ask) => (await ask("links?scope=fabric&limit=1")).roots ?? [];

/** @param {Root[]} roots @returns {MapHighlight[]} */
export const rootHighlights = (roots) =>
  roots.length ? [{ tone: "hot", label: "root of congestion", sites: roots }] : [];

/** @param {Congestion} congestion */
function rootBadge({ kind, victims }) {
  const count = victims === undefined ? "" : `, ${counted(victims, "victim")}`;
  // A link that is merely full is the mark of a busy fabric, and no fault.
  return badge(kind === "full_link" ? "info" : "warning", `Root of congestion${count}`);
}

/** @param {Root} root */
const rootLine = (root) =>
  html(
    "p",
    { class: "root" },
    rootBadge(root.congestion),
    " ",
    html("a", { href: toEnd(root) }, root.congestion.summary),
  );

/** The lines above the map. @param {Root[]} roots */
export const rootList = (roots) => [
  ...roots.slice(0, MOST_ROOTS).map(rootLine),
  roots.length > MOST_ROOTS &&
    html("p", { class: "quiet" }, `and ${counted(roots.length - MOST_ROOTS, "more root")}`),
];

/** For a link's details. @param {Congestion | undefined} congestion */
export function congestionNote(congestion) {
  if (!congestion) return undefined;
  const { root, summary } = congestion;
  return html(
    "p",
    { class: "finding congestion" },
    congestion.role === "root" ? rootBadge(congestion) : badge("info", "Victim of congestion"),
    ` ${summary} `,
    root && html("a", { href: toEnd(root) }, `Go to the root, ${root.node} port ${root.port}`),
  );
}
