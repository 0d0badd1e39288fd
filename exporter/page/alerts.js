// The alerts, and the verdict that they add up to.
import { heading, html, quiet } from "./dom.js";
import { subjectOf } from "./fabric.js";
import { badge, counted, toCable, toNode } from "./words.js";

const UNFOLDED = 5;
const MOST_LISTED = 300;

/** @param {Alert} alert */
const fires = (alert) => alert.state === "firing";

/** @param {Alert} alert */
function since(alert) {
  const time = new Date(alert.activeAt);
  const isToday = time.toDateString() === new Date().toDateString();
  const text = time.toLocaleString(
    [],
    isToday ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" },
  );
  return html(
    "time",
    { class: "quiet", datetime: alert.activeAt },
    `${fires(alert) ? "" : "pending "}since ${text}`,
  );
}

/** @param {Alert} alert @param {Fabric} fabric */
function item(alert, fabric) {
  const { node, cable } = subjectOf(fabric, alert);
  const href = cable ? toCable(cable) : node && toNode(node);
  const { summary, description } = alert.annotations;
  return html(
    "li",
    {},
    badge(alert.labels.severity, alert.labels.severity),
    html("p", {}, href ? html("a", { href }, summary) : summary),
    since(alert),
    html("p", { class: "quiet" }, description),
  );
}

/** @param {AlertReport} report @param {Fabric} fabric */
export function alertList({ alerts }, fabric) {
  const items = alerts.slice(0, MOST_LISTED).map((alert) => item(alert, fabric));
  return [
    heading("Alerts", !alerts.length && quiet("None.")),
    html("ul", {}, ...items.slice(0, UNFOLDED)),
    alerts.length > UNFOLDED &&
      html(
        "details",
        {},
        html("summary", {}, `${alerts.length - UNFOLDED} more`),
        html("ul", {}, ...items.slice(UNFOLDED)),
        alerts.length > MOST_LISTED &&
          html("a", { href: "api/v1/alerts" }, "The rest are in the JSON."),
      ),
  ];
}

/** @param {AlertReport} report */
export function verdict({ alerts, unknown }) {
  const count = (/** @type {Health} */ severity) =>
    alerts.filter((alert) => fires(alert) && alert.labels.severity === severity).length;
  const pending = alerts.filter(
    (alert) => !fires(alert) && alert.labels.severity !== "info",
  ).length;
  const badges = [
    count("critical") && badge("critical", `${count("critical")} critical`),
    count("warning") && badge("warning", counted(count("warning"), "warning")),
    pending && badge("unknown", `${pending} pending`),
    unknown && badge("unknown", "unknown"),
  ].filter((one) => typeof one === "object");
  return badges.length ? badges : [badge("ok", "no fault")];
}
