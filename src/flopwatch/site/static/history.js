// One benchmark's history: which cases and runners to draw, and what stands around the chart.
"use strict";

/** @type {[string, string]} */
const SPEEDUP = ["speedup", "Speedup"];

/** The steps were found in the times, so they go. @param {StoredLine[]} lines */
function asSpeedups(lines) {
  return lines.flatMap((line) =>
    line.speedups ? [{ ...line, ...line.speedups, code: undefined, steps: [] }] : [],
  );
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
      const stored = await load(item.stored);
      return { item, stored: speedup ? { ...stored, lines: asSpeedups(stored.lines) } : stored };
    }),
  );

  const stored = loaded.flatMap((each) => each.stored.lines);
  const asked = runnersNamed(found.getAll("runner")).filter((runner) =>
    row.runners.includes(runner),
  );
  const live = row.runners.filter((runner) =>
    stored.some((line) => line.live && line.runner === runner),
  );
  const usual = live.length ? live : distinct(stored.map((line) => line.runner));
  const length = (/** @type {number} */ runner) =>
    stored.reduce((sum, line) => sum + (line.runner === runner ? line.keys.length : 0), 0);
  const longest = usual
    .toSorted((a, b) => length(b) - length(a))
    .slice(0, Math.max(1, Math.floor(9 / loaded.length)));
  const chosen = asked.length ? asked : usual.filter((runner) => longest.includes(runner));
  const lines = linesToDraw(loaded, axes, timeline, row.runners, chosen);
  const keysOf = (/** @type {number[]} */ runners) =>
    runners.map((runner) => home.runners[runner].key);

  const rate = found.get("y") === "rate" && row.unit === "seconds";
  const hasCode = lines.some(({ parts }) => parts.some((part) => part.stored.code));
  const line =
    (hasCode && ["measured", "code"].find((name) => name === found.get("line"))) || "both";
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
    unit: speedup ? "speedup" : rate ? rateUnit(lines) : row.unit,
    lines: !hasCode ? ["measured"] : line === "both" ? ["code", "measured"] : [line],
    rate,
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
      row.runners.length > 1 &&
        toggles(
          "runner",
          "runner",
          keysOf(row.runners),
          keysOf(chosen),
          new Map(runnerOptions(row.runners)),
        ),
    ),
    absentRunners(found.getAll("runner"), row.runners),
    found.has("case") &&
      !cases.some(({ name }) => name === found.get("case")) &&
      notice(`The address names the case ${found.get("case")}, which has no results here.`),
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
        choice(
          "Axis",
          "x",
          [
            ["commit", "Commit"],
            ["date", "Date"],
          ],
          byDate ? "date" : "commit",
        ),
        hasCode &&
          choice(
            "Line",
            "line",
            [
              ["measured", "Measured"],
              ["code", "Code only"],
              ["both", "Both"],
            ],
            line,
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
        ? historyChart(timeline, lines, settings, found, () =>
            downloadHistory(timeline, row, matching, asked),
          )
        : emptyState("No results", "This combination was skipped, or has not been run."),
      (matching.length > MOST_LINES || lines.length === MOST_LINES) &&
        h(
          "p.muted.padded",
          {},
          `At most ${MOST_LINES} lines are drawn. The download has them all.`,
        ),
    ),
    stepsSection(timeline, lines, row.unit),
    environmentSection(timeline, lines),
    source !== "" && section("Source", h("pre.card", { tabindex: 0 }, source)),
  ];
  return { title: row.name, content };
}

/**
 * An axis has one unit. Where the lines' work differs in kind or is not known, that is calls.
 * @param {Line[]} lines
 */
function rateUnit(lines) {
  const units = distinct(lines.flatMap(({ parts }) => parts.map(({ stored }) => stored.rate?.[1])));
  return (units.length === 1 && units[0]) || "calls/s";
}
