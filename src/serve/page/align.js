// The result of aligning given sequences.

import { alignment } from "./alignment.js";
import { result } from "./api.js";
import { button, card, counted, element } from "./dom.js";
import { COLUMNS, formatWith, orientation, readHits } from "./hits.js";
import { Table } from "./table.js";

export const format = () => formatWith();

export const downloads = (request) => [
  ["Alignments (text)", "txt", "pairwise"],
  ["Aligned pairs (FASTA)", "fa", "fasta"],
  ["The plot (SVG)", "svg", "svg"],
  ...(request.b ? [] : [["Matrix of identity (TSV)", "tsv", "identity"], ["Distances (PHYLIP)", "phy", "phylip"]]),
];

/** As an image, a plot can run nothing. */
function plot(name, { job, signal }) {
  const figure = element("figure", {}, "Drawing the plot…");
  const image = (svg) => element("img", { alt: name, src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  const drawn = result(job.id, "svg", signal).then((response) => response.text());
  drawn.then((svg) => figure.replaceChildren(image(svg)), () => figure.replaceChildren("The server could not draw the plot."));
  const enlarge = ({ target }) => (target.textContent = figure.classList.toggle("enlarged") ? "Shrink" : "Enlarge");
  return [figure, button("Enlarge", enlarge, { className: "enlarger" })];
}

export function show(text, context) {
  const { queries, program } = readHits(text);
  const pairs = queries.flatMap(({ hits }) => hits);
  const { query, subject, score, evalue, identity, gaps, inQuery, inSubject } = COLUMNS;
  const statistics = pairs.some((pair) => pair.evalue !== null) ? [evalue] : [];
  const columns = [query, subject, score, ...statistics, identity, gaps, ...orientation(program), inQuery, inSubject];
  const table = new Table(columns, pairs, (pair) => alignment(pair, program));
  table.show();
  const isOne = pairs.length === 1;
  if (isOne) table.open(pairs[0]);
  const body = pairs.length && card(...plot(isOne ? "Dot plot" : "Heat map of identity", context), !isOne && table.filters, table.node);
  return { summary: `${counted(pairs.length, "pair")} aligned`, body, table };
}
