// Turns stored series into the lines of the history chart.
"use strict";

const MOST_LINES = 24;
const LINE_COLOURS = [
  "#3b82d6",
  "#e0803a",
  "#1fa67a",
  "#c45fb0",
  "#8c6bd1",
  "#a6761d",
  "#2aa5ad",
  "#e0607e",
  "#7fa82b",
];
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]];

/**
 * One line is one case on one runner, with a part for each version of the benchmark.
 * @param {{item: CaseRow, stored: StoredLine[]}[]} loaded
 * @param {Axes} axes
 * @param {Timeline} timeline
 * @param {string[]} chosen
 * @returns {Line[]}
 */
function linesToDraw(loaded, axes, timeline, chosen) {
  const names = runnerNames(timeline.runners);
  /** @type {Line[]} */
  const lines = [];
  for (const { item, stored } of loaded) {
    const device = new Map(item.labels).get("device");
    const varying = item.labels.filter(
      ([name]) => name === "device" || (axes.get(name)?.chosen.length ?? 0) > 1,
    );
    for (const runner of distinct(stored.map((line) => line.runner)).filter((index) =>
      chosen.includes(names[index]),
    )) {
      const parts = stored
        .filter((line) => line.runner === runner)
        .map((line) => ({ stored: line, points: unpack(line) }));
      parts.sort((a, b) => a.points[a.points.length - 1].key - b.points[b.points.length - 1].key);
      const software = timeline.runs[parts[parts.length - 1].points[0].key].software.includes(
        device ?? "",
      );
      const words = varying.map(([name, value]) =>
        name === "device" && software ? `${value} (software)` : value,
      );
      const colour = deviceColour(device) ?? LINE_COLOURS[lines.length % LINE_COLOURS.length];
      const dash = DASHES[lines.filter((line) => line.colour === colour).length % DASHES.length];
      lines.push({
        name: item.name,
        label: [...words, names[runner]].join(" · "),
        runner,
        colour,
        dash,
        parts,
      });
    }
  }
  return lines.slice(0, MOST_LINES);
}

/**
 * Give each run its place along the axis. Reruns follow their commit: by count, or at their own time.
 * @param {Timeline} timeline
 * @param {boolean} byDate
 */
function placesOfRuns(timeline, byDate) {
  let start = 0;
  let taken = new Map();
  return timeline.runs.map((run, i) => {
    if (i > 0 && timeline.runs[i - 1].commit !== run.commit) {
      start += Math.max(...taken.values());
      taken = new Map();
    }
    const nth = taken.get(run.runner) ?? 0;
    taken.set(run.runner, nth + 1);
    // The fraction keeps apart the commits of one second.
    return byDate
      ? (nth ? run.time : timeline.commits[run.commit].date) / 1000 + (start + nth) / 1e6
      : start + nth;
  });
}

/**
 * @param {Timeline} timeline
 * @param {Line[]} lines
 * @param {ChartSettings} settings
 * @param {number[]} places
 * @returns {Trace[]}
 */
function tracesOf(timeline, lines, settings, places) {
  const onBranch = new Set(timeline.branches.find(([name]) => name === settings.branch)?.[1]);
  const onAny = new Set(timeline.branches.flatMap(([, commits]) => commits));
  return lines.flatMap((line) =>
    line.parts.map(({ stored, points }, index) => {
      const shown = (/** @type {number} */ value) =>
        settings.rate && stored.rate ? stored.rate[0] / value : value;
      const commit = (/** @type {Point} */ point) => timeline.runs[point.key].commit;
      const mostlySingle = 2 * points.filter((point) => point.single).length > points.length;
      const dots = points
        .filter((point) => onBranch.has(commit(point)) || !onAny.has(commit(point)))
        .map((point) => ({
          run: point.key,
          x: places[point.key],
          y: shown(point.value),
          low: shown(point.low),
          high: shown(point.high),
          aside: !onAny.has(commit(point)) || (point.single && !mostlySingle),
        }))
        .sort((a, b) => a.x - b.x);
      const steps = stored.steps.map(([, after, old, now, worse]) => ({
        x: places[after],
        old: shown(old),
        now: shown(now),
        worse,
      }));
      return {
        line,
        dots,
        steps,
        at: new Map(dots.map((dot) => [dot.x, dot])),
        old: index < line.parts.length - 1,
        edited: index > 0,
      };
    }),
  );
}

/** @param {Timeline} timeline @param {Trace[]} traces @param {ChartSettings} settings */
function downloadHistory(timeline, traces, settings) {
  downloadCsv(settings.name, [
    [
      "Case",
      "Machine",
      "Environment",
      "Commit",
      "Run",
      "Value",
      ...(settings.unit === "speedup" ? ["Low", "High"] : ["Lower quartile", "Upper quartile"]),
      "Unit",
    ],
    ...traces.flatMap(({ line, dots }) =>
      dots.map(({ run, y, low, high }) => {
        const { machine, environment } = timeline.runners[line.runner];
        const { commit, time } = timeline.runs[run];
        return [
          line.name,
          machine,
          environment,
          timeline.commits[commit].hash,
          minute(time),
          y,
          Math.min(low, high),
          Math.max(low, high),
          settings.unit,
        ];
      }),
    ),
  ]);
}
