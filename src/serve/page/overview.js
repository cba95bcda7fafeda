// Where hits lie along their query, coloured by identity. The table says the same for keyboards and screen readers.

import { element, number } from "./dom.js";

const MOST_BARS = 30;
const GRADES = [0, 30, 50, 70, 90];

export function ruler(length) {
  const most = innerWidth < 700 ? 5 : 10;
  const power = 10 ** Math.floor(Math.log10(Math.max(length / most, 1)));
  const step = power * [1, 2, 5, 10].find((factor) => length / (power * factor) <= most);
  const tick = (_, index) => {
    const label = element("span", {}, number((index + 1) * step));
    label.style.left = `${(100 * (index + 1) * step) / length}%`;
    return label;
  };
  return element("div", { className: "ruler" }, ...Array.from({ length: Math.floor(length / step) }, tick));
}

/** The hits are of one query. `reveal` gets the one that is clicked. */
export function overview(hits, reveal) {
  const length = hits[0].qlen;
  const bar = (hit) => {
    const node = element("div", {
      className: `bar grade-${GRADES.findLastIndex((least) => hit.pident >= least)}`,
      title: `${hit.stitle}\n${hit.qstart} to ${hit.qend}, ${hit.pident.toFixed(1)}% identical`,
      onclick: () => reveal(hit),
    });
    node.style.marginLeft = `${(100 * (Math.min(hit.qstart, hit.qend) - 1)) / length}%`;
    node.style.width = `${(100 * (Math.abs(hit.qend - hit.qstart) + 1)) / length}%`;
    return node;
  };
  const key = (least, grade) => element("b", { className: `grade-${grade}` }, grade ? `≥ ${least}%` : `< ${GRADES[1]}%`);
  const what = element("small", { className: "wide" }, `${hits.length > MOST_BARS ? `The first ${MOST_BARS} rows` : "The hits"} along the query`);
  const caption = element("div", { className: "row" }, what, element("small", { className: "legend" }, "Identity ", ...GRADES.map(key)));
  return element("div", { className: "overview", ariaHidden: "true" }, caption, ruler(length), ...hits.slice(0, MOST_BARS).map(bar));
}
