// What the timeline shows stands in the address's query, and the form follows the address.
import { html } from "./dom.js";
import { KINDS } from "./events.js";

const HOUR_MS = 3600_000;
const USUAL_RANGE = "24h";
const CUSTOM = "custom";
const NAMES = ["range", "from", "until", "kind", "target"];

/** @type {Map<string, {title: string, hours?: number}>} */
const RANGES = new Map([
  ["1h", { title: "Last hour", hours: 1 }],
  ["6h", { title: "Last 6 hours", hours: 6 }],
  ["24h", { title: "Last 24 hours", hours: 24 }],
  ["3d", { title: "Last 3 days", hours: 3 * 24 }],
  ["7d", { title: "Last 7 days", hours: 7 * 24 }],
  ["30d", { title: "Last 30 days", hours: 30 * 24 }],
  ["all", { title: "Whole journal" }],
  [CUSTOM, { title: "From and until" }],
]);

/** @returns {Filter} */
export function currentFilter() {
  const query = new URLSearchParams(location.search);
  const [from, until] = ["from", "until"].map(
    (name) => Date.parse(query.get(name) ?? "") || undefined,
  );
  const range = from || until ? CUSTOM : (query.get("range") ?? "");
  return {
    range: RANGES.has(range) ? range : USUAL_RANGE,
    from,
    until,
    kind: query.get("kind") ?? "",
    target: query.get("target")?.trim() ?? "",
  };
}

export const hasFilter = () => NAMES.some((name) => new URLSearchParams(location.search).has(name));

/** Gives nothing if the range has no start. @param {Filter} filter @param {number} now */
export function startOf({ range, from }, now) {
  const hours = RANGES.get(range)?.hours;
  return hours ? now - hours * HOUR_MS : from;
}

/**
 * Times are in UTC, so that the address means the same to a colleague in another time zone.
 * @param {Partial<Filter>} changes
 */
export function addressWith(changes) {
  const { range, from, until, kind, target } = { ...currentFilter(), ...changes };
  const inUtc = (/** @type {number | undefined} */ time) =>
    time ? new Date(time).toISOString().replace(".000", "") : "";
  const pairs = Object.entries({
    range: from || until || range === USUAL_RANGE ? "" : range,
    from: inUtc(from),
    until: inUtc(until),
    kind,
    target,
  });
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value)));
  return location.pathname + (query && `?${query}`) + location.hash;
}

/** The value of a datetime-local field. @param {number | undefined} time */
const asLocal = (time) =>
  time
    ? new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16)
    : "";

/** @param {HTMLFormElement} form @param {string} name */
const field = (form, name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/** @param {string} value @param {string} title */
const option = (value, title) => html("option", { value }, title);

/** @param {HTMLFormElement} form */
export function fillForm(form) {
  const { range, from, until, kind, target } = currentFilter();
  const kinds = field(form, "kind");
  if (!kinds.querySelector(`[value="${CSS.escape(kind)}"]`)) kinds.append(option(kind, kind));
  const values = { range, from: asLocal(from), until: asLocal(until), kind, target };
  for (const [name, value] of Object.entries(values)) {
    // Setting a time that is being typed would move the caret.
    if (field(form, name).value !== value) field(form, name).value = value;
  }
  form.classList.toggle(CUSTOM, range === CUSTOM);
}

/**
 * @param {HTMLFormElement} form
 * @param {(changes: Partial<Filter>) => void} change
 * @param {() => number} now
 */
export function attachForm(form, change, now) {
  field(form, "range").append(...[...RANGES].map(([value, { title }]) => option(value, title)));
  field(form, "kind").append(
    option("", "All kinds"),
    ...Object.entries(KINDS).map(([label, kinds]) =>
      html(
        "optgroup",
        { label },
        option(Object.keys(kinds).join(), `${label}: all`),
        ...Object.entries(kinds).map(([kind, title]) => option(kind, title)),
      ),
    ),
  );
  /** @type {Record<string, (value: string) => Partial<Filter>>} */
  const readers = {
    range: (range) => {
      const start = range === CUSTOM ? startOf(currentFilter(), now()) : undefined;
      return { range, from: start && start - (start % 60_000), until: undefined };
    },
    from: (value) => ({ from: Date.parse(value) || undefined }),
    until: (value) => ({ until: Date.parse(value) || undefined }),
    kind: (kind) => ({ kind }),
    target: (target) => ({ target: target.trim() }),
  };
  form.addEventListener("change", ({ target }) => {
    const { name, value, validity } = /** @type {HTMLInputElement} */ (target);
    // A year that is half typed is out of the field's bounds.
    if (validity.valid) change(readers[name](value));
  });
  // The cross in a search field empties the field without a change event.
  field(form, "target").addEventListener("input", () => {
    if (!field(form, "target").value) change({ target: "" });
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  fillForm(form);
}
