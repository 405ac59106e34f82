// Compare: two stored runs side by side, of any commits and runners.
"use strict";

const NOTICEABLE = 1.05;
/** @type {Record<string, string>} In the order of the table. */
const OUTCOME_TONES = {
  failed: "bad",
  worse: "bad",
  better: "good",
  "benchmark edited": "info",
  "only in A": "plain",
  "only in B": "plain",
  alike: "plain",
};

/** @param {URLSearchParams} found @returns {Promise<View>} */
async function compareView(found) {
  const timeline = await load(home.timeline);
  const names = runnerNames(timeline.runners);
  /** @type {(side: string, usual: number) => Run[]} */
  const runsOf = (side, usual) => {
    const asked = names.indexOf(found.get(`${side}.runner`) ?? "");
    return timeline.runs.filter((run) => run.runner === (asked < 0 ? usual : asked));
  };
  const runsB = runsOf("b", timeline.runs[timeline.runs.length - 1].runner);
  const b = findRun(runsB, found.get("b")) ?? runsB[runsB.length - 1];
  const runsA = runsOf("a", b.runner);
  const a =
    findRun(runsA, found.get("a")) ??
    runsA.findLast((run) => run !== b && run.commit <= b.commit) ??
    runsA[0];
  const [cases, environments, valuesA, valuesB] = await Promise.all([
    load(timeline.cases),
    load(timeline.environments),
    load(a.values),
    load(b.values),
  ]);
  const rows = comparedRows(cases, valuesA, valuesB, a.runner === b.runner && a.commit !== b.commit);

  // Every choice goes to the address, so that a link keeps its meaning when new results come.
  const chosen = { "a.runner": names[a.runner], a: a.key, "b.runner": names[b.runner], b: b.key };
  /** @type {(side: string, run: Run, runs: Run[]) => Child} */
  const picker = (side, run, runs) =>
    h(
      "div.card.side",
      {},
      h("strong.letter", {}, side.toUpperCase()),
      dropdown(
        "Runner",
        names.map((name) => [name, name]),
        names[run.runner],
        (name) => go({ ...chosen, [`${side}.runner`]: name }),
        `Runner ${side.toUpperCase()}`,
      ),
      dropdown(
        "Commit",
        runOptions(timeline, runs),
        run.key,
        (key) => go({ ...chosen, [side]: key }),
        `Commit ${side.toUpperCase()}`,
      ),
    );

  const everything = found.get("show") === "all";
  const results = h("div.card");
  const search = searchBox("Search cases", (matches) => {
    const shown = rows.filter(
      (row) => matches(row.name) && (everything || row.outcome !== "alike"),
    );
    fill(
      results,
      shown.length
        ? comparedTable(shown)
        : h("p.padded.muted", {}, "No case here differs by more than 5% and its noise."),
    );
  });
  const count = (/** @type {string} */ outcome) =>
    rows.filter((row) => row.outcome === outcome).length;
  const content = [
    h(
      "div.heading",
      {},
      h(
        "div",
        {},
        h("h1", {}, "Compare"),
        h(
          "p.muted",
          {},
          "B against A. A paired ratio leaves out the machine's drift, so it may differ from that of the two values.",
        ),
      ),
      h(
        "div.tally",
        {},
        ["worse", "better", "alike", "failed"].map((outcome) =>
          tally(count(outcome), outcome, OUTCOME_TONES[outcome]),
        ),
      ),
    ),
    h("div.cards.sides", {}, picker("a", a, runsA), picker("b", b, runsB)),
    section(
      "Environment",
      environmentDifference(environments[a.environment], environments[b.environment]),
    ),
    section(
      "Cases",
      h(
        "div.controls",
        {},
        search,
        choice(
          "Show",
          "show",
          [
            ["different", "Different"],
            ["all", "All"],
          ],
          everything ? "all" : "different",
        ),
      ),
      results,
    ),
  ];
  return { title: "Compare", content };
}

/** @param {Values} packed @returns {Figures[]} */
function unpackFigures(packed) {
  const keys = new Int32Array(bytesOf(packed.keys));
  const [values, noise] = [new Float64Array(bytesOf(packed.values)), new Float32Array(bytesOf(packed.noise))];
  const chain = new Int32Array(bytesOf(packed.chain ?? ""));
  const [level, paired] = [packed.level, packed.paired].map((text) => new Float64Array(bytesOf(text ?? "")));
  return Array.from(keys, (key, i) => ({
    key,
    value: values[i],
    noise: noise[i],
    chain: chain[i] ?? NaN,
    level: level[i],
    paired: paired[i],
  }));
}

