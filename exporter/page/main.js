// Asks the agent every few seconds, and shows what it says.
import { alertList, verdict } from "./alerts.js";
import { attachChoosing, currentChoice, reveal } from "./choice.js";
import { fetchRoots, rootHighlights, rootList } from "./congestion.js";
import { details } from "./details.js";
import { byId, html, show } from "./dom.js";
import { attachEventList } from "./events.js";
import { cableAt, join } from "./fabric.js";
import { lightOf } from "./highlight.js";
import { followHistory, historyFeed, historySection } from "./history.js";
import { hostSection, joinPorts } from "./host.js";
import { fetchInventory } from "./inventory.js";
import { aboutJob, findJobs, hasJobs, jobHighlights } from "./jobs.js";
import { drawMap } from "./map.js";
import { attachSearch, describeSearch } from "./search.js";
import { steer } from "./steering.js";
import { subnetSummary } from "./subnets.js";
import { attachTimeline } from "./timeline.js";
import { aboutTrace, attachTraceForm, queryOf, traceHighlights } from "./trace.js";
import { badge } from "./words.js";

const REFRESH_MS = 3000;
const TIMEOUT_MS = 15000;
const NOT_FOUND = 404;
const TOO_MANY_REQUESTS = 429;
const LEAST_SKEW_MS = 30000;
const LONGEST_REASON = 450;
const NO_TOPOLOGY = { nodes: [], links: [] };

const known = {
  /** @type {Topology} */ topology: NO_TOPOLOGY,
  fabric: join(NO_TOPOLOGY, { alerts: [], concerns: {} }),
  /** @type {HostPort[]} */ ports: [],
  /** @type {Found[]} */ found: [],
  /** @type {Link[]} */ chosenLinks: [],
  /** @type {Root[]} */ roots: [],
  /** @type {Answer<any> | undefined} About a trace or a job. */ answer: undefined,
  /** @type {Status | undefined} */ status: undefined,
  /** @type {Inventory | undefined} */ inventory: undefined,
  /** The address that the inventory was fetched for. */
  inventoried: "",
  sweep: 0,
  /** What the fabric was joined from, and what the map was drawn from. */
  joined: "",
  drawn: "",
  /** @type {Date | undefined} */ answeredAt: undefined,
  /** How far the agent's clock is ahead of the browser's. */
  skewMs: 0,
};

/** The agent has answered, but not with what was asked for. */
class Refusal extends Error {
  /** @param {number} status @param {string} words */
  constructor(status, words) {
    super(`The agent answers with HTTP status ${status}${words && `: ${words}`}.`);
    this.status = status;
    this.words = words;
  }
}

/** @param {string} route */
async function ask(route) {
  // A page that was opened with a password in its URL may not pass that on.
  const url = new URL(`api/v1/${route}`, location.origin + location.pathname);
  const response = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
  const { ok, status } = response;
  if (!ok) {
    const isInWords = response.headers.get("Content-Type")?.startsWith("text/plain");
    const words = isInWords ? (await response.text()).trim().slice(0, LONGEST_REASON) : "";
    throw new Refusal(status, words);
  }
  const skewMs = Date.parse(response.headers.get("Date") ?? "") - Date.now();
  known.skewMs = Math.abs(skewMs) >= LEAST_SKEW_MS ? skewMs : 0;
  return response.json();
}

/** The time that ranges count back from. */
const now = () => Date.parse(known.status?.bundle?.time ?? "") || Date.now() + known.skewMs;

const timeline = attachTimeline({
  ask,
  now,
  hasFabric: () => known.fabric.nodes.size > 0,
  isBundle: () => Boolean(known.status?.bundle),
});

const fillTraceForm = attachTraceForm(byId("trace"), () => known.fabric);

function showFabric() {
  const { fabric, ports } = known;
  const choice = known.answeredAt ? currentChoice(fabric, ports) : {};
  byId("details").hidden = Object.keys(choice).length === 0;
  byId("search").hidden = fabric.nodes.size === 0;
  byId("trace").hidden = fabric.nodes.size === 0 || Boolean(known.status?.bundle);
  fillTraceForm(choice);
  const answer = known.answer?.hash === location.hash ? known.answer : undefined;
  const inventory = known.inventoried === location.hash ? known.inventory : undefined;
  followHistory(choice, fabric, ask, showFabric);
  const about =
    (choice.trace && aboutTrace(choice.trace, answer)) ||
    (choice.job && aboutJob(choice.job, answer)) ||
    details(choice, known.chosenLinks, inventory);
  show(byId("details"), ...about, historySection());

  const width = Math.max(byId("map").clientWidth, 300);
  const highlights = [
    ...rootHighlights(known.roots),
    ...(choice.job ? jobHighlights : traceHighlights)(answer?.body),
  ];
  const drawn = JSON.stringify([known.joined, width, location.hash, known.found, highlights]);
  if (drawn !== known.drawn) {
    const found = known.found.map(({ guid, port }) =>
      port ? cableAt(fabric, guid, port) : fabric.nodes.get(guid),
    );
    const lights = highlights.map((highlight) => lightOf(fabric, highlight));
    const emphasis = { chosen: choice.node ?? choice.cable, found: new Set(found), lights };
    show(byId("map"), ...(fabric.nodes.size ? drawMap(fabric, width, emphasis) : []));
  }
  known.drawn = drawn;
  if (known.answeredAt) reveal();
}

/**
 * A reload may have turned the phy collector off since the status was read.
 * @param {Error} error
 */
