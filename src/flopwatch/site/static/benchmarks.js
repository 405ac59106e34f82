// Benchmarks: the list, with search and filters.
"use strict";

/** @param {URLSearchParams} found @returns {Promise<View>} */
async function benchmarksView(found) {
  const all = await load(home.benchmarks);
  /** @type {(label: string, key: string, values: string[]) => Child} */
  const filter = (label, key, values) =>
    values.length > 1 &&
    dropdown(
      label,
      [["", "All"], ...values.map((value) => /** @type {[string, string]} */ ([value, value]))],
      found.get(key) ?? "",
      (value) => go({ [key]: value || null }),
    );
  const passes = (/** @type {string} */ key, /** @type {string[]} */ values) =>
    !found.get(key) || values.includes(found.get(key) ?? "");
  const state = (/** @type {BenchmarkRow} */ row) =>
    row.retired ? "retired" : row.events ? "regressed" : "steady";
  const kept = all
    .filter((row) => passes("device", row.devices) && passes("machine", row.machines))
    .filter((row) => passes("unit", [row.unit]) && passes("state", [state(row)]))
    .sort((a, b) => Number(a.retired) - Number(b.retired));

  const tiles = kept.map((row) => ({
    text: [row.name, ...row.labels].join(" "),
    tile: benchmarkTile(row, found),
  }));
  const list = h("div.cards.tiles");
  const count = h("p.muted", { "aria-live": "polite" });
  const search = searchBox("Search names and parameters", (matches) => {
    const shown = tiles.filter(({ text }) => matches(text));
    fill(count, `${shown.length} of ${counted(all.length, "benchmark")}`);
    fill(
      list,
      shown.length
        ? shown.map(({ tile }) => tile)
        : emptyState("No benchmark matches", "Try fewer words or filters."),
    );
  });
  const content = [
    h("div.heading", {}, h("div", {}, h("h1", {}, "Benchmarks"), count)),
    h(
      "div.controls",
      {},
      search,
      filter("Device", "device", distinct(all.flatMap((row) => row.devices))),
      filter("Machine", "machine", distinct(all.flatMap((row) => row.machines))),
      filter("Unit", "unit", distinct(all.map((row) => row.unit))),
      filter("State", "state", distinct(all.map(state))),
    ),
    list,
  ];
  return { title: "Benchmarks", content };
}

/** @param {BenchmarkRow} row @param {URLSearchParams} found */
function benchmarkTile(row, found) {
  const href = address("benchmarks", { name: row.name, "p.device": found.get("device") });
  return h(
    "a.card.tile",
    { href },
    h("h3", {}, dottedName(row.name)),
    sparkline(row.spark, row.retired ? "var(--muted)" : undefined),
    h(
      "p.meta",
      {},
      row.events > 0 && badge(counted(row.events, "regression"), "bad"),
      row.retired && badge("no longer run"),
      h("span", {}, `${counted(row.cases, "case")} · ${row.unit}`),
      h(
        "span.dots",
        { title: row.devices.join(", ") },
        row.devices.map((device) => h("i.dot", { style: `background:${deviceColour(device)}` })),
      ),
    ),
  );
}
