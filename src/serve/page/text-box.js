// The boxes for sequences and patterns, which also take files.

import { post } from "./api.js";
import { refuseIfTooLarge } from "./databases.js";
import { button, counted, element } from "./dom.js";
import { reportingErrors, shownForm } from "./wording.js";

/** A browser takes seconds to lay out more, so of a longer text only the start is shown. */
const LONGEST_SHOWN = 200_000;
const BASE64_SHARE = 3 / 4;
/** For each box, what stands below it, and its whole text if that is long. */
const boxes = new Map();

export const textOf = (box) => boxes.get(box).whole ?? box.value;

export function setText(box, text, source = "") {
  const [state, isLong] = [boxes.get(box), text.length > LONGEST_SHOWN];
  state.whole = isLong ? text : undefined;
  Object.assign(box, { value: isLong ? text.slice(0, 2000) : text, readOnly: isLong });
  const long = isLong && `${counted(text.length, "character")}, of which only the first are shown`;
  state.note.textContent = [source, long].filter(Boolean).join(": ");
}

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read`));
    reader.readAsDataURL(file);
  });
}

/** The server unpacks it, so every archive and encoding works as on the command line. */
async function read(file) {
  refuseIfTooLarge(file.name, file.size, BASE64_SHARE);
  const text = file.size ? await (await post("v1/text", { name: file.name, base64: await base64Of(file) })).text() : "";
  if (!text.trim()) throw new Error(`${file.name} is empty`);
  return text;
}

async function open(box, files) {
  const texts = [];
  for (const file of files) texts.push(await read(file));
  if (files.length) setText(box, texts.join("\n"), files.map(({ name }) => name).join(", "));
}

function equip(box) {
  const [note, picker] = [element("span", { role: "status" }), element("input", { type: "file", multiple: true, hidden: true })];
  boxes.set(box, { note });
  picker.onchange = reportingErrors(() => {
    const files = [...picker.files];
    // Or the same file would be no change the next time.
    picker.value = "";
    return open(box, files);
  });
  box.oninput = () => note.replaceChildren();
  const clear = () => {
    setText(box, "");
    box.focus();
  };
  const tools = [note, picker, button("Open a file", () => picker.click()), button("Clear", clear)];
  box.labels[0].after(element("div", { className: "box-tools" }, ...tools));
}

export function equipBoxes() {
  document.querySelectorAll("textarea").forEach(equip);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.ondragover = (event) => !hasFiles(event);
  document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    const box = boxes.has(event.target) ? event.target : shownForm()?.querySelector("textarea:enabled");
    if (box) reportingErrors(() => open(box, [...event.dataTransfer.files]))();
  };
}
