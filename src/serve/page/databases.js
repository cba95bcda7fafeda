// What the server offers, and the fields that depend on it.

import { get, isPassing, pause } from "./api.js";
import { counted } from "./dom.js";

/** The answer of `v1/databases`. */
export const server = { databases: [], has_taxonomy: false, max_body: Infinity };

/** Goes on in the background until the server has loaded them all. */
export async function listDatabases() {
  const isReady = await fetch("readyz").then((response) => response.ok, () => false);
  try {
    Object.assign(server, await get("v1/databases"));
  } catch (error) {
    if (isReady || !isPassing(error)) throw error;
  }
  for (const select of document.querySelectorAll("[name=db]")) offerDatabases(select, isReady);
  if (!isReady) pause().then(listDatabases);
}

function offerDatabases(select, isReady) {
  const { type: needed } = select.form.dataset;
  const typeName = (type) => (type === "dna" ? "DNA" : type);
  const option = ({ name, type, records }) => new Option(`${name} (${counted(records, `${typeName(type)} sequence`)})`, name);
  const options = server.databases.filter(({ type }) => !needed || type === needed).map(option);
  const none = new Option(isReady ? `This server has no ${typeName(needed)} database` : "The databases are being loaded", "");
  const wanted = select.dataset.wanted ?? localStorage.getItem(`db ${select.form.dataset.tool}`);
  select.replaceChildren(...(options.length ? options : [none]));
  select.onchange = () => chooseDatabase(select.form, select.value);
  select.selectedIndex = Math.max(0, options.findIndex(({ value }) => value === wanted));
  showFieldsThatApply(select.form);
}

/** One that the server lacks leaves the choice empty, so that no other is searched by mistake. */
export function chooseDatabase(form, name) {
  form.elements.db.value = form.elements.db.dataset.wanted = name;
  localStorage.setItem(`db ${form.dataset.tool}`, name);
  showFieldsThatApply(form);
}

/** A label's `data-needs` lists types of databases, commands or "taxonomy", of which one must be present. */
export function showFieldsThatApply(form) {
  const { db, command } = form.elements;
  const present = [server.databases.find(({ name }) => name === db?.value)?.type, command?.value, server.has_taxonomy && "taxonomy"];
  for (const label of form.querySelectorAll("[data-needs]")) {
    label.hidden = label.control.disabled = !label.dataset.needs.split(" ").some((need) => present.includes(need));
  }
}

/** The server would break off a larger request, and the browser would not say why. */
export function refuseIfTooLarge(what, bytes, share = 1) {
  const most = server.max_body * share;
  const size = most < 1e6 ? `${Math.floor(most / 1e3)} kB` : `${Math.floor(most / 1e6)} MB`;
  if (bytes > most) throw new Error(`${what} is too large for this server, which takes ${size}`);
}
