// A list of the journal's events, each with links to its places.
import { html, quiet } from "./dom.js";
import { badge, counted, duration, moment, notesOf, toCable, toNode, toPort } from "./words.js";

/** @typedef {import("./journal.js").Feed<any>} Feed */

const FOLDED_PLACES = 3;
const PLACES_IN_STEP = 100;

/** The names of the kinds, by group. @type {Record<string, Record<string, string>>} */
export const KINDS = {
  Links: {
    link_down: "Link down",
    link_up: "Link up",
    link_flap: "Flap",
    rate_changed: "Rate changed",
  },
  Traffic: { errors: "Errors", congestion: "Congestion" },
  Changes: {
    cabling_changed: "Recabled",
    replaced: "Replaced",
    switch_restarted: "Switch restarted",
    firmware_changed: "Firmware",
    sm_changed: "Subnet manager",
    routes_changed: "Rerouted",
    forgotten: "Forgotten",
  },
  Alerts: { alert_firing: "Alert fired", alert_resolved: "Alert resolved" },
  Operator: { silenced: "Silence", accepted: "Accepted", repaired: "Repaired" },
  ibwatch: { started: "Started", stopped: "Stopped", gap: "Journal gap" },
};

/** @type {Record<string, string>} */
const KIND_NAMES = Object.assign({}, ...Object.values(KINDS));

/** @param {string} kind */
export const kindName = (kind) => (Object.hasOwn(KIND_NAMES, kind) ? KIND_NAMES[kind] : kind);

/** @param {EventPlace} place */
function addressOf({ guid, device, port }) {
  if (guid) return port ? toCable({ cable: `${guid}:${port}` }) : toNode({ guid });
  return port ? toPort({ device, port }) : undefined;
}

/** @param {EventPlace | undefined} place @param {string} text */
export function linkTo(place, text) {
  const href = place && addressOf(place);
  return href ? html("a", { href }, text) : text;
}

/** @param {string | undefined} name @param {number | undefined} port */
const endName = (name, port) => `${name}${port ? ` port ${port}` : ""}`;

/** @param {EventPlace} place */
export const placeName = (place) =>
  endName(place.node || place.guid || place.device, place.port) +
  (place.peer_guid ? ` to ${endName(place.peer_node || place.peer_guid, place.peer_port)}` : "") +
  (place.count ? ` (${counted(place.count, "time")})` : "");

/**
 * Among thousands of places, those that the reader has asked about come first.
 * @param {EventPlace[]} places @param {Site[]} sites
 */
function askedFirst(places, sites) {
  if (!sites.length) return places;
  const asked = new Set(sites.map(({ guid, device, port }) => `${guid ?? device}:${port ?? ""}`));
  /** @param {string | undefined} name @param {number | undefined} port */
  const has = (name, port) => asked.has(`${name}:`) || asked.has(`${name}:${port}`);
  /** @param {EventPlace} place */
  const isAsked = (place) =>
    has(place.guid ?? place.device, place.port) || has(place.peer_guid, place.peer_port);
  return [...places.filter(isAsked), ...places.filter((place) => !isAsked(place))];
}

/** @param {JournalEvent} event @param {Site[]} sites */
function placeList({ id, places }, sites, shown = FOLDED_PLACES) {
  const rest = places.length - shown;
  /** @param {number} count @param {string} text */
  const button = (count, text) =>
    html("button", { type: "button", "data-event": id, "data-places": count }, text);
  const more = `${rest > PLACES_IN_STEP ? `${PLACES_IN_STEP} of ` : ""}${counted(rest, "more place")}`;
  return html(
    "div",
    { class: "places" },
    html(
      "ul",
      {},
      ...askedFirst(places, sites)
        .slice(0, shown)
        .map((place) => html("li", {}, linkTo(place, placeName(place)))),
    ),
    rest > 0 && button(shown + PLACES_IN_STEP, `Show ${more}`),
    shown > FOLDED_PLACES && button(FOLDED_PLACES, "Show fewer"),
  );
}

/** @param {JournalEvent} event */
function lasting({ kind, time, end, ongoing }) {
  if (ongoing) return " (ongoing)";
  if (kind !== "stopped" || !end) return undefined;
  return ` (not watching for ${duration((Date.parse(end) - Date.parse(time)) / 1000)})`;
}

/** @param {JournalEvent} event @param {Feed} feed */
function item(event, { reading, unfolded }) {
  const { kind, time, summary, places, severity } = event;
  const name = kindName(kind);
  const remark = lasting(event);
  return html(
    "li",
    {},
    html("time", { class: "quiet", datetime: time }, moment(Date.parse(time))),
    kind === "alert_firing" && severity ? badge(severity, name) : html("b", {}, name),
    html(
      "p",
      {},
      linkTo(places.length === 1 ? places[0] : undefined, summary),
      remark && quiet(remark),
      quiet(...notesOf(event)),
    ),
    places.length > 1 && placeList(event, reading.sites, unfolded.get(event.id)),
  );
}

/** @param {Feed} feed @param {string} ifEmpty @returns {Child[]} */
export function eventList(feed, ifEmpty) {
  const { reading, failure, listed } = feed;
  /** @type {JournalEvent[]} */
  const events = reading?.events ?? [];
  const remark = reading ? !events.length && ifEmpty : "Reading the journal…";
  return [
    html(
      "p",
      { class: "quiet" },
      failure ? badge("unknown", "The journal cannot be read.") : remark,
      failure && ` ${failure.message}${reading ? " Newer events may be missing." : ""}`,
    ),
    html("ul", { class: "events" }, ...events.slice(0, listed).map((event) => item(event, feed))),
    (events.length > listed || Boolean(reading?.next)) &&
      html("button", { type: "button", class: "older" }, "Show older events"),
  ];
}

/**
 * A refresh reuses elements for other events, so the area listens for its buttons.
 * @param {HTMLElement} area @param {() => Feed | undefined} currentFeed
 */
export function attachEventList(area, currentFeed) {
  area.addEventListener("click", async ({ target }) => {
    const feed = currentFeed();
    if (!(feed && target instanceof HTMLButtonElement)) return;
    if (target.dataset.event) {
      feed.unfolded.set(Number(target.dataset.event), Number(target.dataset.places));
      feed.draw();
    } else if (target.matches(".older")) {
      await feed.listOlder();
    }
    if (document.activeElement === document.body) area.focus({ preventScroll: true });
  });
}
