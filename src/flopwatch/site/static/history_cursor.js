// Which part of the history chart is in view, and which run is under its crosshair.
"use strict";

const AROUND = 60; // runs that are shown at first on each side of a shaded range
const DRAG = 4; // pixels

/**
 * The address holds both as runs, so it keeps its meaning when other results come.
 * @param {number[]} xs The places that have a value or a failure, in order.
 * @param {(x: number) => Run} runAt
 * @param {{shade: number[] | null, zoom: number[] | "all" | null, held: number | undefined}} asked
 * @param {number} leastMargin
 * @param {(x: number, held: boolean) => void} describe
 */
function chartCursor(xs, runAt, asked, leastMargin, describe) {
  const framed = (/** @type {number[]} */ shown) => {
    const margin = 0.015 * (shown[shown.length - 1] - shown[0]) || leastMargin;
    return [shown[0] - margin, shown[shown.length - 1] + margin];
  };
  const nearest = (/** @type {number} */ x) =>
    xs.reduce((best, other, i) => (Math.abs(other - x) < Math.abs(xs[best] - x) ? i : best), 0);
  const whole = framed(xs);
  const { shade } = asked;
  let zoom = whole;
  if (Array.isArray(asked.zoom)) zoom = framed(asked.zoom);
  else if (shade && !asked.zoom) {
    const [first, last] = shade.map(nearest);
    zoom = framed(xs.slice(Math.max(0, first - AROUND), last + AROUND));
  }
  const inView = () => xs.filter((x) => zoom[0] <= x && x <= zoom[1]);
  let held = asked.held !== undefined;
  let index = nearest(asked.held ?? shade?.[1] ?? zoom[1]);
  /** @type {Plot | undefined} */
  let plot;
  const hair = h("div.hair");

  function show(at = index) {
    index = at;
    describe(xs[index], held);
    hair.hidden = xs[index] < zoom[0] || zoom[1] < xs[index];
    hair.classList.toggle("held", held);
    hair.style.left = `${plot?.valToPos(xs[index], "x")}px`;
  }

  /** @param {number[]} range */
  function zoomTo([min, max]) {
    const next = [Math.max(min, whole[0]), Math.min(max, whole[1])];
    if (xs.filter((x) => next[0] <= x && x <= next[1]).length < Math.min(2, xs.length)) return;
    zoom = next;
    const shown = inView();
    const ends = [shown[0], shown[shown.length - 1]].map((x) => runAt(x).key);
    remember({ zoom: shown.length === xs.length ? "all" : ends.join("~") });
    plot?.setScale("x", { min: zoom[0], max: zoom[1] });
  }

  /** @param {number} factor */
  function zoomBy(factor) {
    const centre = Math.min(Math.max(xs[index], zoom[0]), zoom[1]);
    zoomTo(zoom.map((x) => centre + (x - centre) * factor));
  }

  /** @param {number} at */
  function hold(at, holds = true) {
    held = holds;
    index = Math.min(Math.max(at, 0), xs.length - 1);
    remember({ at: held ? runAt(xs[index]).key : null });
    const outside = Math.min(xs[index] - zoom[0], 0) + Math.max(xs[index] - zoom[1], 0);
    if (outside) zoomTo(zoom.map((x) => x + outside));
    if (!inView().includes(xs[index])) zoomTo(whole);
    show();
  }

  /** @param {Plot} mounted */
  function attach(mounted) {
    plot = mounted;
    const { over } = mounted;
    const under = (/** @type {MouseEvent} */ event) => {
      const x = mounted.posToVal(event.clientX - over.getBoundingClientRect().left, "x");
      const shown = inView();
      return nearest(Math.min(Math.max(x, shown[0]), shown[shown.length - 1]));
    };
    let pressedAt = 0;
    over.append(hair);
    over.addEventListener("pointerdown", (event) => (pressedAt = event.clientX));
    over.addEventListener("pointermove", (event) => held || show(under(event)));
    over.addEventListener("click", (event) => {
      const at = under(event);
      if (Math.abs(event.clientX - pressedAt) <= DRAG) hold(at, !held || at !== index);
    });
  }

  /** @param {Plot} dragged */
  function select(dragged) {
    const { left, width } = dragged.select;
    dragged.setSelect({ width: 0, height: 0 }, false);
    if (width > DRAG) zoomTo([dragged.posToVal(left, "x"), dragged.posToVal(left + width, "x")]);
  }

  const showAll = () => zoomTo(whole);
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => hold(index - 1),
    ArrowRight: () => hold(index + 1),
    Home: () => hold(0),
    End: () => hold(xs.length),
    Escape: () => hold(index, false),
    "+": () => zoomBy(0.5),
    "=": () => zoomBy(0.5),
    "-": () => zoomBy(2),
    0: showAll,
  };
  /** @param {KeyboardEvent} event */
  function press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  }

  show();
  return {
    range: () => zoom,
    hooks: { init: [attach], draw: [() => show()], setSelect: [select] },
    holdAt: (/** @type {number} */ x) => hold(nearest(x)),
    zoomBy,
    showAll,
    press,
  };
}
