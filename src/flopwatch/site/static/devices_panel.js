// One benchmark's size curves, with a line of figures for each device.
"use strict";

/** @param {SizePoint} point */
function shareOfCeiling({ share, bound, cached, above }) {
  if (share == null) return "–";
  const note = `of the ${bound} ceiling${cached ? "; the data fits in the cache" : ""}`;
  return h(
    "span.share",
    { title: note },
    h("small", {}, bound, cached && ", in cache"),
    h("span.bar", {}, h("i", { style: `width:${Math.min(100, 100 * share)}%` })),
    h("span", { class: above && "warn" }, share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`),
  );
}

/** @param {Panel} panel @param {"seconds" | "rate" | "share"} measure @param {Run} run */
function sizePanel(panel, measure, run) {
  const unit = measure === "rate" ? panel.rateUnit : measure;
  const points = panel.curves.flatMap((curve) =>
    curve.points.map((point) => ({ ...point, device: curve.device })),
  );
  const sizes = distinct(points.map((point) => point.size)).sort((a, b) => a - b);
  const pointAt = (/** @type {Curve} */ curve, /** @type {number} */ size) =>
    curve.points.find((point) => point.size === size);

  const sizeLabel = h("th.number");
  const cells = panel.curves.map(() => [h("td.number"), h("td.number")]);
  const show = (/** @type {number} */ size) => {
    const label = points.find((point) => point.size === size)?.label ?? "";
    fill(sizeLabel, `At ${/^\d+$/.test(label) ? size.toLocaleString("en") : label}`);
    panel.curves.forEach((curve, i) => {
      const point = pointAt(curve, size);
      fill(
        cells[i][0],
        measure === "rate" ? quantity(point?.rate, unit) : quantity(point?.seconds, "seconds"),
      );
      fill(cells[i][1], point ? shareOfCeiling(point) : "–");
    });
  };
  const usual =
    sizes.findLast((size) => panel.curves.every((curve) => pointAt(curve, size))) ??
    sizes[sizes.length - 1];
  show(usual);

  const holder = h("div.chart", {
    role: "img",
    "aria-label": `${panel.title} by size. The tables below hold the numbers.`,
  });
  mountChart(
    holder,
    {
      padding: [10, 18, 0, 0],
      scales: { x: logScale(0.04), y: logScale() },
      axes: [
        axis({
          ...logAxis(8),
          size: 30,
          values: (/** @type {Plot} */ _, /** @type {number[]} */ ticks) =>
            ticks.map((tick) => quantity(tick, "")),
        }),
        valueAxis(unit, true),
      ],
      series: [
        {},
        ...panel.curves.map(({ device }) => ({
          stroke: deviceColour(device),
          width: 2,
          spanGaps: true,
          points: { show: true, size: 6, fill: deviceColour(device) },
        })),
      ],
      cursor: { y: false, drag: { x: false } },
      hooks: {
        setCursor: [(/** @type {Plot} */ plot) => show(sizes[plot.cursor.idx ?? -1] ?? usual)],
      },
    },
    [
      sizes,
      ...panel.curves.map((curve) => sizes.map((size) => pointAt(curve, size)?.[measure] ?? null)),
    ],
  );

  const history = address("benchmarks", {
    name: panel.benchmark,
    "p.dtype": panel.dtype || null,
    runner: home.runners[run.runner].key,
  });
  return h(
    "article.card.panel",
    {},
    h(
      "header",
      {},
      h("h3", {}, h("a", { href: history }, dottedName(panel.title))),
      panel.readback && badge("with read-back", "info"),
    ),
    holder,
    h(
      "div.scroll",
      {},
      h(
        "table",
        {},
        h(
          "thead",
          {},
          h(
            "tr",
            {},
            h("th", {}, "Device"),
            h("th", {}, "Beats numpy"),
            sizeLabel,
            h("th.number", {}, "Of ceiling"),
          ),
        ),
        h(
          "tbody",
          {},
          panel.curves.map((curve, i) =>
            h(
              "tr",
              {},
              h("td", {}, deviceName(curve.device, run.software.includes(curve.device))),
              h("td", {}, curve.wins),
              cells[i],
            ),
          ),
        ),
      ),
    ),
    gapNotes(panel, sizes.length),
    disclosure(`${panel.title} ${panel.dtype}`, "Every size", () =>
      table(
        `${panel.benchmark}-${panel.dtype}`,
        [
          { title: "Device", value: (row) => row.device, show: (row) => deviceName(row.device) },
          { title: "Size", number: true, value: (row) => row.label },
          {
            title: "Seconds",
            number: true,
            value: (row) => row.seconds,
            show: (row) => quantity(row.seconds, "seconds"),
          },
          {
            title: panel.rateUnit,
            number: true,
            value: (row) => row.rate,
            show: (row) => quantity(row.rate, panel.rateUnit),
          },
          {
            title: "Of ceiling",
            number: true,
            value: (row) => row.share,
            show: (row) => shareOfCeiling(row),
          },
          { title: "Bound by", csvOnly: true, value: (row) => row.bound },
          {
            title: "Beats numpy",
            csvOnly: true,
            value: (row) => panel.curves.find((curve) => curve.device === row.device)?.wins,
          },
        ],
        points,
      ),
    ),
  );
}

/**
 * Say why a curve, or a part of one, is missing. Devices with one reason share a line.
 * @param {Panel} panel
 * @param {number} sizeCount
 */
function gapNotes({ gaps }, sizeCount) {
  return distinct(gaps.map(([, , reason]) => reason)).map((reason) => {
    const own = gaps.filter((gap) => gap[2] === reason);
    const places = distinct(own.map(([device]) => device)).map((device) => {
      const sizes = own.filter((gap) => gap[0] === device).map(([, size]) => size);
      const listed = sizes.sort((a, b) => a - b).map((size) => quantity(size, ""));
      return sizes.length < sizeCount ? `${device} at ${listed.join(", ")}` : device;
    });
    return h("p.gap.muted", {}, h("strong", {}, places.join("; ")), ` ${reason}`);
  });
}
