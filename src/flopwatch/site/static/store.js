// Loads the data that site/store.py wrote.
"use strict";

const FOLDER = new URL(".", /** @type {HTMLScriptElement} */ (document.currentScript).src);
/** @type {Map<string, Promise<any[]>>} */
const dataFiles = new Map();
/** @type {Map<string, (items: any[]) => void>} */
const awaited = new Map();

/**
 * Each data file is a call of this.
 * @param {string} name
 * @param {any[]} items
 */
function receive(name, items) {
  awaited.get(name)?.(items);
}

/** @template T @param {Ref<T>} reference @returns {Promise<T>} */
async function load(reference) {
  const [name, index] = reference.split("/");
  const file =
    dataFiles.get(name) ??
    new Promise((resolve, reject) => {
      awaited.set(name, resolve);
      const script = document.createElement("script");
      script.src = new URL(`data-${name}.js`, FOLDER).href;
      script.onerror = () => {
        dataFiles.delete(name);
        const error = new Error("Part of the site did not load. It may have been published again.");
        complain(error);
        reject(error);
      };
      document.head.append(script);
    });
  dataFiles.set(name, file);
  return (await file)[Number(index)];
}

/** @template T @param {Paged<T>} paged @returns {Promise<T[]>} */
async function allRows(paged) {
  return paged.rest ? [...paged.rows, ...(await load(paged.rest))] : paged.rows;
}

/** @param {string} text */
function bytesOf(text) {
  return Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer;
}

/** @param {Packed & {code?: string}} packed @returns {Point[]} */
function unpack(packed) {
  const values = new Float64Array(bytesOf(packed.values));
  const low = new Float32Array(bytesOf(packed.low));
  const high = new Float32Array(bytesOf(packed.high));
  const code = new Float64Array(bytesOf(packed.code ?? ""));
  const single = new Uint8Array(bytesOf(packed.single));
  return Array.from(new Int32Array(bytesOf(packed.keys)), (key, i) => ({
    key,
    value: values[i],
    low: low[i],
    high: high[i],
    code: code[i] ?? NaN,
    single: single[i] > 0,
  }));
}

/**
 * Find a run by its key, or else the last run of a commit, by its hash or a tag.
 * @param {Timeline} timeline
 * @param {Run[]} runs
 * @param {string | null} key
 */
function findRun(timeline, runs, key) {
  if (!key) return undefined;
  const start = key.split("@")[0].toLowerCase();
  const last = (/** @type {(commit: Commit) => boolean} */ fits) =>
    runs.findLast((run) => fits(timeline.commits[run.commit]));
  return (
    runs.find((run) => run.key === key) ??
    last(({ tags }) => tags.includes(key)) ??
    last(({ hash }) => start.length >= 4 && hash.startsWith(start))
  );
}

/**
 * A machine's name stands for all of its environments.
 * @param {string[]} names
 */
function runnersNamed(names) {
  return [...home.runners.keys()].filter((i) =>
    names.some((name) => name === home.runners[i].key || name === home.runners[i].machine),
  );
}
