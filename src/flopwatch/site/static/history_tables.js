// The tables under the history chart: its steps, and the changes in its runners' environments.
"use strict";

/** @param {Timeline} timeline @param {Line[]} lines @param {string} unit */
function stepsSection(timeline, lines, unit) {
  const rows = lines
    .flatMap((line) =>
      line.parts.flatMap(({ stored }) =>
        stored.steps.map(([before, after, old, now, drift]) => ({
          line,
          old,
          now,
          drift,
          before: timeline.runs[before],
          after: timeline.runs[after],
        })),
      ),
    )
    .sort((a, b) => b.after.commit - a.after.commit);
  const commit = (/** @type {Run} */ run) => timeline.commits[run.commit];
  /** @type {(row: (typeof rows)[number]) => Child} */
  const range = ({ before, after, drift }) => {
    const depths = timeline.branches
      .map(([, , depth]) => [depth[before.commit], depth[after.commit]])
      .find((ends) => !ends.includes(null));
    const count = depths ? Number(depths[1]) - Number(depths[0]) : null;
    return [
      drift && [badge("drift", "info"), " "],
      commitRange(commit(before), commit(after), count, after.commit - before.commit),
    ];
  };
  /** @type {(row: (typeof rows)[number]) => Child} */
  const shadingLink = ({ line, before, after, old, now }) => {
    const changes = { before: before.key, after: after.key, zoom: null, at: null };
    const href = address("benchmarks", changes, query());
    return h("a", { class: toneOf(now > old, line.better), href }, change(now / old));
  };
  return (
    rows.length > 0 &&
    section(
      "Steps",
      h(
        "div.card",
        {},
        table(
          "steps",
          [
            { title: "Line", value: (row) => row.line.label, show: (row) => lineName(row.line) },
            { title: "Last before", csvOnly: true, value: (row) => commit(row.before).hash },
            { title: "Commits", value: (row) => commit(row.after).hash, show: range },
            {
              title: "Before",
              number: true,
              value: (row) => row.old,
              show: (row) => quantity(row.old, unit),
            },
            {
              title: "After",
              number: true,
              value: (row) => row.now,
              show: (row) => quantity(row.now, unit),
            },
            { title: "Change", number: true, value: (row) => row.now / row.old, show: shadingLink },
          ],
          rows,
        ),
      ),
    )
  );
}

/** @param {Timeline} timeline @param {Line[]} lines */
function environmentSection(timeline, lines) {
  const rows = timeline.runs
    .filter((run) => run.changes.length && lines.some((line) => line.runner === run.runner))
    .reverse();
  const hash = (/** @type {Run} */ run) => timeline.commits[run.commit].hash;
  return (
    rows.length > 0 &&
    section(
      "Environment changes",
      h(
        "div.card",
        {},
        table(
          "environment-changes",
          [
            ...runnerColumns((/** @type {Run} */ run) => run.runner),
            { title: "Commit", value: hash, show: (run) => commitLink(hash(run)) },
            { title: "Run", value: (run) => minute(run.time) },
            { title: "Change", value: (run) => run.changes.join("; ") },
          ],
          rows,
        ),
      ),
    )
  );
}
