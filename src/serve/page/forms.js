// From a form to a request, and back.

import { chooseDatabase, showFieldsThatApply } from "./databases.js";
import { setText, textOf } from "./text-box.js";

export const formOf = (command) => document.querySelector(`form[data-tool="${command}"], form:has([name=command] [value="${command}"])`);
const fieldsOf = (form) => [...form.querySelectorAll("[name]")];

function valueOf(field) {
  if (field.type === "checkbox") return field.checked && (field.getAttribute("value") ?? true);
  // A text keeps its blank lines, since messages count them.
  if (field.type === "textarea") return textOf(field).trim() && textOf(field);
  return field.value.trim();
}

/** Fields that share a name make a list. */
export function requestOf(form) {
  const request = {};
  for (const field of fieldsOf(form).filter((field) => !field.disabled)) {
    const value = valueOf(field);
    if (value) request[field.name] = field.name in request ? [request[field.name], value] : value;
  }
  return { command: form.dataset.tool, ...request };
}

/** A request may hold several files, each as a string or as an object. */
export const textIn = (value) => [value ?? []].flat().map((file) => (file.base64 ? atob(file.base64) : (file.text ?? file))).join("\n");

/** Gives the request's keys that the form has no field for. */
export function fill(form, { outfmt, pattern, ...request }) {
  if (pattern) request["pattern-file"] = textIn([pattern, request["pattern-file"] ?? []].flat());
  if (request.command === "align") request.ends ??= ["phylip", "identity"].includes(outfmt) ? "global" : "local";
  form.reset();
  for (const [name, fields] of Map.groupBy(fieldsOf(form), (field) => field.name)) {
    const values = fields.length > 1 ? [request[name]].flat() : [request[name]];
    fields.forEach((field, place) => setValue(field, values[place]));
    delete request[name];
  }
  showFieldsThatApply(form);
  delete request.command;
  return request;
}

function setValue(field, value) {
  if (field.name === "db") chooseDatabase(field.form, value ?? field.dataset.wanted ?? field.value);
  else if (field.type === "textarea") setText(field, textIn(value));
  else if (field.type === "checkbox") field.checked = ![undefined, false, "none"].includes(value);
  else if (value !== undefined) field.value = value;
  else if (field.tagName === "INPUT" && !field.required) field.value = "";
  if (field.tagName === "SELECT" && field.name !== "db" && field.selectedIndex < 0) field.selectedIndex = 0;
  if (value) field.closest("details")?.setAttribute("open", "");
}
