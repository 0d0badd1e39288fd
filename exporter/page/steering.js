// The arrow keys on the map.

/** @param {Element} link */
function placed(link) {
  const box = /** @type {SVGGraphicsElement} */ (link.children[1]).getBBox();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  // A host's stub is longer when it is faulty, so its row goes by where it starts.
  return { link, x, y, row: Math.round(box.width ? y : box.y) };
}

/**
 * Left and right go through all links, row by row, so that none is out of reach. Up and down go to
 * the nearest link.
 * @param {KeyboardEvent} event
 */
export function steer(event) {
  const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const upright = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const from = event.target;
  if (!(sideways || upright) || !(from instanceof SVGAElement)) return;
  event.preventDefault();

  const all = [...(from.ownerSVGElement?.querySelectorAll("a") ?? [])]
    .map(placed)
    .sort((one, other) => one.row - other.row || one.x - other.x);
  const at = all.findIndex(({ link }) => link === from);
  const cost = (/** @type {{x: number, y: number}} */ { x, y }) =>
    Math.abs(y - all[at].y) + 3 * Math.abs(x - all[at].x);
  const next = sideways
    ? all.at((at + sideways) % all.length)
    : all
        .filter(({ y }) => (y - all[at].y) * (upright ?? 0) > 0.5)
        .sort((one, other) => cost(one) - cost(other))[0];
  if (next?.link instanceof SVGElement) next.link.focus();
}
