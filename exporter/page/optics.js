// The modules, the light and the bit errors at each end of a cable, side by side.
import { html, quiet, table } from "./dom.js";
import { gauges } from "./gauge.js";
import { histograms } from "./histogram.js";
import { chassisAt, endAt } from "./inventory.js";
import { ago, lengthOf, orUnknown, typeOf } from "./words.js";

/** The least light that a module can report. No light at all is drawn there. */
const LEAST_WATTS = 1e-7;

/** @param {number} watts */
const inDbm = (watts) => 10 * Math.log10(Math.max(watts, LEAST_WATTS) * 1000);

/** @type {Record<Quantity, {convert: (value: number) => number, decimals: number}>} */
const SCALES = {
  temperature_celsius: { convert: Number, decimals: 1 },
  voltage_volts: { convert: Number, decimals: 2 },
  receive_power_watts: { convert: inDbm, decimals: 1 },
  transmit_power_watts: { convert: inDbm, decimals: 1 },
  bias_amperes: { convert: (amperes) => amperes * 1000, decimals: 1 },
};

/** @param {Quantity} quantity @returns {(end: PhyEnd) => Child} */
const drawn =
  (quantity) =>
  ({ module }) => {
    const { convert, decimals } = SCALES[quantity];
    const limits = module?.limits?.[quantity];
    /** @type {Lane[]} */
    const sources = module?.[quantity] === undefined ? (module?.lanes ?? []) : [module];
    const readings = sources.flatMap(({ lane, [quantity]: value }) =>
      value === undefined
        ? []
        : {
            name: String(lane ?? ""),
            value: convert(value),
            text: convert === inDbm && value === 0 ? "dark" : undefined,
          },
    );
    const scaled = limits && { min: convert(limits.min), max: convert(limits.max) };
    return readings.length > 0 && gauges(readings, scaled, decimals);
  };

/**
 * Passive copper has no light. Any other module has, whether or not the light was read.
 * @param {Quantity} quantity @returns {(end: PhyEnd) => Child}
 */
const light = (quantity) => (end) =>
  end.module && end.module.type !== "passive_copper" && orUnknown(drawn(quantity)(end));

/** @param {PhyEnd} end */
const identityOf = (end) => end.module ?? end.last_module ?? {};

/** @param {PhyEnd} end */
function presenceOf({ plugged, last_module: last, support }) {
  if (plugged) return "plugged in";
  if (plugged === false) return last ? html("strong", {}, "pulled; shown as last seen") : "none";
  if (support === "unsupported") return quiet("unsupported by this device");
  return last ? html("strong", {}, "unknown; shown as last seen") : quiet("unknown");
}

/** @param {number | undefined} ratio */
const ratioOf = (ratio) => (ratio === 0 ? "0" : ratio?.toExponential(1));

/** @param {PhyEnd} end */
function verdictOf({ status }) {
  if (!status) return quiet("unknown");
  return status.code ? `${status.message ?? ""} (code\u00a0${status.code})` : "no issue";
}

/** @param {PhyEnd} end */
const rawRatioOf = ({ errors }) =>
  orUnknown(errors && (ratioOf(errors.raw_bit_error_ratio) ?? quiet("unknown until read again")));

/** @param {PhyEnd} end */
const normalRatioOf = ({ errors }) =>
  errors && (ratioOf(errors.normal_raw_bit_error_ratio) ?? quiet("not learnt yet"));

/** @param {keyof BitErrors} name @returns {(end: PhyEnd) => Child} */
const total = (name) => (end) => end.errors?.[name]?.toLocaleString("en");

/** @type {EndRow[]} */
const MODULE_ROWS = [
  ["Module", presenceOf],
  ["Vendor", (end) => identityOf(end).vendor],
  ["Part", (end) => identityOf(end).part],
  ["Serial", (end) => identityOf(end).serial],
  ["Revision", (end) => identityOf(end).revision],
  ["Type", (end) => typeOf(identityOf(end))],
  ["Length", (end) => lengthOf(identityOf(end))],
  ["Allows", (end) => end.cable_speeds?.join(", ")],
  ["Light received (dBm), by lane", light("receive_power_watts")],
  ["Light sent (dBm), by lane", light("transmit_power_watts")],
  ["Bias (mA), by lane", light("bias_amperes")],
  ["Temperature (°C)", drawn("temperature_celsius")],
  ["Voltage (V)", drawn("voltage_volts")],
  ["Read", (end) => ago(end.module?.age_seconds)],
];

/** @type {EndRow[]} */
const LINK_ROWS = [
  ["Firmware's verdict", verdictOf],
  ["Last down because of", (end) => end.down_reason],
  ["FEC", (end) => end.fec],
  ["Raw bit error ratio", rawRatioOf],
  ["Normal raw ratio", normalRatioOf],
  ["Bits", ({ errors }) => ratioOf(errors?.bits_total)?.replace("+", "")],
  ["Raw errors", total("raw_errors_total")],
  ["Errors after FEC", total("effective_errors_total")],
  ["Symbol errors", total("symbol_errors_total")],
  ["Codewords sent again", total("retransmissions_total")],
  ["Read", (end) => ago(end.errors?.age_seconds)],
];

/**
 * A row that no end can fill is left out.
 * @param {string} title @param {EndRow[]} rows @param {string[]} names @param {PhyEnd[]} ends
 */
function comparison(title, rows, names, ends) {
  const filled = rows
    .map(([name, tell]) => ({ name, cells: ends.map(tell) }))
    .filter(({ cells }) => cells.some(Boolean))
    .map(({ name, cells }) => [name, ...cells.map(orUnknown)]);
  return html("div", { class: "readings" }, html("h3", {}, title), table(["", ...names], filled));
}

/** @param {Inventory} inventory @param {Site[]} sites @param {string[]} names One for each site. */
export function opticsSections(inventory, sites, names) {
  const ends = sites.map((site) => ({
    ...endAt(inventory, site),
    support: chassisAt(inventory, site)?.phy,
  }));
  return [
    comparison("Cable and modules", MODULE_ROWS, names, ends),
    comparison("Link and bit errors", LINK_ROWS, names, ends),
    html("h3", {}, "FEC histogram"),
    histograms(ends.map(({ histogram }, side) => ({ title: names[side], histogram }))),
  ];
}
