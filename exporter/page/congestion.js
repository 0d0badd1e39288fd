// The roots of congestion. A link that waits is mostly a victim of another link.
import { html } from "./dom.js";
import { badge, counted, toCable } from "./words.js";

const MOST_RANKED = 100;
const MOST_ROOTS = 8;

/** @param {Found} end */
const keyOf = ({ guid, port }) => `${guid}:${port}`;

/** @param {Link} link */
const isRoot = (link) => link.congestion?.role === "root";

/**
 * A root need not wait itself, so a root that is not among the worst links is asked for by name.
 * @param {Ask} ask @returns {Promise<Link[]>}
 */
export async function fetchRoots(ask) {
  /** @param {string} query @returns {Promise<Link[]>} */
  const links = async (query) => (await ask(`links?scope=fabric&${query}`)).links;
  const worst = await links(`sort=congestion&limit=${MOST_RANKED}`);
  const listed = new Set(worst.filter(isRoot).flatMap(({ ends }) => ends.map(keyOf)));
  const missing = worst
    .flatMap(({ congestion }) => congestion?.root ?? [])
    .filter((root) => !listed.has(keyOf(root)));
  const guids = [...new Set(missing.map(({ guid }) => guid))].slice(0, MOST_ROOTS);
  const more = await Promise.all(guids.map((guid) => links(`limit=1000&filter=${guid}`)));
  const roots = new Map([worst, ...more].flat().filter(isRoot).map((link) => [link.cable, link]));
  return [...roots.values()].sort(
    (one, other) => (other.congestion?.victims ?? 0) - (one.congestion?.victims ?? 0),
  );
}

/** @param {Link[]} roots @returns {Highlight[]} */
export const rootHighlights = (roots) =>
  roots.length
    ? [{ tone: "hot", label: "root of congestion", sites: roots.map(({ ends }) => ends[0]) }]
    : [];

/** @param {Congestion} congestion */
function rootBadge({ kind, victims }) {
  const count = victims === undefined ? "" : `, ${counted(victims, "victim")}`;
  // A link that is merely full is the mark of a busy fabric, and no fault.
  return badge(kind === "full_link" ? "info" : "warning", `Root of congestion${count}`);
}

/** The lines above the map. @param {Link[]} roots */
export const rootList = (roots) => [
  ...roots
    .slice(0, MOST_ROOTS)
    .map(
      ({ congestion, cable }) =>
        congestion &&
        html(
          "p",
          { class: "root" },
          rootBadge(congestion),
          " ",
          html("a", { href: toCable({ cable }) }, congestion.summary),
        ),
    ),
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
    root &&
      html(
        "a",
        { href: toCable({ cable: keyOf(root) }) },
        `Go to the root, ${root.node} port ${root.port}`,
      ),
  );
}
