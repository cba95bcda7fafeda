// One alignment, laid out as BLAST does.

import { element, number } from "./dom.js";

/** Marking each difference of a longer one takes too long. */
const LONGEST_MARKED = 50_000;

const lettersInLine = () => (innerWidth < 700 ? 30 : innerWidth < 1000 ? 60 : 100);

export function alignment(hit, program) {
  if (!hit.length) return element("p", {}, "These two have no stretch in common.");
  const isDna = program === "BLASTN";
  const share = (name, count) => `${name} ${number(count)}/${number(hit.length)} (${((100 * count) / hit.length).toFixed(1)}%)`;
  const facts = [`Score ${number(hit.score)}`, share("Identical", hit.nident), !isDna && share("Similar", hit.positive), share("Gaps", hit.gaps)];
  return element("div", {}, hit.stitle !== hit.saccver && element("p", {}, hit.stitle), element("small", {}, facts.filter(Boolean).join(" · ")), lines(hit, isDna));
}

/** The two names have five letters. */
export function lines({ qseq, sseq, midline, qstart, qend, sstart, send }, isDna, names = ["Query", "Sbjct"]) {
  const [width, step] = [String(Math.max(qstart, qend, sstart, send)).length, lettersInLine()];
  const residues = (letters) => letters.replaceAll("-", "").length;
  const marked = (letters, marks) => {
    if (!isDna || qseq.length > LONGEST_MARKED) return [letters];
    const run = ({ 0: found, index }) => [found, letters.slice(index, index + found.length)];
    return [...marks.matchAll(/\|+| +/g)].map(run).map(([found, part]) => (found[0] === "|" ? part : element("mark", {}, part)));
  };
  // A letter stands for three positions where DNA was translated, and they run backwards on the minus strand.
  const side = (name, letters, start, end) => {
    const direction = end < start ? -1 : 1;
    const stride = (direction * (Math.abs(end - start) + 1)) / Math.max(residues(letters), 1);
    return (from) => {
      const [before, part] = [start, letters.slice(from, from + step)];
      start += stride * residues(part);
      const first = residues(part) ? before : start - direction;
      return [`${name} ${String(first).padStart(width)} `, ...marked(part, midline.slice(from, from + step)), ` ${start - direction}\n`];
    };
  };
  const [query, subject, text] = [side(names[0], qseq, qstart, qend), side(names[1], sseq, sstart, send), element("pre")];
  for (let from = 0; from < qseq.length; from += step) {
    text.append(from ? "\n" : "", ...query(from), `${" ".repeat(width + 7)}${midline.slice(from, from + step)}\n`, ...subject(from));
  }
  text.normalize();
  return text;
}
