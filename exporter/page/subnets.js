// The summary of each subnet.
import { heading, html, quiet } from "./dom.js";
import { badge, counted, toNode } from "./words.js";

const SM_STATES = ["inactive", "discovering", "standby", "master"];

/** @param {Row} subnet @param {Row[]} managers */
function subnetLine(subnet, managers) {
  if (!subnet.collected)
    return html(
      "p",
      {},
      badge("unknown", `Subnet ${subnet.alias ?? subnet.subnet} cannot be reached from this host.`),
    );
  const words = [
    subnet.switches && counted(subnet.switches, "switch", "switches"),
    counted(subnet.adapters, "adapter"),
    `${counted(subnet.links_up, "link")} up`,
    subnet.links_down && `${subnet.links_down} down`,
    subnet.links_unknown && `${subnet.links_unknown} unknown`,
  ]
    .filter(Boolean)
    .join(" · ");
  const own = managers.filter((manager) => manager.subnet === subnet.subnet);
  return html(
    "p",
    { class: "quiet" },
    subnet.alias && html("strong", {}, `${subnet.alias}: `),
    words,
    ...own.flatMap(({ state, guid, node }) => [
      ` · ${SM_STATES[state] ?? "silent"} SM on `,
      html("a", { href: toNode({ guid }) }, node ?? guid),
    ]),
  );
}

/** @param {Status} status */
export function subnetSummary(status) {
  if (status.collectors_off.includes("fabric")) {
    return [
      heading(
        "Fabric",
        quiet(
          "The fabric collector is off. ",
          html("code", {}, "--collector.fabric"),
          " shows every switch and cable here.",
        ),
      ),
    ];
  }
  const lines = status.subnets.map((subnet) => subnetLine(subnet, status.fabric_sms));
  return [
    heading(
      "Fabric",
      status.sweeps.length ? html("div", {}, ...lines) : quiet("The first sweep has not ended yet."),
    ),
  ];
}
