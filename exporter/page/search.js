// Finds nodes by name, GUID or LID.
import { html, quiet, show } from "./dom.js";
import { toNode } from "./words.js";

const MOST_FOUND = 8;

/**
 * 0 is no match, and higher is better.
 * @param {FabricNode} node
 * @param {string} wanted
 */
function score(node, wanted) {
  const ends = node.cables.flatMap((cable) => cable.ends).filter((end) => end.guid === node.guid);
  const name = node.name.toLowerCase();
  // ibstat and sysfs write GUIDs with and without 0x, leading zeros and colons.
  const digits = wanted.replace(/^0x|:/g, "");
  if (ends.some((end) => end.lid === Number(wanted.replace(/^lid\s*/, "")))) return 3;
  if (name === wanted || name.startsWith(`${wanted} `)) return 3;
  if (name.includes(wanted) || node.description?.toLowerCase().includes(wanted)) return 2;
  return digits.length > 3 &&
    [node.guid, ...ends.map((end) => end.port_guid)].some((guid) => guid?.includes(digits))
    ? 1
    : 0;
}

/** @param {Fabric} fabric @param {string} text */
function results(fabric, text) {
  const wanted = text.trim().toLowerCase();
  if (!wanted) return [];
  const found = [...fabric.nodes.values()]
    .map((node) => ({ node, score: score(node, wanted) }))
    .filter((one) => one.score)
    .sort((one, other) => other.score - one.score);
  const remark = found.length
    ? found.length > MOST_FOUND && `and ${found.length - MOST_FOUND} more`
    : "No such node.";
  return [
    ...found
      .slice(0, MOST_FOUND)
      .map(({ node }) =>
        html(
          "li",
          {},
          html("a", { href: toNode(node) }, node.name, html("code", { class: "quiet" }, node.guid)),
        ),
      ),
    remark && html("li", {}, quiet(remark)),
  ];
}

/** @param {HTMLElement} form @param {() => Fabric} currentFabric */
export function attachSearch(form, currentFabric) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("input"));
  const list = /** @type {HTMLElement} */ (form.querySelector("ul"));

  input.addEventListener("input", () => show(list, ...results(currentFabric(), input.value)));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    list.querySelector("a")?.click();
  });
  form.addEventListener("keydown", (event) => {
    const stops = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    stops[stops.findIndex((stop) => stop === event.target) + step]?.focus();
    event.preventDefault();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || form.hidden) return;
    input.select();
    input.focus();
    event.preventDefault();
  });
}
