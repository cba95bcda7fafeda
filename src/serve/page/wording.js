// Puts the server's messages, which speak of flags, in the words of the form.

import { byId } from "./dom.js";

/** For messages that need more than their flags replaced. */
const PHRASES = [
  [/^the queries are (\w+) and the database is (\w+);.*/, "your sequences are $1 and the database is $2; tick --translate, or choose another database"],
  [/^--translate needs DNA.*/, "--translate needs DNA, and both your sequences and the database are protein"],
  [/, and align has no --translate/, ", and the two cannot be aligned"],
  [/^--primers (takes two|or --primer-file is required).*/, "give both --primers and “Reverse primer”, or fill in --primer-file"],
  [/`seqsweep locate`/, "“Patterns”"],
  [/changed after the shards ran.*/, "has changed since this job ran; submit it again to get these sequences"],
  [/has no taxa to filter by.*/, "has no taxa to filter by"],
  [/, or run the job without the server/, ""],
  [/; use --match and --mismatch, or --query-type protein/, "; choose another --matrix"],
  // The server calls pasted text by its key.
  [/(?<=^|but |in |from )(query|a|b|pattern-file|primer-file|models|sequences)(?=[,:]|$| looks| has| is empty)/g, "--$1"],
];
const SHORT_FLAGS = { e: "evalue", k: "top", m: "mismatches", E: "E", N: "N" };
/** What stands in backticks is the user's own text. */
const FLAG = /`([^`]*)`|(?<![^ (])(?:--([a-zA-Z][\w-]*)|-([ekmEN])\b)/g;

/** Gives the text, and the first field that it speaks of. */
export function inWordsOf(form, message) {
  let first;
  const reword = (clause, place) => {
    let isForeign = false;
    const text = clause.replace(FLAG, (_, quoted, long, short) => {
      if (quoted !== undefined) return `“${quoted}”`;
      const name = long ?? SHORT_FLAGS[short];
      const field = form?.querySelector(`[name="${name}"]`);
      isForeign ||= !field;
      first ??= field;
      return field ? `“${field.labels[0].querySelector("span").textContent}”` : `the option “${name.replaceAll("-", " ")}”`;
    });
    // Advice that the form cannot follow is left out.
    return isForeign && place > 0 ? [] : [text];
  };
  const reworded = PHRASES.reduce((text, [phrase, instead]) => text.replace(phrase, instead), message);
  const text = reworded.split("; ").flatMap(reword).join("; ");
  const startsWithName = /^\S*[^a-z\s]/.test(text);
  return { text: `${startsWithName ? text[0] : text[0].toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`, field: first };
}

export const shownForm = () => document.querySelector("form[data-tool]:not([hidden])");

export function clearError() {
  byId("error").hidden = true;
  for (const field of document.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
}

/** Makes a handler of events that shows what went wrong. */
export const reportingErrors = (work) => async (event) => {
  clearError();
  try {
    await work(event);
  } catch (error) {
    if (error.name === "AbortError") return;
    const { text, field } = inWordsOf(shownForm(), error.message || error.name);
    Object.assign(byId("error"), { textContent: text, hidden: false });
    if (field) {
      field.ariaInvalid = "true";
      field.closest("details")?.setAttribute("open", "");
      field.focus();
    }
    byId("error").scrollIntoView({ block: "nearest" });
  }
};
