// One benchmark's history: which cases and runners to draw, and what stands around the chart.
"use strict";

/** @type {[string, string]} */
const SPEEDUP = ["speedup", "Speedup"];

/** The steps were found in the times, so they go. @param {StoredLine[]} lines */
function asSpeedups(lines) {
  return lines.flatMap((line) => (line.speedups ? [{ ...line, ...line.speedups, steps: [] }] : []));
}

/** @param {URLSearchParams} found @returns {Promise<View>} */
async function historyView(found) {
  const [all, timeline] = await Promise.all([load(home.benchmarks), load(home.timeline)]);
  const row = all.find(({ name }) => name === found.get("name"));
  if (!row) {
    return {
      title: "Benchmarks",
      content: emptyState(
        "No such benchmark",
        h("a", { href: "#benchmarks" }, "See all benchmarks"),
      ),
    };
  }
  const { source, cases } = await load(row.details);
  const speedup = found.get("y") === "speedup" && cases.some((item) => item.rival);
  const axes = parameterChoices(speedup ? cases.filter((item) => item.rival) : cases, found);
  const matching = cases.filter(({ labels }) =>
    labels.every(([name, value]) => axes.get(name)?.chosen.includes(value)),
  );
  const loaded = await Promise.all(
    matching.slice(0, MOST_LINES).map(async (item) => {
      const stored = await load(item.lines);
      return { item, stored: speedup ? asSpeedups(stored) : stored };
    }),
  );

  const names = runnerNames(timeline.runners);
  const runners = distinct(
    loaded.flatMap(({ stored }) => stored.map((line) => names[line.runner])),
  ).sort();
  const asked = found.getAll("runner").filter((name) => runners.includes(name));
  const live = runners.filter((name) =>
    loaded.some(({ stored }) => stored.some((line) => line.live && names[line.runner] === name)),
  );
  const usual = live.length ? live : runners;
  const chosen = asked.length ? asked : usual.slice(0, Math.max(1, Math.floor(9 / loaded.length)));
  const lines = linesToDraw(loaded, axes, timeline, chosen);

  const rate =
    found.get("y") === "rate" ? lines.flatMap((line) => line.parts)[0]?.stored.rate : null;
  const values = lines.flatMap((line) =>
    line.parts.flatMap((part) => part.points.map((point) => point.value)),
  );
  const [least, most] = [
    values.reduce((a, b) => Math.min(a, b), Infinity),
    values.reduce((a, b) => Math.max(a, b), 0),
  ];
  const log = least > 0 && (found.has("scale") ? found.get("scale") === "log" : most > 12 * least);
  const branch =
    timeline.branches.find(([name]) => name === found.get("branch")) ?? timeline.branches[0];
  const byDate = found.get("x") === "date";
  const settings = {
    name: row.name,
    unit: speedup ? "speedup" : rate ? rate[1] : row.unit,
    rate: Boolean(rate),
    log,
    byDate,
    branch: branch[0],
  };

  const content = [
    h(
      "div.heading",
      {},
      h(
        "div",
        {},
        h("p", {}, h("a", { href: "#benchmarks" }, "← All benchmarks")),
        h("h1", {}, dottedName(row.name), " ", row.retired && badge("no longer run")),
      ),
    ),
    h(
      "div.controls",
      {},
      [...axes].map(([name, { values: options, chosen: picked }]) =>
        toggles(name, `p.${name}`, options, picked),
      ),
      runners.length > 1 && toggles("runner", "runner", runners, chosen),
    ),
    h(
      "div.card",
      {},
      h(
        "div.controls.toolbar",
        {},
        row.unit === "seconds" &&
          least > 0 &&
          choice(
            "Show",
            "y",
            [
              ["time", "Time"],
              ["rate", "Rate"],
              ...(cases.some((item) => item.rival) ? [SPEEDUP] : []),
            ],
            speedup ? "speedup" : rate ? "rate" : "time",
          ),
        least > 0 &&
          choice(
            "Scale",
            "scale",
            [
              ["linear", "Linear"],
              ["log", "Log"],
            ],
            log ? "log" : "linear",
          ),
        buttons(
          "Axis",
          [
            ["commit", "Commit"],
            ["date", "Date"],
          ],
          [byDate ? "date" : "commit"],
          (x) => go({ x, zoom: null }),
        ),
        timeline.branches.length > 1 &&
          choice(
            "Branch",
            "branch",
            timeline.branches.map(([name]) => [name, name]),
            branch[0],
          ),
      ),
      lines.length
        ? historyChart(timeline, lines, settings, found)
        : emptyState("No results", "This combination was skipped, or has not been run."),
      (matching.length > MOST_LINES || lines.length === MOST_LINES) &&
        h("p.muted.padded", {}, `At most ${MOST_LINES} lines are drawn.`),
    ),
    stepsSection(timeline, lines, row.unit),
    environmentSection(timeline, lines, names),
    source !== "" && section("Source", h("pre.card", { tabindex: 0 }, source)),
  ];
  return { title: row.name, content };
}

/** @param {Timeline} timeline @param {Line[]} lines @param {string} unit */
function stepsSection(timeline, lines, unit) {
  const commit = (/** @type {number} */ run) => timeline.commits[timeline.runs[run].commit];
  const rows = lines
    .flatMap((line) =>
      line.parts.flatMap((part) =>
        part.stored.steps.map(([before, after, old, now, worse]) => ({
          line,
          before,
          after,
          old,
          now,
          worse,
        })),
      ),
    )
    .sort((a, b) => b.after - a.after);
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
            {
              title: "Last before",
              value: (row) => commit(row.before).hash,
              show: (row) => commitLink(commit(row.before).hash),
            },
            {
              title: "First after",
              value: (row) => commit(row.after).hash,
              show: (row) => [commitLink(commit(row.after).hash), " ", commit(row.after).subject],
            },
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
            {
              title: "Ratio",
              number: true,
              value: (row) => row.now / row.old,
              show: (row) =>
                h(
                  "a",
                  {
                    class: row.worse ? "bad" : "good",
                    href: address(
                      "benchmarks",
                      {
                        before: timeline.runs[row.before].key,
                        after: timeline.runs[row.after].key,
                        zoom: null,
                      },
                      query(),
                    ),
                  },
                  change(row.now / row.old),
                ),
            },
          ],
          rows,
        ),
      ),
    )
  );
}

/** @param {Timeline} timeline @param {Line[]} lines @param {string[]} names */
function environmentSection(timeline, lines, names) {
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
            { title: "Runner", value: (run) => names[run.runner] },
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
