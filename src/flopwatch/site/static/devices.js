// Devices: which one wins at which size, at one commit.
"use strict";

/** @param {URLSearchParams} found @returns {Promise<View>} */
async function devicesView(found) {
  const timeline = await load(home.timeline);
  const names = runnerNames(timeline.runners);
  const offered = timeline.runs.filter((run) => run.devices);
  if (!offered.length) {
    const why =
      "This view needs timed benchmarks with parameters named device and size, such as those derived from flopwatch.DeviceBenchmark.";
    return {
      title: "Devices",
      content: [
        h("div.heading", {}, h("h1", {}, "Devices")),
        emptyState("No device benchmarks", why),
      ],
    };
  }
  const { runner } =
    offered.find((run) => names[run.runner] === found.get("runner")) ?? offered[offered.length - 1];
  const runs = offered.filter((run) => run.runner === runner);
  const run = findRun(runs, found.get("commit")) ?? runs[runs.length - 1];
  const data = await load(/** @type {Ref<DeviceData>} */ (run.devices));

  const dtypes = distinct(data.panels.map((panel) => panel.dtype)).sort();
  const dtype =
    [found.get("dtype"), "float32"].find((name) => name != null && dtypes.includes(name)) ??
    dtypes[0];
  const readback = found.get("readback") === "on";
  const measure =
    /** @type {const} */ (["rate", "share"]).find((name) => name === found.get("y")) ?? "seconds";
  const ofDtype = data.panels.filter((panel) => panel.dtype === dtype);
  const panels = ofDtype.filter(
    (panel) =>
      panel.readback === readback ||
      !ofDtype.some((other) => other.title === panel.title && other !== panel),
  );
  panels.sort((a, b) => Number(readback && b.readback) - Number(readback && a.readback));
  const commit = timeline.commits[run.commit];

  const content = [
    h(
      "div.heading",
      {},
      h(
        "div",
        {},
        h("h1", {}, "Devices"),
        h(
          "p.muted",
          {},
          `${names[runner]} at `,
          commitLink(commit.hash),
          ` ${commit.subject}`,
          run.purpose === "quick" && [" ", badge("quick run", "warn")],
        ),
      ),
    ),
    h("div.cards.narrow", {}, data.devices.filter((device) => device.available).map(deviceCard)),
    h(
      "div.controls",
      {},
      dropdown(
        "Runner",
        distinct(offered.map((other) => names[other.runner]))
          .sort()
          .map((name) => [name, name]),
        names[runner],
        (name) => go({ runner: name }),
      ),
      dropdown("Commit", runOptions(timeline, runs), run.key, (key) => go({ commit: key })),
      dtypes.length > 1 &&
        choice(
          "dtype",
          "dtype",
          dtypes.map((name) => [name, name]),
          dtype,
        ),
      data.panels.some((panel) => panel.readback) &&
        choice(
          "Read-back",
          "readback",
          [
            ["off", "Off"],
            ["on", "On"],
          ],
          readback ? "on" : "off",
        ),
      choice(
        "Show",
        "y",
        [
          ["seconds", "Time"],
          ["rate", "Rate"],
          ["share", "Share of ceiling"],
        ],
        measure,
      ),
    ),
    h(
      "div.cards.panels",
      {},
      panels.map((panel) => sizePanel(panel, measure, run.software)),
    ),
    data.missing.length > 0 &&
      section(
        "Skipped and failed",
        h(
          "div.card",
          {},
          table(
            "skipped",
            [
              {
                title: "Device",
                value: (row) => row[1],
                show: (row) => row[1] && deviceName(row[1], run.software.includes(row[1])),
              },
              {
                title: "Outcome",
                value: (row) => row[0],
                show: (row) => badge(row[0], row[0] === "failed" ? "bad" : "plain"),
              },
              { title: "Reason", value: (row) => row[2] || "not recorded" },
              {
                title: "Cases",
                value: (row) => row[3].join("; "),
                show: (row) =>
                  disclosure(counted(row[3].length, "case"), () =>
                    row[3].map((name) => h("p", {}, dottedName(name))),
                  ),
              },
            ],
            data.missing,
          ),
        ),
      ),
  ];
  return { title: "Devices", content };
}

/** @param {DeviceRow} device */
function deviceCard(device) {
  return h(
    "article.card",
    {},
    h("h3", {}, deviceName(device.name, device.software)),
    h("p.muted.clip", { title: device.about }, device.about),
    h(
      "dl",
      { "aria-label": "Measured ceilings" },
      device.ceilings.map(([name, rate]) => [h("dt", {}, `${name} ceiling`), h("dd", {}, rate)]),
    ),
  );
}

/** @param {SizePoint} point */
function shareOfCeiling({ share, bound, cached, above }) {
  if (share == null) return "–";
  const note = `of the ${bound} ceiling${cached ? "; the data fits in the cache" : ""}`;
  return h(
    "span.share",
    { title: note },
    cached && h("small", {}, "in cache"),
    h("span.bar", {}, h("i", { style: `width:${Math.min(100, 100 * share)}%` })),
    h("span", { class: above && "warn" }, share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`),
  );
}

/** @param {Panel} panel @param {"seconds" | "rate" | "share"} measure @param {string[]} software */
function sizePanel(panel, measure, software) {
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

  const history = address("benchmarks", { name: panel.benchmark, "p.dtype": panel.dtype || null });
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
              h("td", {}, deviceName(curve.device, software.includes(curve.device))),
              h("td", {}, curve.wins),
              cells[i],
            ),
          ),
        ),
      ),
    ),
    disclosure("Every size", () =>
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
          { title: "Of ceiling", number: true, value: (row) => row.share, show: shareOfCeiling },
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
