// Draws the fabric.
import { html, quiet, svg } from "./dom.js";
import { isSwitch } from "./fabric.js";
import { isFaulty, worstFirst, worstOf } from "./health.js";
import { glow, keyOf, lightsOn } from "./highlight.js";
import { LABELLED_PITCH, LEAST_PITCH, MARGIN, hostCount, isHost, layOut } from "./layout.js";
import { SIGNS, cableName, counted, linkState, modeOf, shortName, toCable, toNode } from "./words.js";

/** Past this many bundles, the healthy ones are only a backdrop. */
const MOST_DRAWN = 400;
const BACKDROP_LAYERS = 24;
const MOST_TAGGED = 12;
const TAG_HEIGHT = 13;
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

/**
 * The classes that say whether one of these is chosen, has been found by the search, or is lit.
 * @param {(FabricNode | Cable)[]} things
 * @param {Emphasis} emphasis
 */
const emphasisOf = (things, { chosen, found, lights }) =>
  (things.some((thing) => thing === chosen) ? " chosen" : "") +
  (things.some((thing) => found.has(thing)) ? " found" : "") +
  lightsOn(things, lights)
    .map(({ tone, dimsOthers }) => ` tone-${tone}${dimsOthers ? " lit" : ""}`)
    .join("");

/** @param {Cable} cable */
const withItsHosts = (cable) => [cable, ...cable.nodes.filter((node) => !isSwitch(node))];

/** @param {Place} place */
const contentsOf = ({ node, hosts }) => [node, ...hosts.flatMap(withItsHosts)];

/** @param {Cable} cable */
const isOnLostSwitch = (cable) => cable.nodes.some((node) => node.lost);

