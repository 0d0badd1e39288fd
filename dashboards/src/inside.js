// The panels that look inside a cable, for one end of a link or for the ports of one host.

import { ScaleDistribution, ScaleDistributionConfigBuilder }
  from "@grafana/grafana-foundation-sdk/common";

import { graph, table } from "./panels.js";
import { dBm, NO_FAULT, NO_HEAT, NO_LIGHT, NOT_READ } from "./phy.js";
import { asLabel, withAnyLabels } from "./promql.js";

/** @param {{of: (name: string) => string, owner: "node" | "device", ending?: string}} spec
 *   `of` selects a series by the part of its name after "port_". `ending` ends each title. */
export function insideCable({ of, owner, ending = "" }) {
  const keys = `${owner}, port`;
  const port = `{{${owner}}} port {{port}}`;
  const line = (/** @type {string} */ name) => `max by (${keys}) (${of(name)})`;
  return [
    table({
      title: `Module${ending}`, height: 4, sort: owner, empty: NOT_READ, value: "Presence",
      about: "The cable or transceiver in the port. Remembered means that the port is empty or " +
        "cannot be read, and shows the module that was last there.",
      expr: withAnyLabels(`${of("module_info")} or on (${keys}) 0 * ${of("last_module_info")}`,
        keys, "meters", asLabel("meters", keys,
          `${of("module_length_meters")} or on (${keys}) ${of("last_module_length_meters")}`)),
      columns: `${keys}, Value, vendor, part, serial, type, meters`,
      words: { Value: { 0: ["Remembered", "orange"], 1: ["Present", "green"] } },
    }),
    table({
      title: `Cause${ending}`, height: 4, sort: owner, empty: NO_FAULT,
      about: "What is known of why the link is down, slow or faulty, or why it went down in the " +
        "last hour.",
      expr: of("phy_cause_info"), columns: `${keys}, cause`,
    }),
    graph({
      title: `Light${ending}`, unit: "dBm", empty: NO_LIGHT, fromZero: false,
      about: "The light on the weakest lane that the port uses, and the module's own lower " +
        "limits. Copper cables have no light. No light at all is drawn as -40 dBm.",
      lines: {
        [`Received: ${port}`]: dBm(line("module_receive_power_watts")),
        [`Sent: ${port}`]: dBm(line("module_transmit_power_watts")),
        [`Limit, received: ${port}`]: dBm(line("module_receive_power_min_watts")),
        [`Limit, sent: ${port}`]: dBm(line("module_transmit_power_min_watts")),
      },
    }),
    graph({
      title: `Module temperature${ending}`, unit: "celsius", empty: NO_HEAT,
      about: "The module's temperature and its own upper limit. Passive copper has no sensor.",
      lines: {
        [port]: line("module_temperature_celsius"),
        [`Limit: ${port}`]: line("module_temperature_max_celsius"),
      },
    }),
    graph({
      title: `Raw bit error ratio${ending}`, unit: "sci", empty: NO_FAULT, fromZero: false,
      about: "Errors before FEC for each bit received, between two readings. Raw errors are " +
        "normal on HDR and faster links, so look for a rise. A ratio of 0 leaves a gap.",
      lines: { [port]: `${line("phy_raw_bit_error_ratio")} > 0` },
    }).scaleDistribution(new ScaleDistributionConfigBuilder().type(ScaleDistribution.Log).log(10)),
    graph({
      title: `Worst FEC bin${ending}`, unit: "none", empty: NOT_READ,
      about: "The highest bin of the FEC histogram that rose between two readings. A higher bin " +
        "means more errors in one codeword, and so less margin.",
      lines: { [port]: line("phy_fec_worst_bin") },
    }).decimals(0),
  ];
}