function ignoreNotFound(error) {
  if (error instanceof Refusal && error.status === NOT_FOUND) return undefined;
  throw error;
}

/**
 * A trace asks the switches, and an explanation reads the journal, so either is repeated only after
 * a sweep or a change of the alerts.
 * @param {Choice} choice
 */
async function refreshAnswer({ trace, job }) {
  const { hash } = location;
  const route = trace ? `trace?${queryOf(trace)}` : job && `explain?job=${encodeURIComponent(job)}`;
  const earlier = known.answer?.hash === hash ? known.answer : undefined;
  if (!route || earlier?.joined === known.joined) return;
  /** @type {Answer<any>} */
  const answer = { hash, joined: known.joined };
  try {
    answer.body = await ask(route);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    answer.refusal = error.words || error.message;
    if (error.status === TOO_MANY_REQUESTS) answer.joined = "";
  }
  if (hash === location.hash) known.answer = answer;
}

/** @param {string} text @returns {Promise<Findings>} */
async function search(text) {
  const [findings, jobs] = await Promise.all([
    ask(`search?text=${encodeURIComponent(text)}`),
    hasJobs(known.status) ? findJobs(ask, text).catch(() => null) : undefined,
  ]);
  return { ...findings, jobs };
}

async function refreshChoice() {
  const choice = currentChoice(known.fabric, known.ports);
  const guid = choice.node?.guid ?? choice.cable?.ends[0].guid;
  const { hash } = location;
  historyFeed()?.refresh();
  const [{ links }, inventory] = await Promise.all([
    guid ? ask(`links?scope=fabric&limit=1000&filter=${guid}`) : { links: [] },
    fetchInventory(choice, known.fabric, known.status, ask).catch(ignoreNotFound),
    refreshAnswer(choice),
  ]);
  if (hash !== location.hash) return;
  known.chosenLinks = links;
  known.inventory = inventory;
  known.inventoried = hash;
  showFabric();
}

/** @param {Health} health @param {string} title @param {string} text */
const notice = (health, title, text) =>
  html("p", { class: `notice ${health}` }, badge(health, title), ` ${text}`);

/** @param {Status} status */
function bundleBanner({ bundle }) {
  if (!bundle) return undefined;
  const time = new Date(bundle.time).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
  const text = `It shows ${bundle.host} as of ${time}. Time ranges count back from then.`;
  return notice("info", "This is a bundle, and not live.", [text, ...bundle.notes ?? []].join(" "));
}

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
          "Its data may be missing; ibwatch's log says why.",
        ),
      ),
  ];
}

/**
 * The topology is large, so it is fetched once for each sweep, as are the roots of congestion.
 * @param {Status} status
 * @param {AlertReport} report
 */
async function refreshFabric(status, report) {
  const sweep = status.sweeps[0]?.last_sweep_timestamp_seconds ?? 0;
  if (sweep !== known.sweep) {
    [known.topology, known.roots] = sweep
      ? await Promise.all([ask("topology"), fetchRoots(ask)])
      : [NO_TOPOLOGY, []];
  }
  known.sweep = sweep;

  const joined = JSON.stringify([sweep, report]);
  if (joined !== known.joined) known.fabric = join(known.topology, report);
  known.joined = joined;
}

async function refresh() {
  /** @type {[Status, AlertReport, {links: Link[]}]} */
  const [status, report, own] = await Promise.all([
    ask("status"),
    ask("health"),
    ask("links?scope=host&limit=1000"),
  ]);
  await refreshFabric(status, report);
  known.ports = joinPorts(status, report, own.links);
  known.status = status;
  known.answeredAt = new Date();
  document.body.classList.remove("stale");
  describeSearch(byId("search"), hasJobs(status));
  show(byId("host-name"), status.host);
  show(byId("version"), `ibwatch ${status.version}`);
  show(byId("verdict"), ...verdict(report));
  document.title = `${byId("verdict").firstChild?.textContent} · ${status.host} · ibwatch`;
  if (status.bundle) document.title = `Bundle · ${document.title}`;
  show(byId("bundle"), bundleBanner(status));
  show(byId("notices"), ...notices(status, report));
  show(byId("alerts"), ...alertList(report));
  show(byId("subnets"), ...subnetSummary(status), ...rootList(known.roots));
  show(byId("host"), ...hostSection(status, report, known.ports));
  showFabric();
  timeline.refresh();
  await refreshChoice();
}

/** @param {Error} error */
function showFailure(error) {
  const age = known.answeredAt
    ? ` What is shown is from ${known.answeredAt.toLocaleTimeString()}.`
    : "";
  const cause =
    error instanceof Refusal ? error.message : "It may have stopped, or the network is down.";
  document.body.classList.add("stale");
  document.title = "? unreachable · ibwatch";
  show(
    byId("notices"),
    notice("critical", "The agent cannot be reached.", cause + age),
  );
}

async function keepRefreshing() {
  await refresh().catch(showFailure);
  setTimeout(keepRefreshing, REFRESH_MS);
}

window.addEventListener("hashchange", () => {
  showFabric();
  refreshChoice().catch(showFailure);
});
window.addEventListener("resize", showFabric);
attachChoosing();
attachEventList(byId("details"), historyFeed);
byId("map").addEventListener("keydown", steer);
attachSearch(
  byId("search"),
  search,
  (found) => {
    known.found = found;
    showFabric();
  },
  timeline.showEventsOf,
);
keepRefreshing();
