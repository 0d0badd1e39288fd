// What the dashboards share about the series of the phy collector.

// The texts of empty panels.
export const NOT_READ = "Nothing is read here. Is collector.phy on?";
export const NO_LIGHT = "No module reports light, or collector.phy is off";
export const NO_HEAT = "No module reports a temperature, or collector.phy is off";
export const NO_FAULT = "None, or collector.phy is off";

/** Darkness counts as the least that a module can report, -40 dBm. @param {string} watts */
export const atLeastDark = (watts) => `clamp_min(${watts}, 1e-7)`;

/** @param {string} watts */
export const dBm = (watts) => `(10 * log10(1000 * ${atLeastDark(watts)}))`;
