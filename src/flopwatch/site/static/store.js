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
        reject(
          new Error(
            "Part of the site did not load. It may have been published again: reload the page.",
          ),
        );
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

/** @param {Packed} packed @returns {Point[]} */
function unpack(packed) {
  const values = new Float64Array(bytesOf(packed.values));
  const low = new Float32Array(bytesOf(packed.low));
  const high = new Float32Array(bytesOf(packed.high));
  const single = new Uint8Array(bytesOf(packed.single));
  return Array.from(new Int32Array(bytesOf(packed.keys)), (key, i) => ({
    key,
    value: values[i],
    low: low[i],
    high: high[i],
    single: single[i] > 0,
  }));
}

/**
 * Find a run by its key, or else the last run of the commit that the key starts with.
 * @param {Run[]} runs
 * @param {string | null} key
 */
function findRun(runs, key) {
  if (!key) return undefined;
  const commit = key.split("@")[0].slice(0, 12);
  return runs.find((run) => run.key === key) ?? runs.findLast((run) => run.key.startsWith(commit));
}
