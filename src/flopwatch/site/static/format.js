// Numbers, dates and names as people read them.
"use strict";

/** @type {[number, string][]} */
const TIME_UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];
/** @type {[number, string][]} */
const PREFIXES = [
  [1e15, "P"],
  [1e12, "T"],
  [1e9, "G"],
  [1e6, "M"],
  [1e3, "k"],
  [1, ""],
];

/** @param {number} value @param {[number, string][]} steps @param {number} digits */
function scaled(value, steps, digits) {
  const size = Math.abs(Number(value.toPrecision(digits)));
  const [scale, label] = steps.find(([step]) => size >= step) ?? steps[steps.length - 1];
  return `${Number((value / scale).toPrecision(digits))} ${label}`;
}

/** @param {number | null | undefined} value @param {string} unit */
function quantity(value, unit, digits = 3) {
  if (value == null || !Number.isFinite(value)) return "–";
  if (unit === "share") return `${Number((100 * value).toPrecision(2))}%`;
  if (unit === "speedup") return `${Number(value.toPrecision(digits))}x`;
  if (value === 0) return "0";
  if (unit === "seconds") return scaled(value, TIME_UNITS, digits);
  if (unit === "bytes") return `${scaled(value, PREFIXES, digits)}B`;
  if (unit === "FLOP/s" || unit === "B/s") return scaled(value, PREFIXES, digits) + unit;
  const rounded = Number(value.toPrecision(digits));
  const isBare = ["", "unit", "relative error"].includes(unit);
  // The unit may have a prefix of its own.
  const number =
    Math.abs(value) < 1e-3 || Math.abs(value) >= (isBare ? 1e18 : 1e9)
      ? rounded.toExponential()
      : isBare
        ? scaled(value, PREFIXES, digits).replace(" ", "")
        : rounded.toLocaleString("en", { maximumSignificantDigits: digits });
  return isBare ? number : `${number} ${unit}`;
}

/** @param {number | null} ratio */
function change(ratio) {
  if (ratio == null || !(ratio > 0 && ratio < Infinity)) return "–";
  if (ratio >= 2) return `${Number(ratio.toPrecision(3))}x`;
  return `${ratio >= 1 ? "+" : "-"}${Math.abs(100 * (ratio - 1)).toFixed(1)}%`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} time */
function day(time) {
  return new Date(time).toISOString().slice(0, 10);
}

/** @param {number} time */
function minute(time) {
  return `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

/** @param {number} time */
function timestamp(time) {
  return `${new Date(time).toISOString().slice(0, 19)}Z`;
}

/** @param {number} time */
function age(time) {
  const days = Math.floor((Date.now() - time) / 86_400_000);
  if (days < 1) return "in the last day";
  if (days < 60) return `${counted(days, "day")} ago`;
  return `${days < 730 ? counted(Math.floor(days / 30.4), "month") : counted(Math.floor(days / 365), "year")} ago`;
}

/** @param {boolean} rises @param {Direction} better */
function toneOf(rises, better) {
  return !better ? "info" : rises === (better === "higher") ? "good" : "bad";
}

/** The words of a search. @param {string} text */
function wordsOf(text) {
  return text
    .toLowerCase()
    .split(/[\s(),']+/)
    .filter(Boolean);
}

/** @template T @param {Iterable<T>} items */
function distinct(items) {
  return [...new Set(items)];
}
