// The download of the history chart: all that is stored of the chosen cases, drawn or not.
"use strict";

/**
 * @param {Timeline} timeline
 * @param {BenchmarkRow} benchmark
 * @param {CaseRow[]} cases
 * @param {number[]} runners All of them, if this is empty.
 */
async function downloadHistory(timeline, benchmark, cases, runners) {
  const stored = await Promise.all(cases.map((item) => load(item.stored)));
  const quartile = (/** @type {number} */ value) => Number(value.toPrecision(5));
  const rows = cases.flatMap(({ name }, i) => {
    const values = stored[i].lines.flatMap((line) => {
      const gains = new Map(
        line.speedups ? unpack(line.speedups).map((p) => [p.key, p.value]) : [],
      );
      return unpack(line).map(({ key, value, low, high, code }) => ({
        key,
        cells: [line.version, "ok", value, quartile(low), quartile(high), code, gains.get(key), ""],
      }));
    });
    const failures = stored[i].failed.flatMap(([reason, runs]) =>
      runs.map((key) => ({ key, cells: ["", "failed", NaN, NaN, NaN, NaN, NaN, reason] })),
    );
    return [...values, ...failures]
      .map(({ key, cells }) => ({ key, cells, run: timeline.runs[key] }))
      .filter(({ run }) => !runners.length || runners.includes(run.runner))
      .sort((a, b) => a.run.runner - b.run.runner || a.key - b.key)
      .map(({ run, cells }) => {
        const { machine, environment } = home.runners[run.runner];
        const { hash, date } = timeline.commits[run.commit];
        const dates = [timestamp(date), timestamp(run.time)];
        return [name, benchmark.unit, machine, environment, hash, ...dates, run.purpose, ...cells];
      });
  });
  const header = [
    ...["Case", "Unit", "Machine", "Environment", "Commit", "Commit date", "Run date", "Purpose"],
    ...[
      "Version",
      "Status",
      "Value",
      "Lower quartile",
      "Upper quartile",
      "Code only",
      "Speedup",
      "Reason",
    ],
  ];
  downloadCsv(benchmark.name, [header, ...rows]);
}
