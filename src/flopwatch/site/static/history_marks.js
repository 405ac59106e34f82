// What the history chart shows besides its lines: spread, steps, tags and other landmarks.
"use strict";

/**
 * @param {Timeline} timeline
 * @param {Trace[]} traces
 * @param {number[]} places
 * @returns {Landmark[]}
 */
function landmarks(timeline, traces, places) {
  const runners = new Set(traces.map((trace) => trace.line.runner));
  /** @type {Landmark[]} */
  const marks = [];
  traces.forEach(({ edited, dots }, i) => {
    if (!edited || !dots.length) return;
    // The new version may have been run on old commits too.
    const end = traces[i - 1].dots.at(-1)?.x ?? -Infinity;
    const { x } = dots.find((dot) => dot.x > end) ?? dots[0];
    marks.push({ x, label: "measured differently", tone: "accent" });
  });
  timeline.runs.forEach((run, i) => {
    const { tags } = timeline.commits[run.commit];
    if (run.changes.length && runners.has(run.runner))
      marks.push({ x: places[i], label: "◆", tone: "warn" });
    if (tags.length && timeline.runs[i - 1]?.commit !== run.commit)
      marks.push({ x: places[i], label: tags[tags.length - 1], tone: "muted" });
  });
  return marks;
}

/**
 * Draw within the plotting area, in the canvas's own pixels.
 * @param {Plot} plot
 * @param {() => void} paint
 */
function clipped(plot, paint) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  paint();
  ctx.restore();
}

/**
 * @param {Plot} plot
 * @param {Trace[]} traces
 * @param {number[] | null} shade
 * @param {Landmark[]} marks
 */
function drawBehind(plot, traces, shade, marks) {
  const { ctx, bbox } = plot;
  const px = devicePixelRatio;
  const left = (/** @type {number} */ x) => plot.valToPos(x, "x", true);
  clipped(plot, () => {
    if (shade) {
      ctx.fillStyle = themed("shade");
      ctx.fillRect(
        left(shade[0]) - 2 * px,
        bbox.top,
        left(shade[1]) - left(shade[0]) + 4 * px,
        bbox.height,
      );
    }
    ctx.globalAlpha = 0.16;
    for (const { line, spread } of traces.flatMap(bandsOf)) {
      ctx.beginPath();
      for (const dot of spread) ctx.lineTo(left(dot.x), plot.valToPos(dot.low, "y", true));
      for (const dot of spread.reverse())
        ctx.lineTo(left(dot.x), plot.valToPos(dot.high, "y", true));
      ctx.fillStyle = line.colour;
      ctx.fill();
    }
  });

  ctx.save();
  ctx.font = `${11 * px}px ${themed("font")}`;
  ctx.textAlign = "center";
  ctx.textBaseline = "bottom";
  ctx.lineWidth = px;
  ctx.setLineDash([3 * px, 4 * px]);
  /** @type {number[][]} */
  const labelled = [];
  for (const { x, label, tone } of marks) {
    const at = left(x);
    if (at < bbox.left || at > bbox.left + bbox.width) continue;
    ctx.fillStyle = ctx.strokeStyle = themed(tone);
    ctx.globalAlpha = 0.55;
    ctx.beginPath();
    ctx.moveTo(at, bbox.top);
    ctx.lineTo(at, bbox.top + bbox.height);
    ctx.stroke();
    ctx.globalAlpha = 1;
    const half = ctx.measureText(label).width / 2 + 3 * px;
    if (labelled.every(([start, end]) => at + half < start || at - half > end)) {
      labelled.push([at - half, at + half]);
      ctx.fillText(label, at, bbox.top - 4 * px);
    }
  }
  ctx.restore();
}

/** A failure breaks the band, as it does the line. @param {Trace} trace */
function bandsOf({ line, at, failures }) {
  const bands = [{ line, spread: /** @type {Dot[]} */ ([]) }];
  for (const x of [...at.keys(), ...failures.keys()].sort((a, b) => a - b)) {
    const dot = at.get(x);
    if (!dot) bands.push({ line, spread: [] });
    else if (!dot.aside && Number.isFinite(dot.low + dot.high)) bands.at(-1)?.spread.push(dot);
  }
  return bands;
}

