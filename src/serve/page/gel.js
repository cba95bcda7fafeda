// The products' lengths as bands on a gel, with a lane for each pair.

import { counted, drawing, element, number, shortened } from "./dom.js";

const [LANE, MARGIN, TOP, RUN] = [72, 62, 34, 190];
const LADDER = Array.from({ length: 8 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();

/** Gives the picture and its caption. */
export function gel(products) {
  const pairs = [...Map.groupBy(products, ({ pairName }) => pairName)].sort(([a], [b]) => a.localeCompare(b));
  const lanes = pairs.slice(0, innerWidth < 700 ? 4 : 12).map(([name, own]) => [name, Map.groupBy(own, ({ length }) => length)]);
  const lengths = lanes.flatMap(([, bands]) => [...bands.keys()]).sort((a, b) => a - b);
  const shortest = LADDER.findLast((mark) => mark <= Math.min(lengths[0], 100));
  const longest = LADDER.find((mark) => mark >= Math.max(lengths.at(-1), 2000));
  const y = (length) => TOP + (RUN * Math.log(longest / length)) / Math.log(longest / shortest);
  const [width, height] = [MARGIN + LANE * lanes.length + 8, TOP + RUN + 14];

  const mark = (length) => [
    drawing("text", { x: MARGIN - 10, y: y(length) + 4, "text-anchor": "end" }, number(length)),
    drawing("line", { x1: MARGIN - 6, x2: width - 8, y1: y(length), y2: y(length) }),
  ];
  const lane = ([name, bands], place) => {
    const x = MARGIN + LANE * place;
    const band = ([length, own]) => {
      const isWeak = own.every((product) => product.forwardMismatches + product.reverseMismatches > 0);
      const title = drawing("title", {}, `${number(length)} bp: ${counted(own.length, "product")}`);
      return drawing("rect", { x: x + 10, y: y(length) - 2, width: LANE - 20, height: 4, rx: 2, class: isWeak ? "weak" : "" }, title);
    };
    const label = drawing("text", { x: x + LANE / 2, y: 18, "text-anchor": "middle" }, shortened(name, 9), drawing("title", {}, name));
    return [label, ...[...bands].map(band)];
  };
  const marks = LADDER.filter((length) => length >= shortest && length <= longest);
  const attributes = { class: "gel", width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The products on a gel" };
  const some = lanes.length < pairs.length ? ` These are the first ${lanes.length} of ${number(pairs.length)} pairs.` : "";
  return [
    drawing("svg", attributes, ...marks.flatMap(mark), ...lanes.flatMap(lane)),
    element("figcaption", {}, element("small", {}, `Lengths in base pairs. A faint band needs a mismatch.${some}`)),
  ];
}