/** @param {string} path @param {Light[]} lights */
const wire = (path, lights) => [
  svg("path", { class: "reach", d: path }),
  ...glow(path, lights),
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
 * It leads to its worst cable, and among equals to a cable that is lit.
 * @param {Bundle} bundle
 * @param {Emphasis} emphasis
 */
function drawBundle(bundle, emphasis) {
  const lightCount = (/** @type {Cable} */ cable) => lightsOn([cable], emphasis.lights).length;
  const [worst] = [...bundle.cables].sort(
    (one, other) => worstFirst(one, other) || lightCount(other) - lightCount(one),
  );
  const { path, x, y } = routeOf(bundle);
  const more =
    bundle.cables.length > 1 ? `, and ${counted(bundle.cables.length - 1, "more cable")}` : "";
  return target(
    toCable(worst),
    worst.health + emphasisOf(bundle.cables, emphasis),
    `${cableName(worst)}: ${linkState(worst)}${more}`,
    ...wire(path, lightsOn(bundle.cables, emphasis.lights)),
    isFaulty(worst) && !isOnLostSwitch(worst) && mark(worst.health, x, y),
    !isSwitch(worst.nodes[0]) && svg("text", { class: "note", x, y: y - 18 }, modeOf(worst)),
  );
}

/** @param {Bundle} bundle @param {Emphasis} emphasis */
const standsOut = ({ cables, places }, emphasis) =>
  cables.some(isFaulty) ||
  emphasisOf(cables, emphasis) ||
  places.some(({ node }) => node === emphasis.chosen);

/**
 * In layers, since the lines of one path do not darken each other.
 * @param {Bundle[]} bundles
 */
function drawBackdrop(bundles) {
  const paths = bundles.map((bundle) => routeOf(bundle).path);
  return svg(
    "g",
    { class: "ok backdrop" },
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
 * The more there are, the paler the healthy ones. A light that covers a crowd of them would leave no
 * room for the faults, so it shows only on the nodes.
 * @param {Bundle[]} bundles
 * @param {Emphasis} whole
 */
function drawBundles(bundles, whole) {
  const fits = (/** @type {Light} */ light) =>
    light.tone === "fault" ||
    bundles.filter(({ cables }) => lightsOn(cables, [light]).length).length <= MOST_DRAWN / 2;
  const emphasis = { ...whole, lights: whole.lights.filter(fits) };
  const striking = new Set(
    [
      ...bundles.filter(({ cables }) => lightsOn(cables, emphasis.lights).length),
      ...bundles.filter((bundle) => standsOut(bundle, emphasis)),
    ].slice(0, MOST_DRAWN),
  );
  const rest = bundles.filter((bundle) => !striking.has(bundle));
  const drawAll = (/** @type {Bundle[]} */ some) =>
    some.map((bundle) => drawBundle(bundle, emphasis));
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
 * @param {Emphasis} emphasis
 */
function drawHosts({ hosts: all, x, y }, width, emphasis) {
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
        cable.health + emphasisOf(withItsHosts(cable), emphasis),
        `${cableName(cable)}: ${linkState(cable)}`,
        ...wire(`M${left} ${y}V${bottom}`, lightsOn([cable], emphasis.lights)),
        isFaulty(cable)
          ? mark(cable.health, left, bottom)
          : step > 7 && svg("circle", { class: "dot", cx: left, cy: bottom, r: 3 }),
      );
    });
}

/** @param {Place} place @param {number} width */
function noteOn(place, width) {
  const faults = place.hosts.filter(isFaulty).length;
  const hosts = hostCount(place) ? counted(hostCount(place), "host") : "";
  if (place.node.lost) return "lost";
  if (place.node.hiddenBy) return "cut off";
  if (place.node.health !== "ok") return place.node.responsive === false ? "silent" : hosts;
  const whole = faults ? `${hosts}, ${faults} faulty` : hosts;
  return faults && fitted(whole, width) !== whole ? `${faults} faulty` : whole;
}

/** @param {Place} place @param {Health} health @param {string} emphasis @param {Child[]} shapes */
function toPlace(place, health, emphasis, ...shapes) {
  const title = [place.node.name, noteOn(place, Infinity)].filter(Boolean).join(": ");
  return target(toNode(place.node), health + emphasis, title, ...shapes);
}

/** @param {Place} place @param {Tier} tier @param {Emphasis} emphasis */
function drawBox(place, { pitch }, emphasis) {
  const { node, x, y } = place;
  const width = Math.min(pitch - 10, 150);
  const note = noteOn(place, width + 10);
  return [
    ...drawHosts(place, width, emphasis),
    toPlace(
      place,
      node.health,
      emphasisOf([node], emphasis),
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
 * @param {Emphasis} emphasis
 */
function drawSquare(place, { rows }, emphasis) {
  const { node, x, y } = place;
  const health = worstOf([node, ...place.hosts.filter(isFaulty)]);
  const size = LEAST_PITCH - (rows > 1 ? 4 : 2);
  return [
    toPlace(
      place,
      health,
      emphasisOf(contentsOf(place), emphasis),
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

/** @param {Place} place */
const hasFault = (place) => isFaulty(place.node) || place.node.cables.some(isFaulty);

/** @param {Tier} tier */
const isCrowded = (tier) => tier.pitch < LABELLED_PITCH;

/** @param {Tier} tier @param {Emphasis} emphasis */
function drawTier(tier, emphasis) {
  const { places, top, rows } = tier;
  // What has a fault comes last, and so lies on top.
  const inOrder = [...places].sort((one, other) => Number(hasFault(one)) - Number(hasFault(other)));
  const isLowest = places[0].tier === 0;
  return svg(
    "g",
    {},
    ...inOrder.flatMap((place) => (isCrowded(tier) ? drawSquare : drawBox)(place, tier, emphasis)),
    isCrowded(tier) &&
      svg(
        "text",
        { class: "tier", x: MARGIN, y: isLowest ? top + rows * LEAST_PITCH + 22 : top - 33 },
        counted(places.length, isLowest ? "leaf" : "switch", isLowest ? "leaves" : "switches"),
      ),
  );
}

/**
 * Names the few squares that matter. A name that would cover a more important one is left out.
 * @param {Tier[]} tiers
 * @param {number} width
 * @param {Emphasis} emphasis
 */
function drawTags(tiers, width, emphasis) {
  const places = tiers.filter(isCrowded).flatMap((tier) => tier.places);
  const groups = [
    places.filter((place) => contentsOf(place).some((thing) => thing === emphasis.chosen)),
    places.filter((place) => emphasisOf(contentsOf(place), emphasis)),
    places.filter((place) => contentsOf(place).some(isFaulty)),
    places.filter(({ node }) => node.cables.some((cable) => isFaulty(cable) && !isOnLostSwitch(cable))),
  ];
  /** @type {{name: string, half: number, x: number, y: number}[]} */
  const tags = [];
  for (const { node, tier, x, y } of new Set(groups.filter((group) => group.length <= MOST_TAGGED).flat())) {
    const name = fitted(shortName(node), 170);
    const half = (name.length * LETTER_WIDTH) / 2;
    const tag = { name, half, x: Math.max(half, Math.min(x, width - half)), y: y + (tier ? -16 : 17) };
    const isClear = tags.every(
      (other) => Math.abs(other.x - tag.x) > other.half + half || Math.abs(other.y - tag.y) > TAG_HEIGHT,
    );
    if (isClear) tags.push(tag);
  }
  return svg("g", {}, ...tags.map(({ name, x, y }) => svg("text", { class: "tag", x, y }, name)));
}

/** @param {Light[]} lights */
function legend(lights) {
  /** @type {[Health, string][]} */
  const kinds = [
    ["ok", "healthy"],
    ["info", "noted or silenced"],
    ["warning", "warning"],
    ["critical", "critical"],
    ["unknown", "unseen or idle"],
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
    ...lights.map(keyOf),
    quiet("Choose a switch or a cable; arrow keys move."),
  );
}

/** @param {Fabric} fabric @param {number} width @param {Emphasis} emphasis */
export function drawMap(fabric, width, emphasis) {
  const { tiers, bundles, height } = layOut(fabric, width);
  const { plain, striking } = drawBundles(bundles, emphasis);
  const picture = svg(
    "svg",
    {
      class: emphasis.lights.some((light) => light.dimsOthers) ? "dimmed" : "",
      viewBox: `0 0 ${width} ${height}`,
      role: "group",
      "aria-label": "Map of the fabric",
    },
    plain,
    striking,
    ...tiers.map((tier) => drawTier(tier, emphasis)),
    drawTags(tiers, width, emphasis),
  );
  // One stop for the Tab key, not thousands.
  (picture.querySelector("a.chosen") ?? picture.querySelector("a:has(rect)"))?.setAttribute(
    "tabindex",
    "0",
  );
  return [picture, legend(emphasis.lights)];
}
