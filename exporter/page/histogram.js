// Draws the FEC histogram: codewords, by how many symbols FEC had to correct in each.
import { html, svg } from "./dom.js";
import { counted, orUnknown } from "./words.js";

const [WIDTH, HEIGHT] = [228, 138];
const [LEFT, RIGHT, TOP, BOTTOM] = [32, 224, 22, 108];
const DECADES_IN_STEP = 4;
/** The scale starts a decade below 1, so that a single codeword has a bar. */
const DECADES_BELOW_ONE = 1;

/** @param {number} decades @param {(count: number) => number} levelOf */
const grid = (decades, levelOf) =>
  Array.from({ length: decades / DECADES_IN_STEP + 1 }, (_, step) => {
    const power = step * DECADES_IN_STEP;
    const y = levelOf(10 ** power);
    return svg(
      "g",
      {},
      svg("line", { class: "rail", x1: LEFT, x2: RIGHT, y1: y, y2: y }),
      svg("text", { x: LEFT - 3, y: y + 3, "text-anchor": "end" }, power ? `1e${power}` : "1"),
    );
  });

/** @param {Histogram} histogram @param {number} decades The height of the scale. */
function chart({ bins, worst_bin: worst, correctable_errors: correctable }, decades) {
  const pitch = (RIGHT - LEFT) / bins.length;
  const middleOf = (/** @type {number} */ bin) => LEFT + (bin + 0.5) * pitch;
  const levelOf = (/** @type {number} */ count) =>
    count
      ? BOTTOM -
        ((Math.log10(count) + DECADES_BELOW_ONE) / (decades + DECADES_BELOW_ONE)) * (BOTTOM - TOP)
      : BOTTOM;
  const last = bins.filter(({ errors }) => errors <= correctable).length - 1;
  const limit = LEFT + (last + 1) * pitch;
  const inWords = bins.map(
    ({ errors, codewords }) => `${counted(errors, "error")}: ${counted(codewords, "codeword")}`,
  );
  const bars = bins.map(({ codewords }, bin) =>
    svg(
      "rect",
      {
        class: bin === worst ? "bar worst" : "bar",
        x: LEFT + bin * pitch + 1,
        width: pitch - 2,
        y: levelOf(codewords),
        height: BOTTOM - levelOf(codewords),
      },
      svg("title", {}, inWords[bin]),
    ),
  );
  const ticks = bins.map(
    ({ errors }, bin) =>
      bin % Math.ceil(bins.length / 7) === 0 &&
      svg("text", { x: middleOf(bin), y: BOTTOM + 12 }, String(errors)),
  );
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": inWords.join("; ") },
    ...grid(decades, levelOf),
    ...bars,
    ...ticks,
    svg("line", { class: "limit", x1: LEFT, x2: RIGHT, y1: BOTTOM, y2: BOTTOM }),
    correctable > 0 &&
      svg(
        "g",
        {},
        svg("line", { class: "limit last", x1: limit, x2: limit, y1: 2, y2: BOTTOM }),
        svg("text", { x: limit - 4, y: 10, "text-anchor": "end" }, "FEC's limit"),
      ),
    worst !== undefined &&
      svg(
        "text",
        { class: "worst", x: middleOf(worst), y: levelOf(bins[worst].codewords) - 3 },
        "▼",
      ),
    svg("text", { x: 0, y: 8, "text-anchor": "start" }, "codewords"),
    svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 4 }, "symbol errors in a codeword"),
  );
}

/** @param {Histogram} histogram */
const caption = ({ bins, worst_bin: worst, correctable_errors: correctable }) =>
  (worst === undefined
    ? "The worst bin is not known yet."
    : `▼ The worst codewords lately had ${counted(bins[worst].errors, "error")}.`) +
  (correctable ? ` FEC corrects up to ${correctable}.` : "");

/**
 * The histograms are drawn to one scale, so that the two ends of a cable can be compared.
 * @param {{title: string, histogram?: Histogram}[]} named
 */
export function histograms(named) {
  const bins = named.flatMap(({ histogram }) => histogram?.bins ?? []);
  const most = Math.max(10, ...bins.map((bin) => bin.codewords));
  const decades = Math.ceil(Math.log10(most) / DECADES_IN_STEP) * DECADES_IN_STEP;
  return html(
    "div",
    { class: "histograms" },
    ...named.map(({ title, histogram }) =>
      html(
        "figure",
        {},
        html("figcaption", {}, title),
        orUnknown(histogram && chart(histogram, decades)),
        histogram && html("small", { class: "quiet" }, caption(histogram)),
      ),
    ),
  );
}
