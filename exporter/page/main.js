// Asks the agent every few seconds, and shows what it says.
import { alertList, verdict } from "./alerts.js";
import { details } from "./details.js";
import { byId, html, show } from "./dom.js";
import { join } from "./fabric.js";
import { hostSection, subnetSummary } from "./host.js";
import { drawMap, steer } from "./map.js";
import { attachSearch } from "./search.js";
import { badge } from "./words.js";

const REFRESH_MS = 3000;
const TIMEOUT_MS = 15000;
const NO_TOPOLOGY = { nodes: [], links: [] };

const known = {
  /** @type {Topology} */ topology: NO_TOPOLOGY,
  fabric: join(NO_TOPOLOGY, []),
  /** @type {Link[]} */ chosenLinks: [],
  sweep: 0,
  /** What the fabric was joined from, and what the map was drawn from. */
  joined: "",
  drawn: "",
  /** @type {Date | undefined} */ answeredAt: undefined,
};

/** @param {string} route */
async function ask(route) {
  // A page that was opened with a password in its URL may not pass that on.
  const url = new URL(`api/v1/${route}`, location.origin + location.pathname);
  const response = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  return response.json();
}

/**
 * The address holds it, so that it can be bookmarked and gone back from.
 * @returns {Choice}
 */
function choice() {
  const [kind, key] = location.hash.slice(1).split("=");
  return kind === "link"
    ? { cable: known.fabric.cables.get(key) }
    : { node: known.fabric.nodes.get(key) };
}

function showFabric() {
  const chosen = choice();
  byId("details").hidden = !chosen.node && !chosen.cable;
  byId("search").hidden = known.fabric.nodes.size === 0;
  show(byId("details"), ...details(chosen, known.chosenLinks));

  const width = Math.max(byId("map").clientWidth, 300);
  const drawn = [known.joined, width, location.hash].join();
  if (drawn === known.drawn) return;
  known.drawn = drawn;

  // Shapes change their order as they are chosen or fail, and the focus must go with them.
  const focused = byId("map").querySelector(":focus")?.getAttribute("href");
  show(byId("map"), ...(known.fabric.nodes.size ? drawMap(known.fabric, width, chosen) : []));
  const again = focused && byId("map").querySelector(`a[href="${CSS.escape(focused)}"]`);
  if (again instanceof SVGElement) again.focus({ preventScroll: true });
}

async function refreshChoice() {
  const { node, cable } = choice();
  const guid = node?.guid ?? cable?.ends[0].guid;
  const { hash } = location;
  const links = guid ? (await ask(`links?scope=fabric&limit=1000&filter=${guid}`)).links : [];
  if (hash !== location.hash) return;
  known.chosenLinks = links;
  showFabric();
}

/** @param {Health} health @param {string} title @param {string} text */
const notice = (health, title, text) =>
  html("p", { class: `notice ${health}` }, badge(health, title), ` ${text}`);

/** @param {Status} status @param {AlertReport} report */
function notices(status, report) {
  return [
    report.unknown && notice("unknown", "ibwatch cannot tell:", `${report.unknown}.`),
    ...status.collectors
      .filter(({ success }) => !success)
      .map(({ collector }) =>
        notice(
          "warning",
          `The ${collector} collector fails.`,
          "What it shows may be missing; ibwatch's log says why.",
        ),
      ),
  ];
}

/**
 * The topology is large, so it is fetched once for each sweep.
 * @param {Status} status
 * @param {Alert[]} alerts
 */
async function refreshFabric(status, alerts) {
  const sweep = status.sweeps[0]?.last_sweep_timestamp_seconds ?? 0;
  if (sweep !== known.sweep) known.topology = sweep ? await ask("topology") : NO_TOPOLOGY;
  known.sweep = sweep;

  const joined = JSON.stringify([sweep, alerts]);
  if (joined !== known.joined) known.fabric = join(known.topology, alerts);
  known.joined = joined;
}

async function refresh() {
  /** @type {[Status, AlertReport, {links: Link[]}]} */
  const [status, report, own] = await Promise.all([
    ask("status"),
    ask("alerts"),
    ask("links?scope=host&limit=1000"),
  ]);
  await refreshFabric(status, report.alerts);
  known.answeredAt = new Date();
  document.body.classList.remove("stale");
  show(byId("host-name"), status.host);
  show(byId("version"), `ibwatch ${status.version}`);
  show(byId("verdict"), ...verdict(report));
  document.title = `${byId("verdict").firstChild?.textContent} · ${status.host} · ibwatch`;
  show(byId("notices"), ...notices(status, report));
  show(byId("alerts"), ...alertList(report, known.fabric));
  show(byId("subnets"), ...subnetSummary(status));
  show(byId("host"), ...hostSection(status, own.links));
  showFabric();
  await refreshChoice();
}

/** @param {Error} error */
function showFailure(error) {
  const age = known.answeredAt
    ? ` What is shown is from ${known.answeredAt.toLocaleTimeString()}.`
    : "";
  document.body.classList.add("stale");
  document.title = "? unreachable · ibwatch";
  show(
    byId("notices"),
    notice("critical", "The agent cannot be reached.", `${error.message}.${age}`),
  );
}

async function keepRefreshing() {
  await refresh().catch(showFailure);
  setTimeout(keepRefreshing, REFRESH_MS);
}

window.addEventListener("hashchange", () => {
  showFabric();
  // The map keeps the focus, so that the arrow keys can go on from there.
  if (!byId("map").contains(document.activeElement)) byId("details").focus({ preventScroll: true });
  byId("details").scrollIntoView({ block: "nearest" });
  refreshChoice().catch(showFailure);
});
window.addEventListener("resize", showFabric);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && location.hash && !byId("search").contains(document.activeElement))
    location.hash = "";
});
byId("map").addEventListener("keydown", steer);
attachSearch(byId("search"), () => known.fabric);
keepRefreshing();
