// The history chart, with its readout, legend, zoom and keys.
"use strict";

const AROUND_EVENT = 60; // runs that are shown at first on each side of a shaded range

/** @param {Pick<Line, "label" | "colour" | "dash">} line */
function lineName(line) {
  const stroke = svg("path", {
    d: "M0 4h26",
    stroke: line.colour,
    "stroke-width": 2.5,
    "stroke-dasharray": line.dash.join(" "),
  });
  return h(
    "span.device",
    {},
    svg("svg", { width: 26, height: 8, class: "swatch", "aria-hidden": "true" }, stroke),
    line.label,
  );
}

/**
 * @param {Timeline} timeline
 * @param {Line[]} lines
 * @param {ChartSettings} settings
 * @param {URLSearchParams} found
 */
function historyChart(timeline, lines, settings, found) {
  const places = placesOfRuns(timeline, settings.byDate);
  const traces = tracesOf(timeline, lines, settings, places);
  const runAt = new Map(
    traces.flatMap((trace) => trace.dots.map((dot) => [dot.x, timeline.runs[dot.run]])),
  );
  const xs = [...runAt.keys()].sort((a, b) => a - b);
  if (!xs.length) return emptyState("No results", "These cases have not been run on this branch.");
  const ends = ["before", "after"].map((key) => findRun(timeline.runs, found.get(key)));
  const shade =
    ends[0] && ends[1]
      ? ends.map((run) => places[timeline.runs.indexOf(/** @type {Run} */ (run))])
      : null;

  const framed = (/** @type {number[]} */ shown) => {
    const margin = 0.015 * (shown[shown.length - 1] - shown[0]) || (settings.byDate ? 86400 : 1);
    return [shown[0] - margin, shown[shown.length - 1] + margin];
  };
  const whole = framed(xs);
  const around =
    shade &&
    framed([
      ...xs.filter((x) => x <= shade[0]).slice(-AROUND_EVENT),
      ...xs.filter((x) => x > shade[0] && x < shade[1]),
      ...xs.filter((x) => x >= shade[1]).slice(0, AROUND_EVENT),
    ]);
  const asked = (found.get("zoom") ?? "").split("~").map(Number);
  let zoom = asked[0] < asked[1] ? asked : found.has("zoom") ? whole : (around ?? whole);

  const readout = h("div.readout", { "aria-live": "polite" });
  const cells = lines.map(() => ({ value: h("strong"), spread: h("span.muted") }));
  let index = xs.length - 1;
  const show = (/** @type {number} */ at) => {
    index = at;
    fill(
      readout,
      runDescription(timeline, /** @type {Run} */ (runAt.get(xs[at])), lines, places, xs[at]),
    );
    lines.forEach((line, i) => {
      const dot = traces
        .findLast((trace) => trace.line === line && trace.at.has(xs[at]))
        ?.at.get(xs[at]);
      fill(cells[i].value, quantity(dot?.y, settings.unit));
      fill(
        cells[i].spread,
        dot &&
          Number.isFinite(dot.low + dot.high) &&
          dot.y !== 0 &&
          `± ${quantity(Math.abs((dot.high - dot.low) / 2 / dot.y), "share")}`,
      );
    });
  };
  show(
    shade
      ? Math.max(
          0,
          xs.findIndex((x) => x >= shade[1]),
        )
      : index,
  );

  const holder = h("div.chart.tall", {
    tabindex: 0,
    role: "application",
    "data-focus": "chart",
    "aria-label": "History chart. Arrow keys move, plus and minus zoom, 0 shows all.",
  });
  const commitLabels = (/** @type {Plot} */ _, /** @type {number[]} */ ticks) =>
    ticks.map((x) => {
      const run = timeline.runs[places.indexOf(x)];
      return run
        ? `${timeline.commits[run.commit].hash.slice(0, 7)}\n${day(timeline.commits[run.commit].date)}`
        : "";
    });
  const wholeSteps = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((power) => [power, 2 * power, 5 * power]);
  const mounted = mountChart(
    holder,
    {
      padding: [22, 36, 0, 0],
      tzDate: (/** @type {number} */ seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      scales: {
        x: { time: settings.byDate, range: () => zoom },
        y: settings.log ? logScale() : { range: paddedRange },
      },
      axes: [
        axis({
          grid: { show: false },
          size: 46,
          space: 110,
          ...(settings.byDate ? {} : { incrs: wholeSteps, values: commitLabels }),
        }),
        valueAxis(settings.unit, settings.log),
      ],
      series: [
        {},
        ...traces.map(({ line, old, dots }) => ({
          stroke: line.colour,
          dash: line.dash.map((length) => length * devicePixelRatio),
          width: 1.6,
          alpha: old ? 0.45 : 1,
          spanGaps: true,
          // uPlot's own rule hides a dot that stands alone.
          points: { size: 5, fill: line.colour, space: 12, ...(dots.length < 10 && { show: true }) },
        })),
        ...traces.map(({ line }) => ({
          stroke: line.colour,
          paths: () => null,
          points: { show: true, size: 7, fill: themed("surface") },
        })),
      ],
      cursor: {
        y: false,
        lock: true,
        drag: { setScale: false },
        bind: { dblclick: () => () => zoomTo(whole) },
      },
      hooks: {
        drawAxes: [
          (/** @type {Plot} */ plot) =>
            drawBehind(plot, traces, shade, landmarks(timeline, traces, places)),
        ],
        draw: [(/** @type {Plot} */ plot) => drawSteps(plot, traces)],
        setSelect: [
          (/** @type {Plot} */ plot) => {
            const { left, width } = plot.select;
            plot.setSelect({ width: 0, height: 0 }, false);
            if (width > 4) zoomTo([plot.posToVal(left, "x"), plot.posToVal(left + width, "x")]);
          },
        ],
      },
    },
    [
      xs,
      ...[false, true].flatMap((aside) =>
        traces.map(({ at }) =>
          xs.map((x) => (at.get(x)?.aside === aside ? (at.get(x)?.y ?? null) : null)),
        ),
      ),
    ],
  );

  /** @param {number[]} range */
  async function zoomTo([min, max]) {
    const next = [Math.max(min, whole[0]), Math.min(max, whole[1])];
    if (next[1] - next[0] < 1) return;
    zoom = next;
    remember({
      zoom:
        zoom[0] === whole[0] && zoom[1] === whole[1]
          ? "all"
          : zoom.map((x) => x.toFixed(1)).join("~"),
    });
    (await mounted).setScale("x", { min: zoom[0], max: zoom[1] });
    await placeCursor();
  }
  const zoomBy = (/** @type {number} */ factor) => {
    const centre = Math.min(Math.max(xs[index], zoom[0]), zoom[1]);
    return zoomTo(zoom.map((x) => centre + (x - centre) * factor));
  };
  /** @param {number} at */
  async function moveTo(at) {
    show(Math.min(Math.max(at, 0), xs.length - 1));
    const outside = Math.min(xs[index] - zoom[0], 0) + Math.max(xs[index] - zoom[1], 0);
    await (outside ? zoomTo(zoom.map((x) => x + outside)) : placeCursor());
  }
  async function placeCursor() {
    const plot = await mounted;
    const visible = zoom[0] <= xs[index] && xs[index] <= zoom[1];
    plot.setCursor({ left: visible ? plot.valToPos(xs[index], "x") : -10, top: 10 }, false);
  }
  holder.addEventListener("mousemove", async () => {
    const { idx } = (await mounted).cursor;
    if (idx != null && idx !== index) show(idx);
  });
  const keys = new Map(
    Object.entries({
      ArrowLeft: () => moveTo(index - 1),
      ArrowRight: () => moveTo(index + 1),
      Home: () => moveTo(0),
      End: () => moveTo(xs.length),
      "+": () => zoomBy(0.5),
      "=": () => zoomBy(0.5),
      "-": () => zoomBy(2),
      0: () => zoomTo(whole),
    }),
  );
  holder.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && keys.get(event.key)?.())
      event.preventDefault();
  });

  return [
    h(
      "div.zoom.segments",
      { role: "group", "aria-label": "Zoom" },
      h("button", { "aria-label": "Zoom in", click: () => zoomBy(0.5) }, "+"),
      h("button", { "aria-label": "Zoom out", click: () => zoomBy(2) }, "−"),
      h("button", { click: () => zoomTo(whole) }, "Show all"),
    ),
    holder,
    readout,
    h(
      "ul.legend",
      {},
      lines.map((line, i) =>
        h("li", {}, lineName(line), h("span", {}, cells[i].value, " ", cells[i].spread)),
      ),
    ),
    h(
      "footer.key",
      {},
      markKey(settings.unit),
      h(
        "button.quiet",
        { click: () => downloadHistory(timeline, traces, settings) },
        "Download CSV",
      ),
    ),
  ];
}

