// What Back brings back: how far a page was scrolled, and what was unfolded on it.
"use strict";

/** @type {Map<number, Visit>} */
const visits = new Map();
/** @type {Visit} */
let visit = { subject: "", scroll: 0, open: new Set() };
/** @type {Promise<unknown>[]} Content that is still being unfolded. */
const unfolding = [];

/**
 * Go over to the visit of the browser's current entry. A control that changes the address leaves
 * the `subject`, and so the place on the page, as it is.
 * @param {string} subject
 */
function arrive(subject) {
  visit.scroll = scrollY;
  const { id = Math.random(), ...saved } = history.state ?? {};
  const { scroll = 0, open = [] } = saved.open ? saved : subject === visit.subject ? visit : {};
  visit = visits.get(id) ?? { subject, scroll, open: new Set(open) };
  visits.set(id, visit);
  history.replaceState({ id }, "");
}

history.scrollRestoration = "manual";
addEventListener("beforeunload", () =>
  history.replaceState({ ...history.state, scroll: scrollY, open: [...visit.open] }, ""),
);
