// Draws the fabric.
import { html, quiet, svg } from "./dom.js";
import { isFaulty, isSwitch, worstFirst, worstOf } from "./fabric.js";
import { LABELLED_PITCH, LEAST_PITCH, MARGIN, hostCount, isHost, layOut } from "./layout.js";
import { SIGNS, cableName, counted, modeOf, shortName, toCable, toNode } from "./words.js";

/** Past this many bundles, the healthy ones are only a backdrop. */
const MOST_DRAWN = 400;
const BACKDROP_LAYERS = 24;
const MOST_TAGGED = 12;
const BOX_HEIGHT = 38;
const LETTER_WIDTH = 7.2;

/**
 * Cut in the middle, as names differ at either end.
 * @param {string} text
 * @param {number} width
 */
function fitted(text, width) {
  const letters = [...text];
  const half = Math.floor((width / LETTER_WIDTH - 1) / 2);
  return letters.length <= 2 * half + 1
    ? text
    : `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}

/** @param {Health} health @param {number} x @param {number} y */
const mark = (health, x, y) =>
  svg(
    "g",
    { class: `mark ${health}` },
    svg("circle", { cx: x, cy: y, r: 8 }),
    svg("text", { x, y }, SIGNS[health]),
  );

/** @param {string} href @param {string} classes @param {string} title @param {Child[]} shapes */
const target = (href, classes, title, ...shapes) =>
  svg(
    "a",
    { href, class: classes, tabindex: -1, "aria-label": title },
    svg("title", {}, title),
    ...shapes,
  );

/** @param {string} path */
const wire = (path) => [
  svg("path", { class: "reach", d: path }),
  svg("path", { class: "wire", d: path }),
];

/**
 * Within a tier it bows, to pass the places between.
 * @param {Bundle} bundle
 */
function routeOf({ places }) {
  const [low, high] = places[0].tier <= places[1].tier ? places : [places[1], places[0]];
  if (low.tier !== high.tier) {
    return {
      path: `M${low.x} ${low.y}L${high.x} ${high.y}`,
      x: (3 * low.x + 2 * high.x) / 5,
      y: (3 * low.y + 2 * high.y) / 5,
    };
  }
  const bow = isSwitch(low.node) ? 36 : 0;
  const x = (low.x + high.x) / 2;
  return {
    path: `M${low.x} ${low.y}Q${x + (low === high ? 40 : 0)} ${low.y - 2 * bow} ${high.x} ${high.y}`,
    x,
    y: low.y - bow,
  };
}

/**
 * It leads to its worst cable.
 * @param {Bundle} bundle
 * @param {Choice} choice
 */
function drawBundle(bundle, choice) {
  const [worst] = [...bundle.cables].sort(worstFirst);
  const { path, x, y } = routeOf(bundle);
  const more =
    bundle.cables.length > 1 ? `, and ${counted(bundle.cables.length - 1, "more cable")}` : "";
  const chosen = bundle.cables.some((cable) => cable === choice.cable) ? " chosen" : "";
  return target(
    toCable(worst),
    worst.health + chosen,
    `${cableName(worst)}: ${modeOf(worst)}${more}`,
    ...wire(path),
    isFaulty(worst) && !worst.nodes.some((node) => node.lost) && mark(worst.health, x, y),
    !isSwitch(worst.nodes[0]) && svg("text", { class: "note", x, y: y - 18 }, modeOf(worst)),
  );
}

/** @param {Bundle} bundle @param {Choice} choice */
const isChosen = ({ cables, places }, choice) =>
  places.some(({ node }) => node === choice.node) || cables.some((cable) => cable === choice.cable);

/**
 * In layers, since the lines of one path do not darken each other.
 * @param {Bundle[]} bundles
 */
function drawBackdrop(bundles) {
  const paths = bundles.map((bundle) => routeOf(bundle).path);
  return svg(
    "g",
    { class: "ok" },
    ...Array.from({ length: BACKDROP_LAYERS }, (_, layer) =>
      svg("path", {
        class: "wire",
        opacity: Math.min(0.3, 300 / bundles.length).toFixed(3),
        d: paths.filter((_path, at) => at % BACKDROP_LAYERS === layer).join(""),
      }),
    ),
  );
}

/**
 * The more there are, the paler the healthy ones.
 * @param {Bundle[]} bundles
 * @param {Choice} choice
 */
function drawBundles(bundles, choice) {
  const striking = new Set(
    bundles
      .filter((bundle) => bundle.cables.some(isFaulty) || isChosen(bundle, choice))
      .slice(0, MOST_DRAWN),
  );
  const rest = bundles.filter((bundle) => !striking.has(bundle));
  const drawAll = (/** @type {Bundle[]} */ some) =>
    some.map((bundle) => drawBundle(bundle, choice));
  return {
    plain:
      rest.length > MOST_DRAWN
        ? drawBackdrop(rest)
        : svg(
            "g",
            { opacity: Math.max(0.3, Math.min(1, 30 / bundles.length)).toFixed(2) },
            ...drawAll(rest),
          ),
    striking: svg(
      "g",
      {},
      ...drawAll(
        [...striking].sort(
          (one, other) => Number(one.cables.some(isFaulty)) - Number(other.cables.some(isFaulty)),
        ),
      ),
    ),
  };
}

/**
 * A stub for each host's cable, below the switch.
 * @param {Place} place
 * @param {number} width
 * @param {Choice} choice
 */
function drawHosts({ hosts: all, x, y }, width, choice) {
  const hosts = all.filter((cable) => isFaulty(cable) || cable.nodes.every(isHost));
  const step = Math.min(18, (width - 10) / hosts.length);
  const stubs = hosts.map((cable, at) => ({
    cable,
    health: cable.health,
    x: x + (at - (hosts.length - 1) / 2) * step,
  }));
  return stubs
    .sort(worstFirst)
    .reverse()
    .map(({ cable, x: left }) => {
      const bottom = y + BOX_HEIGHT / 2 + (isFaulty(cable) ? 24 : 13);
      return target(
        toCable(cable),
        cable.health + (cable === choice.cable ? " chosen" : ""),
        `${cableName(cable)}: ${modeOf(cable)}`,
        ...wire(`M${left} ${y}V${bottom}`),
        isFaulty(cable)
          ? mark(cable.health, left, bottom)
          : step > 7 && svg("circle", { class: "dot", cx: left, cy: bottom, r: 3 }),
      );
    });
}

/** @param {Place} place */
function noteOn(place) {
  const faults = place.hosts.filter(isFaulty).length;
  const hosts = hostCount(place) ? counted(hostCount(place), "host") : "";
  if (place.node.lost) return "lost";
  if (place.node.health !== "ok") return place.node.responsive === false ? "silent" : hosts;
  return faults ? `${hosts}, ${faults} faulty` : hosts;
}

/** @param {Place} place @param {Health} health @param {boolean} chosen @param {Child[]} shapes */
function toPlace(place, health, chosen, ...shapes) {
  const title = [place.node.name, noteOn(place)].filter(Boolean).join(": ");
  return target(toNode(place.node), health + (chosen ? " chosen" : ""), title, ...shapes);
}

/** @param {Place} place @param {Tier} tier @param {Choice} choice */
function drawBox(place, { pitch }, choice) {
  const { node, x, y } = place;
  const note = noteOn(place);
  const width = Math.min(pitch - 10, 150);
  return [
    ...drawHosts(place, width, choice),
    toPlace(
      place,
      node.health,
      node === choice.node,
      svg("rect", {
        class: "box",
        x: x - width / 2,
        y: y - BOX_HEIGHT / 2,
        width,
        height: BOX_HEIGHT,
        rx: 6,
      }),
      svg("text", { x, y: note ? y - 7 : y }, fitted(shortName(node), width - 6)),
      note && svg("text", { class: "note", x, y: y + 9 }, fitted(note, width + 10)),
      isFaulty(node) && mark(node.health, x + width / 2, y - BOX_HEIGHT / 2),
    ),
  ];
}

/**
 * It stands for its hosts too, as there is no room for them.
 * @param {Place} place
 * @param {Tier} tier
 * @param {Choice} choice
 */
function drawSquare(place, { rows }, choice) {
  const { node, x, y } = place;
  const health = worstOf([node, ...place.hosts.filter(isFaulty)]);
  const size = LEAST_PITCH - (rows > 1 ? 4 : 2);
  return [
    toPlace(
      place,
      health,
      holdsChoice(place, choice),
      svg("rect", {
        class: "square",
        x: x - size / 2,
        y: y - size / 2,
        width: size,
        height: size,
        rx: 2,
      }),
      isFaulty({ health }) && mark(health, x, y),
    ),
  ];
}

/** @param {Place} place @param {Choice} choice */
const holdsChoice = ({ node, hosts }, choice) =>
  node === choice.node ||
  hosts.some((cable) => cable === choice.cable || cable.nodes.some((one) => one === choice.node));

/** @param {Place} place */
const hasFault = (place) => isFaulty(place.node) || place.node.cables.some(isFaulty);

/** @param {Tier} tier */
const isCrowded = (tier) => tier.pitch < LABELLED_PITCH;

/** @param {Tier} tier @param {Choice} choice */
function drawTier(tier, choice) {
  const { places, top, rows } = tier;
  // What has a fault comes last, and so lies on top.
  const inOrder = [...places].sort((one, other) => Number(hasFault(one)) - Number(hasFault(other)));
  const isLowest = places[0].tier === 0;
  return svg(
    "g",
    {},
    ...inOrder.flatMap((place) => (isCrowded(tier) ? drawSquare : drawBox)(place, tier, choice)),
    isCrowded(tier) &&
      svg(
        "text",
        { class: "tier", x: MARGIN, y: isLowest ? top + rows * LEAST_PITCH + 22 : top - 18 },
        counted(places.length, isLowest ? "leaf" : "switch", isLowest ? "leaves" : "switches"),
      ),
  );
}

/**
 * Names the few squares that matter.
 * @param {Tier[]} tiers
 * @param {number} width
 * @param {Choice} choice
 */
function drawTags(tiers, width, choice) {
  const places = tiers.filter(isCrowded).flatMap((tier) => tier.places);
  const faulty = places.filter(hasFault);
  const tagged = places.filter(
    (place) =>
      holdsChoice(place, choice) || (faulty.length <= MOST_TAGGED && faulty.includes(place)),
  );
  return svg(
    "g",
    {},
    ...tagged.map(({ node, tier, x, y }) => {
      const name = fitted(shortName(node), 170);
      const half = (name.length * LETTER_WIDTH) / 2;
      return svg(
        "text",
        { class: "tag", x: Math.max(half, Math.min(x, width - half)), y: y + (tier ? -16 : 17) },
        name,
      );
    }),
  );
}

function legend() {
  /** @type {[Health, string][]} */
  const kinds = [
    ["ok", "healthy"],
    ["warning", "warning"],
    ["critical", "critical"],
    ["unknown", "cannot be seen"],
  ];
  return html(
    "p",
    { class: "legend" },
    ...kinds.map(([health, text]) =>
      html(
        "span",
        {},
        svg(
          "svg",
          { class: health, viewBox: "0 0 40 18", "aria-hidden": "true" },
          svg("path", { class: "wire", d: "M0 9H40" }),
          isFaulty({ health }) && mark(health, 20, 9),
        ),
        text,
      ),
    ),
    quiet("Choose a switch or a cable; arrow keys move."),
  );
}

/** @param {Fabric} fabric @param {number} width @param {Choice} choice */
export function drawMap(fabric, width, choice) {
  const { tiers, bundles, height } = layOut(fabric, width);
  const { plain, striking } = drawBundles(bundles, choice);
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Map of the fabric" },
    plain,
    striking,
    ...tiers.map((tier) => drawTier(tier, choice)),
    drawTags(tiers, width, choice),
  );
  // One stop for the Tab key, not thousands.
  (picture.querySelector("a.chosen") ?? picture.querySelector("a:has(rect)"))?.setAttribute(
    "tabindex",
    "0",
  );
  return [picture, legend()];
}

/**
 * Moves the focus to the nearest switch or cable in an arrow key's direction.
 * @param {KeyboardEvent} event
 */
export function steer(event) {
  /** @type {Record<string, number[]>} */
  const directions = {
    ArrowLeft: [-1, 0],
    ArrowRight: [1, 0],
    ArrowUp: [0, -1],
    ArrowDown: [0, 1],
  };
  const direction = directions[event.key];
  const from = event.target;
  if (!direction || !(from instanceof SVGAElement)) return;

  const centreOf = (/** @type {Element} */ link) => {
    const box = /** @type {SVGGraphicsElement} */ (link.children[1]).getBBox();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  const [x, y] = centreOf(from);
  const candidates = [...(from.ownerSVGElement?.querySelectorAll("a") ?? [])]
    .map((link) => {
      const [right, down] = centreOf(link).map((value, axis) => value - [x, y][axis]);
      const ahead = right * direction[0] + down * direction[1];
      return {
        link,
        ahead,
        cost: ahead + 3 * Math.abs(right * direction[1] + down * direction[0]),
      };
    })
    .filter(({ ahead }) => ahead > 0.5);
  candidates.sort((one, other) => one.cost - other.cost)[0]?.link.focus();
  event.preventDefault();
}
