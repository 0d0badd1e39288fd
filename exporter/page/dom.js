// Makes elements. Text only ever becomes a text node, so a name cannot turn into markup.

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @type {Maker<HTMLElement>} */
export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @type {Maker<SVGElement>} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Child[]} children */
export const quiet = (...children) => html("span", { class: "quiet" }, ...children);

/** @param {string} title @param {Child[]} remarks */
export const heading = (title, ...remarks) =>
  html("div", { class: "heading" }, html("h2", {}, title), ...remarks);

/**
 * The first cell of a row is its heading.
 * @param {Child[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  return html(
    "div",
    { class: "scroll" },
    html(
      "table",
      {},
      headings.length > 0 &&
        html(
          "thead",
          {},
          html("tr", {}, ...headings.map((text) => html("th", { scope: "col" }, text))),
        ),
      html(
        "tbody",
        {},
        ...rows.map(([first, ...rest]) =>
          html(
            "tr",
            {},
            html("th", { scope: "row" }, first),
            ...rest.map((cell) => html("td", {}, cell)),
          ),
        ),
      ),
    ),
  );
}

/** @param {Node} present @param {Node} wanted */
function patch(present, wanted) {
  if (!(
    present instanceof Element &&
    wanted instanceof Element &&
    present.tagName === wanted.tagName
  )) {
    present.parentNode?.replaceChild(wanted, present);
    return;
  }
  for (const name of present.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) present.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) present.setAttribute(name, value);
  update(present, [...wanted.childNodes]);
}

/** @param {Element} parent @param {Node[]} wanted */
function update(parent, wanted) {
  const present = [...parent.childNodes];
  wanted.forEach((node, at) => {
    if (at >= present.length) parent.append(node);
    else if (!present[at].isEqualNode(node)) patch(present[at], node);
  });
  present.slice(wanted.length).forEach((node) => node.remove());
}

/**
 * If the link has gone or is folded away, the focus goes to its area, and not to another link.
 * @param {HTMLElement} area
 * @param {string} href
 */
export function focusLink(area, href) {
  const link = area.querySelector(`a[href="${CSS.escape(href)}"]`);
  if (link instanceof HTMLElement || link instanceof SVGElement) link.focus();
  const fallback = area instanceof HTMLFormElement ? area.querySelector("input") : area;
  if (!link || document.activeElement !== link) fallback?.focus();
}

/**
 * Changes only what differs, so that a refresh keeps a selection and what is unfolded. Links change
 * places as faults come and go, and the focus goes with them.
 * @param {HTMLElement} area @param {Child[]} children
 */
export function show(area, ...children) {
  const focusedLink = () => area.querySelector("a:focus")?.getAttribute("href");
  const href = focusedLink();
  update(area, [...html("div", {}, ...children).childNodes]);
  if (href && focusedLink() !== href) focusLink(area, href);
}