/**
 * At least 10% from top to bottom, so that a steady series looks steady.
 * @param {Plot} _
 * @param {number} min
 * @param {number} max
 */
function paddedRange(_, min, max) {
  const pad = Math.max(0.1 * (max - min), 0.05 * Math.abs(max)) || 1;
  return [min >= 0 ? Math.max(0, min - pad) : min - pad, max + pad];
}

/**
 * @param {Timeline} timeline
 * @param {Run} run
 * @param {Line[]} lines
 * @param {number[]} places
 * @param {number} x
 */
function runDescription(timeline, run, lines, places, x) {
  const commit = timeline.commits[run.commit];
  const here = timeline.runs.filter(
    (other, i) => places[i] === x && lines.some((line) => line.runner === other.runner),
  );
  const changes = distinct(here.flatMap((other) => other.changes));
  return [
    h(
      "p.clip",
      {},
      commitLink(commit.hash),
      " ",
      h("strong", {}, commit.subject),
      " ",
      commit.tags.map((tag) => badge(tag, "info")),
    ),
    h(
      "p.clip.muted",
      {},
      `committed ${day(commit.date)} · ${run.purpose === "history" ? "" : `${run.purpose} `}run ${minute(run.time)}`,
      changes.length > 0 && h("span.warn", {}, ` · ${changes.join("; ")}`),
    ),
  ];
}
