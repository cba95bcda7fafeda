// Hits as bars, as a table and as alignments. Headers are users' text, so nothing here parses HTML.

export const COLUMNS = "qindex qtitle qlen stitle slen evalue bitscore score pident qcovhsp length qstart qend sstart send qseq sseq";

const TABLE = [
  ["stitle", "Subject", String],
  ["evalue", "E-value", (evalue) => (evalue === 0 ? "0" : evalue.toExponential(1))],
  ["bitscore", "Bits", String],
  ["pident", "Identity", (percent) => `${percent.toFixed(1)}%`],
  ["qcovhsp", "Query cover", (percent) => `${percent}%`],
  ["length", "Aligned", String],
  ["slen", "Subject length", String],
];
const GRADES = [0, 30, 50, 70, 90];
const LINE = 100;

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function showHits(hits) {
  const queries = [...Map.groupBy(hits, (hit) => hit.qindex).values()];
  byId("hits").hidden = !hits.length;
  byId("queries").replaceChildren(...queries.map((own) => new Option(`${own[0].qtitle.slice(0, 150)} (${own.length})`)));
  byId("queries").onchange = () => showQuery(queries[byId("queries").selectedIndex]);
  const key = (least, grade) => element("b", { className: `grade-${grade}` }, grade ? `≥ ${least}%` : `< ${GRADES[1]}%`);
  byId("legend").replaceChildren("Identity  ", ...GRADES.map(key));
  if (hits.length) showQuery(queries[0]);
}

function showQuery(hits) {
  const rows = new Map(hits.map((hit) => [hit, row(hit)]));
  const length = hits[0].qlen;
  const percent = (residues) => `${(100 * residues) / length}%`;

  const power = 10 ** Math.floor(Math.log10(Math.max(length / 10, 1)));
  const step = power * [1, 2, 5, 10].find((factor) => length / (power * factor) <= 10);
  const tick = (_, index) => {
    const label = element("span", {}, String((index + 1) * step));
    label.style.left = percent((index + 1) * step);
    return label;
  };
  byId("ruler").replaceChildren(...Array.from({ length: Math.floor(length / step) }, tick));

  const bar = (hit) => {
    const button = element("button", {
      className: `grade-${GRADES.findLastIndex((least) => hit.pident >= least)}`,
      title: `${hit.stitle}\n${hit.qstart} to ${hit.qend}, ${hit.pident.toFixed(1)}% identical`,
      tabIndex: -1,
      onclick() {
        if (rows.get(hit).ariaExpanded !== "true") rows.get(hit).click();
        rows.get(hit).scrollIntoView({ block: "center" });
      },
    });
    button.style.marginLeft = percent(Math.min(hit.qstart, hit.qend) - 1);
    button.style.width = percent(Math.abs(hit.qend - hit.qstart) + 1);
    return button;
  };
  byId("bars").replaceChildren(...hits.map(bar));

  const heading = ([key, name]) => {
    const cell = element("th", {}, element("button", {}, name));
    cell.onclick = () => {
      const ascends = cell.ariaSort ? cell.ariaSort === "descending" : ["stitle", "evalue"].includes(key);
      for (const other of byId("columns").children) other.ariaSort = null;
      cell.ariaSort = ascends ? "ascending" : "descending";
      const order = (a, b) => (key === "stitle" ? a.stitle.localeCompare(b.stitle) : a[key] - b[key]);
      for (const one of rows.values()) one.ariaExpanded = "false";
      byId("rows").replaceChildren(...hits.toSorted((a, b) => (ascends ? order(a, b) : order(b, a))).map((hit) => rows.get(hit)));
    };
    return cell;
  };
  byId("columns").replaceChildren(...TABLE.map(heading));
  byId("rows").replaceChildren(...rows.values());
}

function row(hit) {
  const cells = TABLE.map(([key, , show]) => element("td", {}, hit[key] === null ? "NA" : show(hit[key])));
  const node = element("tr", { className: "hit", tabIndex: 0, ariaExpanded: "false" }, ...cells);
  node.onkeydown = (event) => void (event.key === "Enter" && node.click());
  node.onclick = () => {
    const opens = node.ariaExpanded === "false";
    node.ariaExpanded = String(opens);
    if (!opens) return node.nextSibling.remove();
    const cell = element("td", { colSpan: TABLE.length }, hit.stitle, element("pre", {}, alignment(hit)));
    node.after(element("tr", { className: "alignment" }, cell));
  };
  return node;
}

function alignment({ qseq, sseq, qstart, qend, sstart, send }) {
  const width = String(Math.max(qstart, qend, sstart, send)).length;
  const residues = (letters) => letters.replaceAll("-", "").length;
  // A letter stands for three positions where DNA was translated, and they run backwards on the minus strand.
  const side = (name, letters, start, end) => {
    const direction = end < start ? -1 : 1;
    const stride = (direction * (Math.abs(end - start) + 1)) / residues(letters);
    return (from) => {
      const [first, part] = [start, letters.slice(from, from + LINE)];
      start += stride * residues(part);
      return `${name}  ${String(first).padStart(width)}  ${part}  ${start - direction}`;
    };
  };
  const [query, subject] = [side("Query", qseq, qstart, qend), side("Sbjct", sseq, sstart, send)];
  const blocks = [];
  for (let from = 0; from < qseq.length; from += LINE) {
    const middle = [...qseq.slice(from, from + LINE)].map((letter, at) => (letter === sseq[from + at] ? "|" : " "));
    blocks.push([query(from), " ".repeat(width + 9) + middle.join(""), subject(from)].join("\n"));
  }
  return blocks.join("\n\n");
}
