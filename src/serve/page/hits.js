// Alignments as the server sends them, in BLAST's format 7, which also names the queries that have none.

import { element, number } from "./dom.js";
import { column } from "./table.js";

const NUMBERS = "qindex sindex qlen slen evalue bitscore score pident nident positive gaps qcovhsp length qstart qend sstart send qframe sframe".split(" ");
const TEXTS = "saccver stitle staxids qseq sseq midline".split(" ");

export const formatWith = (more = []) => ["7", ...NUMBERS, ...TEXTS, ...more].join(" ");

/** Gives each query's `title` and `hits`, and BLAST's name for the kind of search. `more` is as for `formatWith`. */
export function readHits(text, more = []) {
  const [queries, keys] = [[], [...NUMBERS, ...TEXTS, ...more]];
  for (const line of text.split("\n")) {
    if (line.startsWith("# Query: ")) queries.push({ title: line.slice("# Query: ".length), hits: [] });
    if (!line || line.startsWith("#")) continue;
    const hit = { qtitle: queries.at(-1).title };
    line.split("\t").forEach((cell, place) => (hit[keys[place]] = place >= NUMBERS.length ? cell : cell === "NA" ? null : Number(cell)));
    queries.at(-1).hits.push(hit);
  }
  return { queries, program: text.match(/^# (\w+)/)?.[1] };
}

export const idOf = (title) => title.match(/\S*/)[0];
/** The titles of a BLAST database leave the ID out. */
const descriptionOf = (id, title) => (idOf(title) === id ? title.slice(id.length).trim() : title);
export const evalueText = (evalue) => (evalue === 0 || evalue >= 0.01 ? String(Number(evalue.toPrecision(2))) : evalue.toExponential(0));

function record(name, id, title) {
  const description = (hit) => descriptionOf(id(hit), title(hit));
  const show = (hit) => element("span", { className: "record" }, element("b", {}, id(hit)), " ", element("span", {}, description(hit)));
  return { name, value: id, show, isText: true, cells: [{ name, value: id }, { name: `${name} description`, value: description }] };
}

function stretch(name, start, end, length) {
  const cells = [column(`${name} start`, start), column(`${name} end`, end), column(`${name} length`, length)];
  const show = (hit) => element("span", {}, `${number(hit[start])}–${number(hit[end])} `, element("small", {}, `of ${number(hit[length])}`));
  return column(`In ${name.toLowerCase()}`, start, { show, cells });
}

const signed = (frame) => (frame > 0 ? `+${frame}` : `−${-frame}`);
const frame = (name, key) => column(name, key, { show: (hit) => signed(hit[key]), descends: true });

export const COLUMNS = {
  query: record("Query", (hit) => idOf(hit.qtitle), (hit) => hit.qtitle),
  subject: record("Subject", (hit) => hit.saccver, (hit) => hit.stitle),
  evalue: column("E-value", "evalue", { show: ({ evalue }) => (evalue === null ? "NA" : evalueText(evalue)), limit: "most" }),
  bits: column("Bits", "bitscore", { descends: true }),
  score: column("Score", "score", { descends: true }),
  identity: column("Identity", "pident", { show: (hit) => `${hit.pident.toFixed(1)}%`, descends: true, limit: "least", cells: [column("Identity (%)", "pident"), column("Aligned columns", "length")] }),
  cover: column("Cover", "qcovhsp", { show: (hit) => `${hit.qcovhsp}%`, descends: true, limit: "least", cells: [column("Query cover (%)", "qcovhsp")] }),
  gaps: column("Gaps", "gaps"),
  inQuery: stretch("Query", "qstart", "qend", "qlen"),
  inSubject: stretch("Subject", "sstart", "send", "slen"),
};

const STRAND = { name: "Strand", value: (hit) => (hit.sframe < 0 ? "minus" : "plus"), isText: true };

/** The columns of strands or frames that this kind of search has. */
export const orientation = (program) =>
  ({
    BLASTN: [STRAND],
    BLASTX: [frame("Frame", "qframe")],
    TBLASTN: [frame("Frame", "sframe")],
    TBLASTX: [frame("Query frame", "qframe"), frame("Subject frame", "sframe")],
  })[program] ?? [];
