// The search box. The agent does the matching, so that it takes the same targets as the settings.
import { html, quiet, show } from "./dom.js";
import { jobItem } from "./jobs.js";
import { toCable, toNode } from "./words.js";

const MOST_LISTED = 8;
const ARROWS_ONLY = { type: "button", tabindex: -1 };

/** @param {Found} found */
const item = ({ guid, node, port }) =>
  html(
    "li",
    {},
    html(
      "a",
      { href: port ? toCable({ cable: `${guid}:${port}` }) : toNode({ guid }) },
      `${node || guid}${port ? ` port ${port}` : ""}`,
      html("code", { class: "quiet" }, guid),
    ),
  );

/** @param {string} text */
const remark = (text) => html("li", {}, quiet(text));

/**
 * A job's ID is also a part of some names, so the job with that very ID comes first.
 * @param {Findings} findings @param {string} text
 */
function results({ total, found, jobs }, text) {
  const listed = jobs?.jobs ?? [];
  const isNamed = (/** @type {Job} */ { id, task }) => [String(id), task].includes(text.trim());
  return [
    ...listed.filter(isNamed).map(jobItem),
    ...found.slice(0, MOST_LISTED).map(item),
    total > MOST_LISTED && remark(`and ${total - MOST_LISTED} more`),
    ...listed.filter((job) => !isNamed(job)).map(jobItem),
    jobs?.more && remark("and more jobs"),
    jobs === null && remark("The jobs cannot be searched now."),
    jobs !== null && !total && !listed.length && remark("Nothing matches."),
    total > 0 && html("li", {}, html("button", ARROWS_ONLY, "Show events in the timeline")),
  ];
}

/** @param {HTMLElement} form @param {boolean} findsJobs */
export function describeSearch(form, findsJobs) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("input"));
  const kinds = `hostlist, ${findsJobs ? "job, " : ""}GUID or LID`;
  input.placeholder = `Name, ${kinds}  ( / )`;
  input.setAttribute("aria-label", `Search by name, ${kinds}`);
}

/**
 * @param {HTMLElement} form
 * @param {(text: string) => Promise<Findings>} find
 * @param {(found: Found[]) => void} mark
 * @param {(text: string) => void} showEvents
 */
export function attachSearch(form, find, mark, showEvents) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("input"));
  const list = /** @type {HTMLElement} */ (form.querySelector("ul"));

  async function search() {
    const text = input.value;
    const findings = text.trim() ? await find(text).catch(() => null) : undefined;
    if (text !== input.value) return;
    const failure = findings === null && remark("The agent does not answer.");
    show(list, ...(findings ? results(findings, text) : [failure]));
    mark(findings?.found ?? []);
  }

  let searching = Promise.resolve();
  /** @type {Element | null} */
  let cameFrom = null;
  input.addEventListener("input", () => {
    searching = search();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await (list.hasChildNodes() ? searching : search());
    list.querySelector("a")?.click();
  });
  list.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLButtonElement) showEvents(input.value.trim());
    setTimeout(() => show(list));
  });
  form.addEventListener("keydown", (event) => {
    const stops = [input, ...list.querySelectorAll("a"), ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      stops[stops.findIndex((stop) => stop === event.target) + step]?.focus();
      event.preventDefault();
    } else if (event.key === "Escape" && (input.value || cameFrom)) {
      input.value = "";
      const back = cameFrom?.isConnected ? cameFrom : input;
      cameFrom = null;
      /** @type {HTMLElement} */ (back).focus();
      searching = search();
      event.preventDefault();
    }
  });
  form.addEventListener("focusout", ({ relatedTarget: next }) => {
    if (next instanceof Node && !form.contains(next)) show(list);
  });
  input.addEventListener("focus", () => input.select());
  document.addEventListener("keydown", (event) => {
    // A switch's name can hold a slash, but no name begins with one.
    const isInName = event.target === input && Number(input.selectionStart) > 0;
    const isElsewhere = event.target instanceof HTMLInputElement && event.target !== input;
    if (event.key !== "/" || isInName || isElsewhere || form.hidden) return;
    if (!form.contains(document.activeElement)) cameFrom = document.querySelector(":focus");
    input.focus();
    event.preventDefault();
  });
}
