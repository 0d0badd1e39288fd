// The timeline: the events that the filter chooses, as a plot and as a list.
import { byId, show } from "./dom.js";
import { attachEventList, eventList } from "./events.js";
import { addressWith, attachForm, currentFilter, fillForm, hasFilter, startOf } from "./filter.js";
import { askEvents, Feed, readPages, resolveTargets } from "./journal.js";
import { plot } from "./plot.js";
import { counted } from "./words.js";

const EVENTS_IN_STEP = 15;
/** The plot counts all that is read, so a page is much longer than the list. */
const EVENTS_IN_PAGE = 1000;
const MOST_BLANKS = 10000;
const SHORTEST_PERIOD_MS = 1000;

/**
 * @typedef {{ask: Ask, now: () => number, hasFabric: () => boolean,
 *   isBundle: () => boolean}} Agent
 * @typedef {EventPage & {blanks: Blank[], period: Period, remark?: string}} Reading
 */

/** @param {Record<string, number | undefined>} times */
const asParameters = (times) =>
  Object.entries(times).flatMap(([name, time]) =>
    time === undefined ? [] : [[name, new Date(Math.max(time, 1000)).toISOString()]],
  );

/**
 * The times of which the journal can say nothing. No filter hides these.
 * @param {Ask} ask @param {string[][]} range @param {number} now
 * @returns {Promise<Blank[]>} The first is the time before the journal's oldest event.
 */
async function readBlanks(ask, range, now) {
  const [oldest, pauses] = await Promise.all([
    askEvents(ask, Object.entries({ order: "oldest", limit: "1" })),
    readPages(ask, [...range, ["kind", "stopped,gap"], ["limit", `${MOST_BLANKS}`]], 1),
  ]);
  return [
    { cause: "before", from: 0, until: Date.parse(oldest.events[0]?.time) || now },
    ...pauses.events
      .filter(({ kind, lost, blind }) => kind === "stopped" || blind || lost)
      .map(({ lost, time, end }) => ({
        cause: /** @type {Blank["cause"]} */ (lost ? "lost" : "stopped"),
        from: Date.parse(time),
        until: end ? Date.parse(end) : now,
      })),
  ];
}

/** @param {Agent} agent @param {Filter} filter @param {number} pages @returns {Promise<Reading>} */
async function read({ ask, hasFabric, now: clock }, filter, pages) {
  const now = clock();
  const since = startOf(filter, now);
  const range = asParameters({ since, until: filter.until });
  const { targets, ...about } = await resolveTargets(ask, filter.target, hasFabric());
  const parameters = [
    ...range,
    ...(filter.kind ? [["kind", filter.kind]] : []),
    ...targets.map((target) => ["target", target]),
    ["limit", `${EVENTS_IN_PAGE}`],
  ];
  const [page, blanks] = await Promise.all([
    readPages(ask, parameters, pages),
    readBlanks(ask, range, now),
  ]);
  const oldestRead = page.next && Date.parse(page.events[page.events.length - 1].time);
  if (oldestRead) blanks.push({ cause: "unread", from: 0, until: oldestRead });
  // The future has not been watched either, so the plot leaves the future out.
  const until = Math.min(filter.until ?? Infinity, clock());
  const from = Math.min(since ?? blanks[0].until, until - SHORTEST_PERIOD_MS);
  return { ...page, ...about, blanks, period: { from, until } };
}

/** @param {Agent} agent */
export function attachTimeline(agent) {
  const [section, form] = [byId("timeline"), /** @type {HTMLFormElement} */ (byId("filter"))];
  /** @type {Feed<Reading> | undefined} */
  let feed;
  let followed = "";
  let isAwaited = hasFilter() && !location.hash;

  function draw() {
    if (!feed) return;
    const { reading } = feed;
    const width = Math.max(byId("plot").clientWidth, 260);
    const count = reading && counted(reading.events.length, "event");
    show(byId("event-count"), count && (reading.next ? `More than ${count}` : count));
    const picture = reading ? plot(reading.events, reading.blanks, reading.period, width) : [];
    show(byId("plot"), ...picture);
    show(byId("events"), ...eventList(feed, reading?.remark ?? "No event in this range matches."));
    // The banner of a bundle must not be scrolled away unread.
    if (reading && isAwaited && !agent.isBundle()) section.scrollIntoView();
    isAwaited &&= !reading;
  }

  function refresh() {
    const filter = currentFilter();
    if (JSON.stringify(filter) !== followed) {
      followed = JSON.stringify(filter);
      feed = new Feed((pages) => read(agent, filter, pages), EVENTS_IN_STEP, draw);
      fillForm(form);
      draw();
    }
    feed?.refresh();
  }

  /** @param {Partial<Filter>} changes */
  function change(changes) {
    const address = addressWith(changes);
    if (address !== addressWith({})) history.pushState(null, "", address);
    refresh();
  }

  attachForm(form, change, agent.now);
  attachEventList(section, () => feed);
  byId("plot").addEventListener("click", ({ target }) => {
    const bar = target instanceof Element && target.closest("[data-from]");
    if (!(bar instanceof SVGElement)) return;
    change({ from: Number(bar.dataset.from), until: Number(bar.dataset.until) });
  });
  window.addEventListener("popstate", () => feed && refresh());
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(byId("plot"));
  return {
    refresh,
    /** @param {string} target */
    showEventsOf(target) {
      change({ target });
      section.focus({ preventScroll: true });
      section.scrollIntoView();
    },
  };
}
