// Checks dashboards against Grafana's published types and units: node tools/validate.js FILE...

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";
import { fileURLToPath } from "node:url";

import { Ajv } from "ajv";
import { createGenerator } from "ts-json-schema-generator";

/** @param {string} path */
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

const schema = createGenerator({
  path: beside("schema.d.ts"), tsconfig: beside("../tsconfig.json"),
  expose: "none", topRef: false, jsDoc: "none", skipTypeCheck: true,
}).createSchema("Schemas");
const ajv = new Ajv({ strict: false }).addSchema(schema, "grafana");

// The library is written for a browser, and Node has no navigator before version 21.
if (!("navigator" in globalThis)) {
  Object.assign(globalThis, { navigator: { language: "en-US", languages: ["en-US"] } });
}
const require = createRequire(import.meta.url);

/** One file of the library, as Node 18 cannot load it whole.
 * @param {string} file @returns {typeof import("@grafana/data")} */
const part = (file) => require(beside(`../node_modules/@grafana/data/dist/cjs/${file}.cjs`));

const units = part("valueFormats/valueFormats").getValueFormats()
  .flatMap(({ submenu }) => submenu.map(({ value }) => value));
/** @type {string[]} */
const matchers = Object.values(part("transformations/matchers/ids").FieldMatcherID);
/** @type {string[]} */
const transformers = Object.values(part("transformations/transformers/ids").DataTransformerID);

/** @param {unknown} value @param {...string} path  To a member of Schemas. */
function mismatches(value, ...path) {
  const check = ajv.getSchema(`grafana#/properties/${path.join("/properties/")}`);
  if (!check) return [`the schema has no ${path.join(".")}`];
  return check(value) ? [] : (check.errors ?? []).map((error) =>
    `${path.join(".")}${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`);
}

/** One setting of a field, as an override has it. Defaults are checked in the same form.
 * @param {string} type @param {{id: string, value?: unknown}} setting */
function* settingFaults(type, { id, value }) {
  const [first, ...rest] = id.split(".");
  yield* first === "custom" ? mismatches(value, type, first, ...rest)
    : mismatches(value, "field", id);
  if (id === "unit" && !units.includes(String(value))) yield `Grafana has no unit "${value}"`;
}

/** @param {import("@grafana/schema").Panel} panel */
function* panelFaults({ type, description, options, fieldConfig, transformations = [] }) {
  if (!description) yield "it has no description";
  yield* mismatches(options, type, "options");
  const { custom = {}, ...standard } = fieldConfig?.defaults ?? {};
  const settings = [
    ...Object.entries(standard).map(([id, value]) => ({ id, value })),
    ...Object.entries(custom).map(([id, value]) => ({ id: `custom.${id}`, value })),
  ];
  for (const { matcher, properties } of fieldConfig?.overrides ?? []) {
    if (!matchers.includes(matcher.id)) yield `no matcher is "${matcher.id}"`;
    settings.push(...properties.map(({ id, value }) => ({ id, value })));
  }
  for (const setting of settings) yield* settingFaults(type, setting);
  for (const { id } of transformations) {
    if (!transformers.includes(id)) yield `no transformation is "${id}"`;
  }
}

for (const file of process.argv.slice(2)) {
  /** @type {{panels: import("@grafana/schema").Panel[]}} */
  const dashboard = JSON.parse(readFileSync(file, "utf8"));
  const faults = [
    ...mismatches(dashboard, "dashboard"),
    ...dashboard.panels.filter(({ type }) => type !== "row").flatMap(
      (panel) => [...panelFaults(panel)].map((fault) => `"${panel.title}": ${fault}`)),
  ];
  for (const fault of faults) console.error(`${file}: ${fault}`);
  if (faults.length) process.exitCode = 1;
}
