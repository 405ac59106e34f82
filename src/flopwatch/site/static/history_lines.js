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
 * Its colour follows from its place among all the choices, so no other line changes it.
 * @param {{item: CaseRow, stored: StoredCase}[]} loaded
 * @param {Axes} axes
 * @param {Timeline} timeline
 * @param {number[]} runners
 * @param {number[]} chosen
 * @returns {Line[]}
 */
function linesToDraw(loaded, axes, timeline, runners, chosen) {
  /** @type {Line[]} */
  const lines = [];
  for (const { item, stored } of loaded) {
    const device = new Map(item.labels).get("device");
    const varying = item.labels.filter(
      ([name]) => name === "device" || (axes.get(name)?.chosen.length ?? 0) > 1,
    );
    const place = item.labels.reduce(
      (sum, [name, value]) => sum + (axes.get(name)?.values.indexOf(value) ?? 0),
      0,
    );
    const failures = stored.failed.flatMap(([reason, runs]) =>
      runs.map((run) => ({ run, reason })),
    );
    for (const runner of chosen) {
      const parts = stored.lines
        .filter((line) => line.runner === runner)
        .map((line) => ({ stored: line, points: unpack(line) }));
      const failed = failures.filter(({ run }) => timeline.runs[run].runner === runner);
      if (!parts.length && !failed.length) continue;
      parts.sort((a, b) => a.points[a.points.length - 1].key - b.points[b.points.length - 1].key);
      const { software } = timeline.runs[parts.at(-1)?.points[0].key ?? failed[0].run];
      const words = varying.map(([name, value]) =>
        name === "device" && software.includes(value) ? `${value} (software)` : value,
      );
      const slot = place + runners.indexOf(runner);
      const colour = deviceColour(device) ?? LINE_COLOURS[slot % LINE_COLOURS.length];
      const lap = deviceColour(device) ? 0 : Math.floor(slot / LINE_COLOURS.length);
      const taken = lines.filter((line) => line.colour === colour).map((line) => line.dash);
      const dash =
        [...DASHES.slice(lap), ...DASHES].find((each) => !taken.includes(each)) ??
        DASHES[taken.length % DASHES.length];
      const label = [...words, home.runners[runner].label].join(" · ");
      lines.push({
        name: item.name,
        better: item.better,
        label,
        runner,
        colour,
        dash,
        parts,
        failed,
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
  const commit = (/** @type {number} */ run) => timeline.runs[run].commit;
  const isDrawn = (/** @type {number} */ run) =>
    onBranch.has(commit(run)) || !onAny.has(commit(run));
  return lines.flatMap((line) => {
    const failures = new Map(
      line.failed.filter(({ run }) => isDrawn(run)).map((each) => [places[each.run], each]),
    );
    const parts = line.parts.length ? line.parts : [{ stored: null, points: [] }];
    return parts.map(({ stored, points }, index) => {
      const amount = settings.unit === "calls/s" ? 1 : (stored?.rate?.[0] ?? 1);
      const shown = (/** @type {number} */ value) => (settings.rate ? amount / value : value);
      const mostlySingle = 2 * points.filter((point) => point.single).length > points.length;
      const unlinked = new Set(stored?.unlinked);
      const dots = points
        .filter((point) => isDrawn(point.key))
        .map((point) => ({
          run: point.key,
          x: places[point.key],
          y: shown(point.value),
          low: shown(point.low),
          high: shown(point.high),
          code: shown(point.code),
          unlinked: unlinked.has(point.key),
          aside: !onAny.has(commit(point.key)) || (point.single && !mostlySingle),
        }))
        .sort((a, b) => a.x - b.x);
      const steps = (stored?.steps ?? []).map(([, after, old, now]) => ({
        x: places[after],
        old: shown(old),
        now: shown(now),
        tone: toneOf(now > old, line.better),
      }));
      const at = new Map(dots.map((dot) => [dot.x, dot]));
      return { line, dots, steps, at, failures, old: index < parts.length - 1, edited: index > 0 };
    });
  });
}
