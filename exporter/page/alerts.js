// The alerts, and the verdict that they add up to.
import { heading, html, quiet } from "./dom.js";
import { healthOf, isFaulty } from "./health.js";
import { badge, counted, notesOf, toCable, toNode, toPort } from "./words.js";

const LEAST_UNFOLDED = 5;
const MOST_UNFOLDED = 20;
const MOST_LISTED = 300;

/** @param {Alert} alert */
const fires = (alert) => alert.state === "firing";

/** @param {string} lead @param {string} datetime */
function timeOf(lead, datetime) {
  const time = new Date(datetime);
  const isToday = time.toDateString() === new Date().toDateString();
  const text = time.toLocaleString(
    [],
    isToday ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" },
  );
  return html("time", { class: "quiet", datetime }, `${lead} ${text}`);
}

/** @param {{id: number, reason: string}} silence */
const titleOf = ({ id, reason }) => `Silence ${id}${reason ? `: ${reason}` : ""}`;

const FIRST_SLURM_SILENCE = 1000000001;

/**
 * Nobody knows when a silence from Slurm will end.
 * @param {{id: number, endsAt: string}} silence
 */
const endOf = ({ id, endsAt }) =>
  id >= FIRST_SLURM_SILENCE ? quiet("while Slurm says so") : timeOf("until", endsAt);

/**
 * A cable that has lost its port no longer has the name that is in its alert's labels.
 * @param {AlertReport["concerns"]} concerns
 */
const cablesByPosition = (concerns) =>
  new Map(
    Object.entries(concerns)
      .filter(([key]) => key.startsWith("cable/"))
      .flatMap(([key, positions]) => positions.map((at) => [at, key.slice("cable/".length)])),
  );

/** @param {Alert} alert @param {string | undefined} presentCable */
function addressOf({ labels: { scope, cable, guid, device, port } }, presentCable) {
  if (cable) return toCable({ cable: presentCable ?? cable });
  if (scope === "fabric") return guid && toNode({ guid });
  return port && toPort({ device, port });
}

/** @param {Alert} alert @param {string | undefined} presentCable */
function item(alert, presentCable) {
  const href = addressOf(alert, presentCable);
  const { summary, description } = alert.annotations;
  const silence = alert.silencedBy;
  return html(
    "li",
    {},
    badge(healthOf(alert), silence ? "silenced" : alert.labels.severity),
    html("p", {}, href ? html("a", { href }, summary) : summary),
    silence
      ? endOf(silence)
      : timeOf(fires(alert) ? "since" : "pending since", alert.activeAt),
    html(
      "p",
      { class: "quiet" },
      silence ? titleOf(silence) : description,
      ...notesOf(alert.annotations),
    ),
  );
}

/** @param {Silence} silence */
const silenceItem = (silence) =>
  html(
    "li",
    {},
    badge("info", "silence"),
    html("p", {}, `${silence.alert ?? "All alerts"} on ${silence.targets.join(", ")}`),
    endOf(silence),
    html("p", { class: "quiet" }, titleOf(silence)),
  );

/**
 * Only remarks, silenced alerts and the tail of a storm, are folded away.
 * @param {AlertReport} report
 */
export function alertList({ alerts, concerns, silences = [] }) {
  const cables = cablesByPosition(concerns);
  const items = [...alerts.entries()]
    .sort(([, one], [, other]) => Number(!!one.silencedBy) - Number(!!other.silencedBy))
    .slice(0, MOST_LISTED)
    .map(([at, alert]) => item(alert, cables.get(at)));
  const faults = alerts.filter((alert) => isFaulty({ health: healthOf(alert) })).length;
  const room = Math.max(LEAST_UNFOLDED, Math.min(faults, MOST_UNFOLDED));
  const unfolded = alerts.length - room > 3 ? room : alerts.length;
  return [
    heading("Alerts", !alerts.length && quiet("None.")),
    html("ul", {}, ...items.slice(0, unfolded)),
    alerts.length > unfolded &&
      html(
        "details",
        {},
        html("summary", {}, `${alerts.length - unfolded} more`),
        html("ul", {}, ...items.slice(unfolded)),
        alerts.length > MOST_LISTED &&
          html("a", { href: "api/v1/alerts" }, "The rest are in the JSON."),
      ),
    silences.length > 0 && heading("Silences"),
    silences.length > 0 && html("ul", {}, ...silences.slice(0, MOST_LISTED).map(silenceItem)),
  ];
}

/** @param {AlertReport} report */
export function verdict({ alerts, unknown }) {
  const count = (/** @type {Health} */ severity) =>
    alerts.filter((alert) => fires(alert) && healthOf(alert) === severity).length;
  const pending = alerts.filter((alert) => !fires(alert) && healthOf(alert) !== "info").length;
  const silenced = alerts.filter((alert) => alert.silencedBy).length;
  const badges = [
    count("critical") && badge("critical", `${count("critical")} critical`),
    count("warning") && badge("warning", counted(count("warning"), "warning")),
    pending && badge("unknown", `${pending} pending`),
    unknown && badge("unknown", "unknown"),
    silenced && badge("info", `${silenced} silenced`),
  ].filter((one) => typeof one === "object");
  return badges.length ? badges : [badge("ok", "no fault")];
}
