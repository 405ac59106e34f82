// What all charts share: colours from the style sheet, axes, and following the page's width.
"use strict";

/** @type {(() => void)[]} Called when the view is left. */
const cleanups = [];

/** @param {string} name */
function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Round ticks for a logarithmic axis, however little or much it spans.
 * @param {number} min
 * @param {number} max
 */
function logTicks(min, max, most = 7) {
  const decades = Math.log10(max / min);
  const ticks = [];
  if (decades < 0.8) {
    const rough = (max - min) / 5;
    const unit = 10 ** Math.floor(Math.log10(rough));
    const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
    for (let i = Math.ceil(min / step); i * step <= max; i++) ticks.push(i * step);
    return ticks;
  }
  const stride = Math.ceil(decades / most);
  for (
    let power = stride * Math.floor(Math.log10(min) / stride);
    10 ** power <= max;
    power += stride
  ) {
    ticks.push(...(3 * decades <= most ? [1, 2, 5] : [1]).map((factor) => factor * 10 ** power));
  }
  return ticks.filter((tick) => tick >= min && tick <= max);
}

/** @param {number} margin A share of the range, at each end. */
function logScale(margin = 0.08) {
  const range = (/** @type {Plot} */ _, /** @type {number} */ min, /** @type {number} */ max) => {
    const factor = Math.max((max / min) ** margin, 1.03);
    return min > 0 ? [min / factor, max * factor] : [1, 10];
  };
  return { time: false, distr: 3, range };
}

/** @param {object} options */
function axis(options) {
  return {
    stroke: themed("muted"),
    font: `12px ${themed("font")}`,
    grid: { stroke: themed("grid"), width: 1 },
    ticks: { show: false },
    ...options,
  };
}

/** @param {number} most @returns {object} */
function logAxis(most) {
  return {
    splits: (
      /** @type {Plot} */ _,
      /** @type {number} */ __,
      /** @type {number} */ min,
      /** @type {number} */ max,
    ) => logTicks(min, max, most),
    filter: (/** @type {Plot} */ _, /** @type {number[]} */ ticks) => ticks,
  };
}

/** @param {string} unit @param {boolean} log */
function valueAxis(unit, log) {
  return axis({
    ...(log ? logAxis(7) : { space: 48 }),
    values: (/** @type {Plot} */ _, /** @type {number[]} */ ticks) =>
      ticks.map((tick) => quantity(tick, unit, 4)),
    size: (/** @type {Plot} */ _, /** @type {string[] | null} */ labels) =>
      14 + 7 * Math.max(4, ...(labels ?? []).map((label) => label.length)),
  });
}

/**
 * Draw a chart in `holder` once that has a width. Legends are separate, so none covers the data.
 * @param {HTMLElement} holder
 * @param {object} options
 * @param {(number | null | undefined)[][]} data
 * @returns {Promise<Plot>}
 */
function mountChart(holder, options, data) {
  return new Promise((resolve) => {
    /** @type {Plot | undefined} */
    let plot;
    const observer = new ResizeObserver(() => {
      const size = { width: holder.clientWidth, height: holder.clientHeight };
      if (plot) plot.setSize(size);
      else if (size.width)
        resolve((plot = new uPlot({ ...size, legend: { show: false }, ...options }, data, holder)));
    });
    observer.observe(holder);
    cleanups.push(() => {
      observer.disconnect();
      plot?.destroy();
    });
  });
}
