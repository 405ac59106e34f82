// The history chart, with its readout and legend.
"use strict";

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
 * @param {() => unknown} download
 */
function historyChart(timeline, lines, settings, found, download) {
  const places = placesOfRuns(timeline, settings.byDate);
  const traces = tracesOf(timeline, lines, settings, places);
  const drawn = distinct(
    traces.flatMap(({ dots, failures }) => [...dots, ...failures.values()].map(({ run }) => run)),
  );
  const runs = new Map(drawn.map((run) => [places[run], timeline.runs[run]]));
  const runAt = (/** @type {number} */ x) => /** @type {Run} */ (runs.get(x));
  const xs = [...runs.keys()].sort((a, b) => a - b);
  if (!xs.length) return emptyState("No results", "These cases have not been run on this branch.");

  /** @type {(key: string | null, among?: Run[]) => number | undefined} */
  const placeOf = (key, among = timeline.runs) => {
    const run = findRun(timeline, among, key);
    return run && places[timeline.runs.indexOf(run)];
  };
  const ownRuns = timeline.runs.filter((_, i) => runs.has(places[i]));
  /** @type {(keys: (string | null)[]) => number[] | null} */
  const rangeOf = (keys) => {
    const ends = keys.flatMap((key) => placeOf(key) ?? []);
    return ends.length === 2 ? ends.sort((a, b) => a - b) : null;
  };
  const shaded = [found.get("before"), found.get("after")];
  const zoomed = found.get("zoom") === "all" ? [] : (found.get("zoom")?.split("~") ?? []);
  const shade = rangeOf(shaded);
  const held = placeOf(found.get("at"), ownRuns);
  const zoom = found.get("zoom") === "all" ? "all" : rangeOf(zoomed);
  const absent = [...shaded, ...zoomed].filter((key) => placeOf(key) === undefined);
  const notices = h(
    "div.notices",
    {},
    distinct([...absent, held === undefined ? found.get("at") : null]).map((key) =>
      absentCommit(key, "has no result in this chart"),
    ),
  );

  const readout = h("div.readout", { "aria-live": "polite" });
  const cells = lines.map(() => h("span"));
  const cursor = chartCursor(
    xs,
    runAt,
    { shade, zoom, held },
    settings.byDate ? 86400 : 1,
    (x, isHeld) => {
      fill(readout, runDescription(timeline, runAt(x), lines, places, x, isHeld));
      lines.forEach((line, i) => {
        const own = traces.filter((trace) => trace.line === line);
        fill(cells[i], valueDescription(own, x, settings));
      });
    },
  );

  const holder = h("div.chart.tall", {
    tabindex: 0,
    role: "application",
    "data-focus": "chart",
    "aria-label": "History chart. Arrow keys move, plus and minus zoom, 0 shows all.",
    keydown: cursor.press,
  });
  const layers = traces.flatMap((trace) => layersOf(trace, settings));
  const measured = settings.lines.includes("measured") ? traces : [];
  mountChart(
    holder,
    {
      padding: [22, 36, 0, 0],
      tzDate: (/** @type {number} */ seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      scales: {
        x: { time: settings.byDate, range: cursor.range },
        y: settings.log ? logScale() : { range: paddedRange },
      },
      axes: [
        historyAxis(timeline, places, settings.byDate),
        valueAxis(settings.unit, settings.log),
      ],
      series: [{}, ...layers.map(({ style }) => style)],
      cursor: {
        x: false,
        y: false,
        points: { show: false },
        drag: { setScale: false },
        bind: { dblclick: () => cursor.showAll },
      },
      hooks: {
        ...cursor.hooks,
        drawAxes: [
          (/** @type {Plot} */ plot) =>
            drawBehind(plot, measured, shade, landmarks(timeline, traces, places)),
        ],
        draw: [
          ...cursor.hooks.draw,
          (/** @type {Plot} */ plot) => drawFailures(plot, traces),
          (/** @type {Plot} */ plot) => drawSteps(plot, measured),
        ],
      },
    },
    [xs, ...layers.map(({ valueAt }) => xs.map(valueAt))],
  );

  const find = (/** @type {any} */ { target }) => {
    const text = target.value.trim();
    const own = placeOf(text, ownRuns);
    const x = own ?? placeOf(text);
    const instead = x === undefined ? "" : " The nearest run is held.";
    const missing = text && own === undefined;
    fill(notices, missing && notice(`${text} has no result in this chart.${instead}`));
    if (x !== undefined) cursor.holdAt(x);
  };
  return [
    h(
      "div.zoom",
      {},
      h("input", {
        "aria-label": "Find a commit",
        placeholder: "Hash or tag",
        spellcheck: "false",
        change: find,
      }),
      h(
        "div.segments",
        { role: "group", "aria-label": "Zoom" },
        h("button", { "aria-label": "Zoom in", click: () => cursor.zoomBy(0.5) }, "+"),
        h("button", { "aria-label": "Zoom out", click: () => cursor.zoomBy(2) }, "−"),
        h("button", { click: cursor.showAll }, "Show all"),
      ),
    ),
    notices,
    holder,
    readout,
    h(
      "ul.legend",
      {},
      lines.map((line, i) => h("li", {}, lineName(line), cells[i])),
    ),
    h(
      "footer.key",
      {},
      markKey(traces, settings),
      h("button.quiet", { click: download }, "Download CSV"),
    ),
  ];
}

/**
 * uPlot breaks a line at null, and draws it on across undefined.
 * @param {Trace} trace
 * @param {ChartSettings} settings
 * @returns {{style: object, valueAt: (x: number) => number | null | undefined}[]}
 */
function layersOf({ line, old, dots, at, failures }, settings) {
  const stroke = line.colour;
  /** @type {(aside: boolean) => (x: number) => number | null | undefined} */
  const values = (aside) => (x) =>
    at.get(x)?.aside === aside ? at.get(x)?.y : failures.has(x) ? null : undefined;
  const isAlone = settings.lines.length === 1;
  const breaks = dots.flatMap((dot, i) => (i && dot.unlinked ? [[dots[i - 1].x, dot.x]] : []));
  /** @type {(plot: Plot, ...rest: any[]) => number[][]} */
  const gaps = (plot, _, __, ___, atNulls) =>
    [...atNulls, ...breaks.map((ends) => ends.map((x) => plot.valToPos(x, "x", true)))].sort(
      (a, b) => a[0] - b[0],
    );
  const code = {
    style: {
      stroke,
      gaps,
      width: isAlone ? 2 : 5,
      alpha: isAlone ? 1 : 0.3,
      points: { show: false },
    },
    valueAt: (/** @type {number} */ x) => {
      const value = values(false)(x);
      return value == null ? value : at.get(x)?.code || null;
    },
  };
  const dash = line.dash.map((length) => length * devicePixelRatio);
  // uPlot's own rule hides a dot that stands alone.
  const points = { size: 5, fill: stroke, space: 12, ...(dots.length < 10 && { show: true }) };
  const ring = { show: true, size: 7, fill: themed("surface") };
  const measured = [
    { style: { stroke, dash, width: 1.6, alpha: old ? 0.45 : 1, points }, valueAt: values(false) },
    { style: { stroke, paths: () => null, points: ring }, valueAt: values(true) },
  ];
  return [
    ...(settings.lines.includes("code") ? [code] : []),
    ...(settings.lines.includes("measured") ? measured : []),
  ];
}

/** @param {Timeline} timeline @param {number[]} places @param {boolean} byDate */
function historyAxis(timeline, places, byDate) {
  const commitLabel = (/** @type {number} */ x) => {
    const commit = timeline.commits[timeline.runs[places.indexOf(x)]?.commit];
    return commit ? `${commit.hash.slice(0, 7)}\n${day(commit.date)}` : "";
  };
  const dateLabel = (/** @type {number} */ x) =>
    minute(1000 * x)
      .replace(" ", "\n")
      .replace("\n00:00 UTC", "");
  const wholeSteps = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((power) => [power, 2 * power, 5 * power]);
  return axis({
    grid: { show: false },
    size: 46,
    space: 110,
    values: (/** @type {Plot} */ _, /** @type {number[]} */ ticks) =>
      ticks.map(byDate ? dateLabel : commitLabel),
    ...(!byDate && { incrs: wholeSteps }),
  });
}

/**
 * @param {Trace[]} traces The versions of one line.
 * @param {number} x
 * @param {ChartSettings} settings
 * @returns {Child}
 */
function valueDescription(traces, x, { unit, lines }) {
  const dot = traces.findLast((trace) => trace.at.has(x))?.at.get(x);
  const failure = traces[0].failures.get(x);
  if (!dot)
    return failure
      ? h("span.bad.reason", {}, `failed: ${failure.reason || "no reason recorded"}`)
      : "–";
  const spread = Math.abs((dot.high - dot.low) / 2 / dot.y);
  return [
    h("strong", {}, quantity(dot.y, unit)),
    Number.isFinite(spread) && h("span.muted", {}, ` ± ${quantity(spread, "share")}`),
    lines.includes("code") &&
      Number.isFinite(dot.code) &&
      h("span.muted", {}, ` · code only ${quantity(dot.code, unit)}`),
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
 * @param {boolean} isHeld
 */
function runDescription(timeline, run, lines, places, x, isHeld) {
  const commit = timeline.commits[run.commit];
  const here = timeline.runs.filter(
    (other, i) => places[i] === x && lines.some((line) => line.runner === other.runner),
  );
  const changes = distinct(here.flatMap((other) => other.changes));
  return [
    h(
      "p.clip",
      {},
      isHeld && [badge("held"), " "],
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
