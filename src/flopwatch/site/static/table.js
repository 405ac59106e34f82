// Tables, each of which downloads as CSV.
"use strict";

const ROWS_AT_FIRST = 100;

/** @param {string} name @param {(string | number | null | undefined)[][]} rows */
function downloadCsv(name, rows) {
  const field = (/** @type {string | number | null | undefined} */ value) => {
    if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
    // A spreadsheet would run text that starts like a formula.
    const text = /^[\t\r]|^\s*[=+\-@]/.test(value) ? `'${value}` : value;
    return `"${text.replaceAll('"', '""')}"`;
  };
  const csv = rows.map((row) => `${row.map(field).join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", csv], { type: "text/csv" }));
  h("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * `name` is the CSV file's. A column's `value` goes to the file, and its `show` to the page.
 * @template T
 * @param {string} name
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 */
function table(name, columns, rows) {
  const shown = columns.filter((column) => !column.csvOnly);
  const align = (/** @type {Column<T>} */ column) => ({ class: column.number && "number" });
  const draw = (/** @type {T} */ row) =>
    h(
      "tr",
      {},
      shown.map((column) =>
        h(
          "td",
          { ...align(column), "data-label": column.title },
          column.show ? column.show(row) : String(column.value(row) ?? ""),
        ),
      ),
    );
  const { open } = visit;
  const first = open.has(name) ? rows : rows.slice(0, ROWS_AT_FIRST);
  const body = h("tbody", {}, first.map(draw));
  const showAll = () => {
    open.add(name);
    fill(body, rows.map(draw));
    more.remove();
  };
  const more = h(
    "button.quiet",
    { click: showAll },
    `Show all ${rows.length.toLocaleString("en")}`,
  );
  const save = () =>
    downloadCsv(name, [
      columns.map((column) => column.title),
      ...rows.map((row) => columns.map((column) => column.value(row))),
    ]);
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      shown.map((column) => h("th", align(column), column.title)),
    ),
  );
  return h(
    "div.table",
    {},
    h("div.scroll", {}, h("table", { "aria-label": name }, head, body)),
    h(
      "footer",
      {},
      rows.length > first.length && more,
      h("button.quiet", { click: save }, "Download CSV"),
    ),
  );
}

/**
 * The page names a runner by its hardware, and the file as it is stored.
 * @template T
 * @param {(row: T) => number} of
 * @returns {Column<T>[]}
 */
function runnerColumns(of, prefix = "") {
  return [
    {
      title: `${prefix}Runner`,
      csvOnly: prefix !== "",
      value: (row) => home.runners[of(row)].label,
    },
    { title: `${prefix}Machine`, csvOnly: true, value: (row) => home.runners[of(row)].machine },
    {
      title: `${prefix}Environment`,
      csvOnly: true,
      value: (row) => home.runners[of(row)].environment,
    },
  ];
}