/**
 * The margins come from analysis/margins.py, whose FIGURES says how two of them join.
 * @param {CaseFacts[]} cases
 * @param {Values} valuesA
 * @param {Values} valuesB
 * @param {boolean} mayLink
 * @returns {Compared[]}
 */
function comparedRows(cases, valuesA, valuesB, mayLink) {
  const [inA, inB] = [valuesA, valuesB].map(
    (values) => new Map(unpackFigures(values).map((point) => [cases[point.key][0], point])),
  );
  const failedInB = new Map(valuesB.failed);
  const failed = new Map(valuesA.failed.map(([name, why]) => [name, `Failed in A. ${why}`]));
  failedInB.forEach((why, name) => failed.set(name, why));
  const factsOf = new Map(cases.map((facts) => [facts[0], facts]));
  const rows = distinct([...inA.keys(), ...inB.keys(), ...failed.keys()]).map((name) => {
    const [a, b] = [inA.get(name), inB.get(name)];
    const [, benchmark, , unit, higher] = factsOf.get(name) ?? [name, "", "", "", false];
    const row = {
      name,
      benchmark,
      unit,
      a: a?.value,
      b: b?.value,
      ratio: NaN,
      size: 0,
      note: failed.get(name) ?? "",
    };
    if (!b) return { ...row, outcome: a && !failedInB.has(name) ? "only in A" : "failed" };
    if (!a) return { ...row, outcome: "only in B" };
    if (cases[a.key][2] !== cases[b.key][2]) return { ...row, outcome: "benchmark edited" };
    const linked = mayLink && a.chain === b.chain;
    const stored = a.value === b.value ? 1 : b.value / a.value;
    const ratio = linked ? Math.exp(b.level - a.level) : stored;
    const margin = Math.sqrt(linked ? Math.abs(b.paired - a.paired) : a.noise + b.noise);
    const size = Math.abs(Math.log(ratio));
    const rises = linked ? ratio > 1 : b.value > a.value;
    const alike = size <= Math.max(Math.log(NOTICEABLE), margin);
    const outcome = alike ? "alike" : rises === higher ? "better" : "worse";
    return { ...row, ratio, size, outcome, note: row.note || (linked ? "paired" : "") };
  });
  const order = Object.keys(OUTCOME_TONES);
  return rows.sort(
    (x, y) => order.indexOf(x.outcome) - order.indexOf(y.outcome) || y.size - x.size,
  );
}

/** @param {Compared[]} rows */
function comparedTable(rows) {
  const link = (/** @type {Compared} */ row) =>
    row.benchmark && address("benchmarks", { name: row.benchmark, case: row.name });
  return table(
    "compare",
    [
      {
        title: "Case",
        value: (row) => row.name,
        show: (row) => h("a", { href: link(row) || null }, dottedName(row.name)),
      },
      {
        title: "B over A",
        number: true,
        value: (row) => row.ratio,
        show: (row) => h("strong", {}, change(row.ratio)),
      },
      { title: "A", number: true, value: (row) => row.a, show: (row) => quantity(row.a, row.unit) },
      { title: "B", number: true, value: (row) => row.b, show: (row) => quantity(row.b, row.unit) },
      { title: "Unit", csvOnly: true, value: (row) => row.unit },
      {
        title: "Outcome",
        value: (row) => row.outcome,
        show: (row) => [
          badge(row.outcome, OUTCOME_TONES[row.outcome]),
          " ",
          row.note.slice(0, 200),
        ],
      },
    ],
    rows,
  );
}

/** @param {Fact[]} factsA @param {Fact[]} factsB */
function environmentDifference(factsA, factsB) {
  const named = (/** @type {Fact[]} */ facts) =>
    new Map(
      facts.map(([scope, key, value]) => [scope === "asv" ? key : `${scope}: ${key}`, value]),
    );
  const [a, b] = [named(factsA), named(factsB)];
  const different = distinct([...a.keys(), ...b.keys()]).filter((key) => a.get(key) !== b.get(key));
  return h(
    "div.card",
    {},
    different.length
      ? table(
          "environment",
          [
            { title: "What", value: (key) => key },
            { title: "A", value: (key) => a.get(key) ?? "–" },
            { title: "B", value: (key) => b.get(key) ?? "–" },
          ],
          different,
        )
      : h(
          "p.padded.muted",
          {},
          `The same on both sides, in the ${counted(a.size, "fact")} recorded.`,
        ),
  );
}
