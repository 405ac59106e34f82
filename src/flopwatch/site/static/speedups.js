// One benchmark's implementations against their baseline, by size.
"use strict";

/** @param {SpeedupPanel} panel */
function speedupPanel({ benchmark, dtype, sizes, curves }) {
  const colour = (/** @type {number} */ index) => LINE_COLOURS[index % LINE_COLOURS.length];
  const holder = h("div.chart", {
    role: "img",
    "aria-label": `Speedups of ${benchmark} by size. The table below holds the numbers.`,
  });
  mountChart(
    holder,
    {
      padding: [10, 18, 0, 0],
      scales: { x: { time: false, range: [-0.5, sizes.length - 0.5] }, y: logScale() },
      axes: [
        axis({
          size: 30,
          incrs: [1, 2, 5, 10],
          space: 12 + 7 * Math.max(...sizes.map((size) => size.length)),
          values: (/** @type {Plot} */ _, /** @type {number[]} */ ticks) =>
            ticks.map((tick) => sizes[tick] ?? ""),
        }),
        valueAxis("speedup", true),
      ],
      series: [
        {},
        { stroke: themed("muted"), dash: [4, 4], points: { show: false } },
        ...curves.map((_, i) => ({
          stroke: colour(i),
          width: 2,
          spanGaps: true,
          points: { show: true, size: 6, fill: colour(i) },
        })),
      ],
      cursor: { show: false },
    },
    [
      [-1, ...sizes.keys(), sizes.length],
      Array(sizes.length + 2).fill(1),
      ...curves.map(({ points }) => [
        null,
        ...sizes.map((size) => points.find((point) => point[0] === size)?.[1] ?? null),
        null,
      ]),
    ],
  );
  const rows = curves.flatMap(({ device, name, points }, i) => {
    const line = { label: `${name} · ${device}`, colour: colour(i), dash: [] };
    return points.map(([size, ratio, low, high]) => ({ line, size, ratio, low, high }));
  });
  const history = address("benchmarks", { name: benchmark, "p.dtype": dtype, y: "speedup" });
  return h(
    "article.card.panel",
    {},
    h("header", {}, h("h3", {}, h("a", { href: history }, dottedName(benchmark)))),
    holder,
    table(
      `${benchmark}-${dtype}-speedups`,
      [
        { title: "Implementation", value: (r) => r.line.label, show: (r) => lineName(r.line) },
        { title: "Size", number: true, value: (r) => r.size },
        {
          title: "Speedup",
          number: true,
          value: (r) => r.ratio,
          show: (r) => [
            quantity(r.ratio, "speedup"),
            h("span.muted", {}, ` ${r.low.toPrecision(3)} to ${r.high.toPrecision(3)}`),
          ],
        },
        { title: "Low", csvOnly: true, value: (r) => r.low },
        { title: "High", csvOnly: true, value: (r) => r.high },
      ],
      rows,
    ),
  );
}
