// Benchmarks: the list, with search and filters.
"use strict";

/** @param {URLSearchParams} found @returns {Promise<View>} */
async function benchmarksView(found) {
  const all = await load(home.benchmarks);
  const [device, unit, state] = ["device", "unit", "state"].map((key) => found.get(key));
  const runners = runnersNamed(found.getAll("runner"));
  const isChosen = (/** @type {number} */ runner) => !runners.length || runners.includes(runner);
  const kept = all
    .filter((row) => (!device || row.devices.includes(device)) && (!unit || row.unit === unit))
    .filter((row) => row.runners.some(isChosen))
    .sort((a, b) => Number(a.retired) - Number(b.retired));

  const list = h("div.cards.tiles");
  const count = h("p.muted", { "aria-live": "polite" });
  const search = searchBox("Search names and parameters", (matches) => {
    const tiles = kept
      .filter((row) => matches([row.name, ...row.labels].join(" ")))
      .flatMap((row) => {
        const regressed = row.regressed.filter(
          ([name, own, runner]) => (!device || own === device) && isChosen(runner) && matches(name),
        );
        const own = regressed.length ? "regressed" : row.retired ? "retired" : "steady";
        return !state || state === own ? [benchmarkTile(row, regressed, query())] : [];
      });
    fill(count, `${tiles.length} of ${counted(all.length, "benchmark")}`);
    fill(
      list,
      tiles.length ? tiles : emptyState("No benchmark matches", "Try fewer words or filters."),
    );
  });
  const content = [
    h("div.heading", {}, h("div", {}, h("h1", {}, "Benchmarks"), count)),
    absentRunners(found.getAll("runner")),
    h(
      "div.controls",
      {},
      search,
      filter("Device", "device", distinct(all.flatMap((row) => row.devices)), found),
      runnerFilter(found),
      filter("Unit", "unit", distinct(all.map((row) => row.unit)), found),
      filter("State", "state", ["regressed", "steady", "retired"], found),
    ),
    list,
  ];
  return { title: "Benchmarks", content };
}

/**
 * It leads to what was searched for.
 * @param {BenchmarkRow} row
 * @param {BenchmarkRow["regressed"]} regressed
 * @param {URLSearchParams} found
 */
function benchmarkTile(row, regressed, found) {
  const [name, , runner] = (found.get("state") === "regressed" && regressed[0]) || [];
  const href = address("benchmarks", {
    name: row.name,
    case: name ?? null,
    q: found.get("q"),
    "p.device": found.get("device"),
    runner: runner === undefined ? found.getAll("runner") : home.runners[runner].key,
  });
  const events = distinct(regressed.flatMap((each) => each[3])).length;
  return h(
    "a.card.tile",
    { href },
    h("h3", {}, dottedName(row.name)),
    sparkline(row.spark, row.retired ? "var(--muted)" : undefined),
    h(
      "p.meta",
      {},
      events > 0 && badge(counted(events, "open event"), "bad"),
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
