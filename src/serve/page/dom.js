// Making elements. Headers are users' text, so nothing on this page parses HTML.

export const byId = (id) => document.getElementById(id);

/** Children that are false, empty or absent are left out. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function drawing(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const button = (text, onclick, properties) => element("button", { type: "button", onclick, ...properties }, text);
export const labelled = (text, field, className = "") => element("label", { className }, element("span", {}, text), field);
export const card = (...children) => element("div", { className: "card" }, ...children);
export const notice = (...children) => element("p", { className: "notice" }, ...children);
export const hint = (...children) => element("p", { className: "notice plain" }, ...children);

const NUMBERS = new Intl.NumberFormat("en");
export const number = (value) => NUMBERS.format(value);
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
