// A protein as a line, with its domains as boxes.

import { element, number } from "./dom.js";

const COLOURS = 8;

/** Each domain has a `name`, a `start`, an `end`, the number of its `colour`, and whether it `isWeak`. The first lie highest. */
export function domainPicture(length, domains, { isLabelled = false } = {}) {
  // Those that overlap get tracks of their own.
  const tracks = [];
  for (const domain of domains) {
    const free = tracks.find((track) => track.every(({ start, end }) => end < domain.start || start > domain.end));
    if (free) free.push(domain);
    else tracks.push([domain]);
  }
  const about = ({ name, start, end }) => `${name} from ${number(start)} to ${number(end)}`;
  const box = (domain) => {
    const className = `domain colour-${domain.colour % COLOURS}${domain.isWeak ? " weak" : ""}`;
    const node = element("span", { className, title: about(domain) }, isLabelled && domain.name);
    node.style.left = `${(100 * (domain.start - 1)) / length}%`;
    node.style.width = `${(100 * (domain.end - domain.start + 1)) / length}%`;
    return node;
  };
  const properties = { className: isLabelled ? "domains labelled" : "domains", role: "img", ariaLabel: domains.map(about).join(", ") };
  return element("div", properties, ...tracks.map((track) => element("div", {}, ...track.map(box))));
}
