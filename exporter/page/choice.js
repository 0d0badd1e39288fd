// What is chosen stands in the address, so that it can be shared, bookmarked and gone back from.
import { byId, focusLink } from "./dom.js";
import { cableAt } from "./fabric.js";

/** Where the focus was before the details opened. */
let opener = { area: "map", href: "" };
/** The address whose details have been brought into view. */
let revealed = "";

/** @param {string} text */
const asGuid = (text) => `0x${text.toLowerCase().replace(/^0x/, "").padStart(16, "0")}`;

/** @param {Fabric} fabric @param {HostPort[]} ports @returns {Choice} */
export function currentChoice(fabric, ports) {
  const address = new URLSearchParams(location.hash.slice(1));
  const [from, to] = [address.get("from"), address.get("to")];
  if (from && to) return { trace: { from, to } };
  const job = address.get("job");
  if (job) return { job };
  const [[kind, key] = ["", ""]] = address;
  const [guid, port] = key.split(":");
  /** @type {Record<string, () => Choice>} */
  const finders = {
    link: () => ({ cable: cableAt(fabric, asGuid(guid), Number(port)) }),
    node: () => ({ node: fabric.nodes.get(asGuid(guid)) }),
    port: () => ({ port: ports.find((one) => `${one.device}:${one.port}` === key) }),
  };
  if (!Object.hasOwn(finders, kind)) return {};
  const found = finders[kind]();
  if (Object.values(found)[0]) return found;
  const owner = kind === "port" ? { device: guid } : { guid: asGuid(guid) };
  return { notFound: `${kind} ${key}`, formerSite: { ...owner, port: Number(port) || undefined } };
}

/** Call it once the details show what the address names. */
export function reveal() {
  const details = byId("details");
  if (location.hash === revealed) return;
  revealed = location.hash;
  if (details.hidden) {
    focusLink(byId(opener.area), opener.href);
    return;
  }
  details.scrollTop = 0;
  // The map keeps the focus, so that the arrow keys can go on from there.
  if (!byId("map").contains(document.activeElement)) details.focus({ preventScroll: true });
  const { top } = details.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) details.scrollIntoView({ block: "start" });
}

export function attachChoosing() {
  document.addEventListener("click", ({ target }) => {
    const link = target instanceof Element && target.closest("a[href^='#']");
    const area = link && link.closest("#alerts, #map, #subnets, #timeline, #host, #search");
    if (area) opener = { area: area.id, href: link.getAttribute("href") ?? "" };
    // The address does not change, but its details may have been scrolled away.
    if (area && opener.href === location.hash) {
      revealed = "";
      reveal();
    }
  });
  document.addEventListener("keydown", (event) => {
    const isInFilter = byId("filter").contains(document.activeElement);
    if (event.key === "Escape" && !event.defaultPrevented && !isInFilter && location.hash) close();
  });
  byId("details").addEventListener("click", (event) => {
    if (!(event.target instanceof Element && event.target.matches("a[href='#']"))) return;
    event.preventDefault();
    close();
  });
}

/** An empty address would scroll the page to its top. */
function close() {
  history.pushState(null, "", location.pathname + location.search);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
