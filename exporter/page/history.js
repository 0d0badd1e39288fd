// The history of the chosen node, cable or port of this host.
import { html } from "./dom.js";
import { eventList } from "./events.js";
import { sitesOf } from "./inventory.js";
import { Feed, readPages, targetOf } from "./journal.js";

const EVENTS_IN_STEP = 10;

/**
 * A part that has left the fabric still has a past.
 * @param {Choice} choice @param {Fabric} fabric @returns {Site[]}
 */
function sitesOfChoice({ node, cable, port, formerSite }, fabric) {
  if (node) return [{ guid: node.guid }];
  if (cable) return cable.ends;
  if (port) return [{ device: port.device, port: port.port }, sitesOf(port, fabric)[0]];
  return formerSite ? [formerSite] : [];
}

/** @type {{key: string, feed?: Feed<EventPage>}} */
let followed = { key: "" };

export const historyFeed = () => followed.feed;

/** @param {Choice} choice @param {Fabric} fabric @param {Ask} ask @param {() => void} draw */
export function followHistory(choice, fabric, ask, draw) {
  const sites = sitesOfChoice(choice, fabric);
  const targets = [...new Set(sites.map(targetOf))];
  const key = targets.join(" ");
  if (key === followed.key) return;
  const parameters = [["limit", `${EVENTS_IN_STEP}`], ...targets.map((one) => ["target", one])];
  /** @param {number} pages */
  const read = async (pages) => ({ ...(await readPages(ask, parameters, pages)), sites });
  followed = { key, feed: key ? new Feed(read, EVENTS_IN_STEP, draw) : undefined };
}

export const historySection = () =>
  followed.feed &&
  html(
    "div",
    { id: "history" },
    html("h3", {}, "History"),
    ...eventList(followed.feed, "The journal has no event for this part."),
  );
