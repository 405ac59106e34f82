// The parameters of a benchmark, and the buttons that choose among their values.
"use strict";

/**
 * Find the cases that a link names or a search has found, or else all of them.
 * @param {CaseRow[]} cases
 * @param {URLSearchParams} found
 */
function casesAskedFor(cases, found) {
  const text = found.get("q") ?? "";
  const bare = (/** @type {string} */ name) => name.toLowerCase().replace(/[\s'"]/g, "");
  const valuesOf = (/** @type {CaseRow} */ item) =>
    item.labels.map(([, value]) => value.toLowerCase());
  const values = new Set(cases.flatMap(valuesOf));
  /** @type {((item: CaseRow) => boolean)[]} */
  const tests = [
    (item) => item.name === found.get("case"),
    (item) => text.includes("(") && bare(item.name).includes(bare(text)),
    // 100 is no search for 1000.
    (item) =>
      wordsOf(text).every((word) =>
        (values.has(word) ? valuesOf(item) : item.name.toLowerCase()).includes(word),
      ),
  ];
  return tests.map((test) => cases.filter(test)).find((some) => some.length) ?? cases;
}

/**
 * Find each parameter's values, and the chosen ones. At first every device is drawn, at the
 * largest size that most devices have.
 * @param {CaseRow[]} cases
 * @param {URLSearchParams} found
 * @returns {Axes}
 */
function parameterChoices(cases, found) {
  const names = distinct(cases.flatMap(({ labels }) => labels.map(([name]) => name)));
  const free = names.includes("device") ? "device" : names[0];
  const rest = (/** @type {CaseRow} */ item) =>
    JSON.stringify(item.labels.filter(([name]) => name !== free));
  const counts = new Map();
  for (const item of cases) counts.set(rest(item), (counts.get(rest(item)) ?? 0) + 1);
  const score = (/** @type {CaseRow} */ item) =>
    counts.get(rest(item)) + 0.5 * Number(rest(item).includes("float32"));
  const wanted = casesAskedFor(cases, found);
  const best = wanted.reduce((most, item) => (score(item) >= score(most) ? item : most));
  const start = new Map(best.labels);
  const freeValues = new Set(wanted.map((item) => new Map(item.labels).get(free)));
  return new Map(
    names.map((name) => {
      const values = distinct(
        cases.flatMap(({ labels }) =>
          labels.filter(([key]) => key === name).map(([, value]) => value),
        ),
      );
      if (values.every((value) => /^\d+$/.test(value)))
        values.sort((a, b) => Number(a) - Number(b));
      const asked = found.getAll(`p.${name}`).filter((value) => values.includes(value));
      const usual =
        name === free
          ? values.filter((value) => freeValues.has(value)).slice(0, 9)
          : [start.get(name) ?? values[0]];
      return [name, { values, chosen: asked.length ? asked : usual }];
    }),
  );
}

/**
 * Devices and runners are switched on and off. A click on another parameter replaces the choice,
 * and adds to it with Shift or Ctrl.
 * @param {string} label
 * @param {string} key
 * @param {string[]} values
 * @param {string[]} chosen
 * @param {Map<string, string>} [labels]
 */
function toggles(label, key, values, chosen, labels) {
  const several = label === "device" || key === "runner";
  return buttons(
    label,
    values.map((value) => [
      value,
      label === "device"
        ? deviceName(value)
        : /^[1-9]\d{0,2}(000)+$/.test(value)
          ? quantity(Number(value), "")
          : (labels?.get(value) ?? value),
    ]),
    chosen,
    (value, event) => {
      const toggled = chosen.includes(value)
        ? chosen.filter((other) => other !== value)
        : [...chosen, value];
      const adding = several || event.shiftKey || event.ctrlKey || event.metaKey;
      go({ [key]: !adding ? value : toggled.length ? toggled : values });
    },
    "chips",
  );
}
