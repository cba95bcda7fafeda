// The result of a profile search. The server sends a row for each domain, and the table has one for each target.

import { lines } from "./alignment.js";
import { result } from "./api.js";
import { card, element, number } from "./dom.js";
import { domainPicture } from "./domains.js";
import { COLUMNS, evalueText } from "./hits.js";
import { jsonLines } from "./locate.js";
import { ruler } from "./overview.js";
import { queryChooser, summaryOf, withoutHits } from "./queries.js";
import { Table, column } from "./table.js";

/** Models whose domains are drawn along a query. */
const MOST_DRAWN = 30;

export const format = () => "jsonl";

export const downloads = ({ command }) => [
  ["HMMER's report (text)", "txt", "text"],
  ...(command === "hmmscan" ? [] : [["Multiple alignment (A3M)", "a3m", "a3m"], ["Multiple alignment (Stockholm)", "sto", "stockholm"]]),
  ["JSON Lines", "jsonl", "jsonl"],
];

/** `isScan` if the targets are models, and the query is the protein. */
function targetOf(domains, place, isScan) {
  const [first] = domains;
  const [protein, model] = isScan ? ["query", "target"] : ["target", "query"];
  const box = (domain) => ({ name: first[`${model}_id`], start: domain.envelope_start, end: domain.envelope_end, colour: isScan ? place : 0, isWeak: !domain.included });
  return {
    qtitle: first.query_id,
    saccver: first.target_id,
    stitle: `${first.target_id} ${first.target_description}`.trim(),
    evalue: first.evalue,
    bitscore: Number(first.bit_score.toFixed(1)),
    protein: first[`${protein}_id`],
    length: first[`${protein}_len`],
    modelLength: first[`${model}_len`],
    domains,
    boxes: domains.map(box),
  };
}

/** Only HMMER's report names the queries without hits, and the job's summary counts all. */
async function readQueries(text, { job, signal }) {
  const found = Map.groupBy(jsonLines(text), (domain) => domain.query_index);
  const count = Number(job.messages.join().match(/ of ([\d,]+) quer/)?.[1].replaceAll(",", ""));
  const report = count === found.size ? "" : await (await result(job.id, "text", signal)).text();
  const names = report ? [...report.matchAll(/^Query: +(\S+)/gm)].map(([, name]) => name) : [...found.values()].map(([first]) => first.query_id);
  const hitsOf = (index) => [...Map.groupBy(found.get(index) ?? [], (domain) => domain.target_index).values()];
  return names.map((title, index) => ({ title, hits: hitsOf(index).map((domains, place) => targetOf(domains, place, job.command === "hmmscan")) }));
}

function alignments({ stitle, domains, modelLength }) {
  const one = (domain) => {
    const facts = [
      `Domain ${domain.domain} of ${domain.domains}${domain.included ? "" : ", not significant"}`,
      `${domain.domain_bit_score.toFixed(1)} bits`,
      `E-value ${evalueText(domain.independent_evalue)}`,
      `${number(domain.model_start)}–${number(domain.model_end)} of the model's ${number(modelLength)}`,
    ];
    const model = { qseq: domain.model_letters.replaceAll(".", "-"), qstart: domain.model_start, qend: domain.model_end };
    const protein = { sseq: domain.sequence_letters, sstart: domain.sequence_start, send: domain.sequence_end };
    return [element("small", {}, facts.join(" · ")), lines({ ...model, ...protein, midline: domain.match_letters }, false, ["Model", "Seq  "])];
  };
  return element("div", {}, element("p", {}, stitle), ...domains.flatMap(one));
}

/** A target's weak domains are left out, unless it has no others. */
function domainsAsFasta(targets) {
  const record = (protein, { sequence_start: start, sequence_end: end, sequence_letters: letters }, { name }) =>
    `>${protein}/${start}-${end} ${name}\n${letters.replaceAll("-", "").toUpperCase()}\n`;
  const ofTarget = ({ protein, domains, boxes }) => {
    const significant = domains.filter(({ included }) => included);
    return (significant.length ? significant : domains).map((domain) => record(protein, domain, boxes[0]));
  };
  return targets.flatMap(ofTarget).join("");
}

function queryPicture(targets) {
  const [{ length }, boxes] = [targets[0], targets.slice(0, MOST_DRAWN).flatMap(({ boxes }) => boxes).filter(({ isWeak }) => !isWeak)];
  const caption = `The significant domains ${targets.length > MOST_DRAWN ? `of the first ${MOST_DRAWN} rows ` : ""}along the query`;
  return [element("small", {}, caption), ruler(length), domainPicture(length, boxes, { isLabelled: true })];
}

export async function show(text, context) {
  const [queries, isScan] = [await readQueries(text, context), context.job.command === "hmmscan"];
  const all = queries.flatMap(({ hits }) => hits);
  const count = { name: "Domains", value: ({ domains }) => domains.length, descends: true };
  // A spreadsheet would take 3-21 for a date.
  const envelopes = { name: "Envelopes", value: ({ boxes }) => boxes.map(({ start, end }) => `${start}..${end}`).join(" ") };
  const table = new Table([
    { ...COLUMNS.subject, name: isScan ? "Model" : "Subject", cells: [COLUMNS.query.cells[0], ...COLUMNS.subject.cells] },
    COLUMNS.evalue,
    COLUMNS.bits,
    column("Length", "length"),
    count,
    { name: "Along the protein", value: ({ boxes }) => boxes[0].start, show: ({ length, boxes }) => domainPicture(length, boxes), cells: [envelopes] },
  ], all, alignments);
  const picture = element("div", { hidden: !isScan });
  if (isScan) table.onList = (targets) => picture.replaceChildren(...(targets.length ? queryPicture(targets) : []));
  const key = element("small", {}, "A pale domain is not significant.");
  return {
    summary: summaryOf(queries),
    notices: [withoutHits(queries)],
    body: all.length && card(queryChooser(queries, table), picture, table.filters, table.node, key),
    table,
    exports: [["The domains' sequences (FASTA)", "fa", domainsAsFasta]],
  };
}
