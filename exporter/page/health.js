// All health comes from the alerts. The agent says which things each alert is about.

/** @type {Health[]} */
const BY_GRAVITY = ["ok", "unknown", "info", "warning", "critical"];

/** @param {{health: Health}} one @param {{health: Health}} other */
export const worstFirst = (one, other) =>
  BY_GRAVITY.indexOf(other.health) - BY_GRAVITY.indexOf(one.health);

/** @param {{health: Health}[]} things @returns {Health} */
export const worstOf = (things) =>
  things.reduce((worst, thing) => (worstFirst(thing, worst) < 0 ? thing : worst), { health: "ok" })
    .health;

/** @param {{health: Health}} thing */
export const isFaulty = ({ health }) => health === "warning" || health === "critical";

/** A silenced fault is still marked, but asks for nobody's attention. @param {Alert} alert */
export const healthOf = (alert) => (alert.silencedBy ? "info" : alert.labels.severity);

/**
 * Without an alert, a thing is "ok" only if it is seen to work.
 * @param {AlertReport} report
 * @param {string} key Such as "port/mlx5_0:1".
 * @param {boolean} works
 * @returns {Judged}
 */
export function judge(report, key, works) {
  const alerts = (report.concerns[key] ?? []).map((position) => report.alerts[position]);
  const severities = alerts.map((alert) => ({ health: healthOf(alert) }));
  return { alerts, health: worstOf([{ health: works ? "ok" : "unknown" }, ...severities]) };
}