/**
 * An arrowhead on the new level, pointing the way that the line went.
 * @param {Plot} plot
 * @param {Trace[]} traces
 */
function drawSteps(plot, traces) {
  const { ctx } = plot;
  const size = 6.5 * devicePixelRatio;
  clipped(plot, () => {
    ctx.setLineDash([]);
    ctx.lineWidth = 1.5 * devicePixelRatio;
    ctx.strokeStyle = themed("surface");
    for (const step of traces.flatMap((trace) => trace.steps)) {
      const [x, y] = [plot.valToPos(step.x, "x", true), plot.valToPos(step.now, "y", true)];
      const tip = step.now > step.old ? -size : size;
      ctx.beginPath();
      ctx.moveTo(x, y + tip);
      ctx.lineTo(x - size, y - 0.8 * tip);
      ctx.lineTo(x + size, y - 0.8 * tip);
      ctx.closePath();
      ctx.fillStyle = themed(step.tone === "info" ? "accent" : step.tone);
      ctx.fill();
      ctx.stroke();
    }
  });
}

/**
 * A cross at the foot of the chart for each failure, and a dot where the line breaks off or goes on.
 * @param {Plot} plot
 * @param {Trace[]} traces
 */
function drawFailures(plot, traces) {
  const { ctx, bbox } = plot;
  const size = 3.5 * devicePixelRatio;
  const foot = bbox.top + bbox.height - 2 * size;
  clipped(plot, () => {
    ctx.setLineDash([]);
    ctx.lineWidth = 1.5 * devicePixelRatio;
    ctx.strokeStyle = themed("bad");
    for (const { line, at, failures } of traces.filter((trace) => trace.failures.size)) {
      const xs = [...at.keys(), ...failures.keys()].sort((a, b) => a - b);
      ctx.fillStyle = line.colour;
      xs.forEach((place, i) => {
        const [x, dot] = [plot.valToPos(place, "x", true), at.get(place)];
        ctx.beginPath();
        if (!dot) {
          for (const side of [-size, size]) {
            ctx.moveTo(x - size, foot - side);
            ctx.lineTo(x + size, foot + side);
          }
          ctx.stroke();
        } else if (failures.has(xs[i - 1]) || failures.has(xs[i + 1])) {
          ctx.arc(x, plot.valToPos(dot.y, "y", true), 0.8 * size, 0, 7);
          ctx.fill();
        }
      });
    }
  });
}

/**
 * The key has the arrows that are drawn: on a rate, a slowdown points down.
 * @param {Trace[]} traces
 * @param {ChartSettings} settings
 */
function markKey(traces, settings) {
  /** @type {Record<string, string>} */
  const meanings = { bad: "worse", good: "better", info: "changed" };
  const arrows = traces.flatMap(({ steps }) =>
    steps.map(({ now, old, tone }) => `${tone} ${now > old ? "▲" : "▼"}`),
  );
  const band = settings.unit === "speedup" ? "the 99% interval" : "the quartiles";
  /** @type {(tone: string, mark: string, meaning: string) => Child} */
  const entry = (tone, mark, meaning) => h("span", {}, h(`span.${tone}`, {}, mark), ` ${meaning}`);
  return h(
    "p.meta",
    {},
    distinct(arrows)
      .sort()
      .map((arrow) => arrow.split(" "))
      .map(([tone, mark]) => entry(tone, mark, meanings[tone])),
    traces.some(({ failures }) => failures.size) && entry("bad", "×", "failed"),
    settings.lines.length > 1 && entry("muted", "━", "wide and pale: code only"),
    entry("warn", "◆", "environment changed"),
    entry("muted", "○", "quick run, or on no branch"),
    h("span", {}, `Bands span ${band}. Drag to zoom, click to hold.`),
  );
}
