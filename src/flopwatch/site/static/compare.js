// Compare: two stored runs side by side, of any commits and runners.
"use strict";

const NOTICEABLE = 1.05;
/** @type {Record<string, string>} In the order of the table. */
const OUTCOME_TONES = {
  failed: "bad",
  worse: "bad",
  changed: "info",
  better: "good",
  "failed in both": "warn",
  "measured differently": "info",
  "only in A": "plain",
  "only in B": "plain",
  alike: "plain",
};

/** @param {URLSearchParams} found @returns {Promise<View>} */
async function compareView(found) {
  const timeline = await load(home.timeline);
  const runners = distinct(timeline.runs.map((run) => run.runner)).sort((x, y) => x - y);
  /** @type {(side: string, usual: number) => Run[]} */
  const runsOf = (side, usual) => {
    const named = runnersNamed(found.getAll(`${side}.runner`)).filter((each) =>
      runners.includes(each),
    );
    const likely = timeline.runs.filter((run) =>
      (named.length ? named : [usual]).includes(run.runner),
    );
    const key = found.get(side);
    const own =
      findRun(timeline, likely, key) ??
      (named.length ? undefined : findRun(timeline, timeline.runs, key));
    const { runner } = own ?? likely[likely.length - 1];
    return timeline.runs.filter((run) => run.runner === runner);
  };
  const runsB = runsOf("b", timeline.runs[timeline.runs.length - 1].runner);
  const b = findRun(timeline, runsB, found.get("b")) ?? runsB[runsB.length - 1];
  const runsA = runsOf("a", b.runner);
  const a =
    findRun(timeline, runsA, found.get("a")) ??
    runsA.findLast((run) => run !== b && run.commit <= b.commit) ??
    runsA[0];
  const notices = Object.entries({ a: runsA, b: runsB }).map(([side, runs]) => [
    absentRunners(found.getAll(`${side}.runner`), runners),
    !findRun(timeline, runs, found.get(side)) &&
      absentCommit(
        found.get(side),
        `this runner has not measured. ${side.toUpperCase()} is another commit`,
      ),
  ]);
  const [cases, environments, valuesA, valuesB] = await Promise.all([
    load(timeline.cases),
    load(timeline.environments),
    load(a.values),
    load(b.values),
  ]);
  const skips = await Promise.all(
    [valuesA, valuesB].map(({ skipped }) => (skipped ? load(skipped) : [])),
  );
  const rows = comparedRows(
    cases,
    [valuesA, valuesB],
    skips,
    a.runner === b.runner && a.commit !== b.commit,
  );

  // Every choice goes to the address, so that a link keeps its meaning when new results come.
  const chosen = {
    "a.runner": home.runners[a.runner].key,
    a: a.key,
    "b.runner": home.runners[b.runner].key,
    b: b.key,
  };
  if (notices.flat(2).every((each) => !each)) remember(chosen);
  /** @type {(side: string, run: Run, runs: Run[]) => Child} */
  const picker = (side, run, runs) =>
    h(
      "div.card.side",
      {},
      h("strong.letter", {}, side.toUpperCase()),
      dropdown(
        "Runner",
        runnerOptions(runners),
        home.runners[run.runner].key,
        (name) => {
          const theirs = timeline.runs.filter((other) => home.runners[other.runner].key === name);
          const next = findRun(timeline, theirs, run.key) ?? theirs[theirs.length - 1];
          go({ ...chosen, [`${side}.runner`]: name, [side]: next.key });
        },
        `Runner ${side.toUpperCase()}`,
      ),
      dropdown(
        "Commit",
        runOptions(timeline, runs),
        run.key,
        (key) => go({ ...chosen, [side]: key }),
        `Commit ${side.toUpperCase()}`,
      ),
      runInFull(timeline, run),
    );

  const everything = found.get("show") === "all";
  const results = h("div.card");
  const search = searchBox("Search cases", (matches) => {
    const matching = rows.filter((row) => matches(row.name));
    const shown = matching.filter((row) => everything || row.outcome !== "alike");
    const nothing = matching.length
      ? `None of ${counted(matching.length, "case")} differs by more than 5% and its noise.`
      : "No case matches the search.";
    fill(
      results,
      shown.length ? comparedTable(shown, timeline, a, b) : h("p.padded.muted", {}, nothing),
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
        Object.entries(OUTCOME_TONES)
          .filter(([outcome]) => count(outcome) || ["worse", "better"].includes(outcome))
          .map(([outcome, tone]) => tally(count(outcome), outcome, tone)),
      ),
    ),
    notices,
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

/** @param {Timeline} timeline @param {Run} run */
function runInFull(timeline, run) {
  const { hash, subject, tags, date } = timeline.commits[run.commit];
  const { machine, environment, label } = home.runners[run.runner];
  return h(
    "div.full",
    {},
    h(
      "p",
      {},
      commitLink(hash),
      " ",
      subject,
      " ",
      tags.map((tag) => badge(tag, "info")),
      run.purpose !== "history" && badge(`${run.purpose} run`, "warn"),
    ),
    h(
      "p.muted",
      {},
      `Committed ${day(date)}, run ${minute(run.time)} on ${label}: ${machine}, ${environment}`,
    ),
  );
}

/** @param {Values} packed @returns {Figures[]} */
function unpackFigures(packed) {
  const keys = new Int32Array(bytesOf(packed.keys));
  const [values, noise] = [
    new Float64Array(bytesOf(packed.values)),
    new Float32Array(bytesOf(packed.noise)),
  ];
  const chain = new Int32Array(bytesOf(packed.chain ?? ""));
  const [level, paired] = [packed.level, packed.paired].map(
    (text) => new Float64Array(bytesOf(text ?? "")),
  );
  const quick = new Set(packed.quick);
  return Array.from(keys, (key, i) => ({
    key,
    value: values[i],
    quick: quick.has(i),
    noise: noise[i],
    chain: chain[i] ?? NaN,
    level: level[i],
    paired: paired[i],
  }));
}

/**
 * The margins come from analysis/margins.py, whose FIGURES says how two of them join.
 * @param {CaseFacts[]} cases
 * @param {Values[]} sides
 * @param {[name: string, reason: string][][]} skips
 * @param {boolean} mayLink
 * @returns {Compared[]}
 */
function comparedRows(cases, sides, skips, mayLink) {
  const [inA, inB] = sides.map(
    (values) => new Map(unpackFigures(values).map((point) => [cases[point.key][0], point])),
  );
  const failed = sides.map((values) => new Map(values.failed));
  const skipped = skips.map((reasons) => new Map(reasons));
  /** @type {(name: string, point: Figures | undefined, side: number) => string} */
  const noteOn = (name, point, side) => {
    const what = point
      ? point.quick && "Quick run"
      : failed[side].has(name)
        ? "Failed"
        : skipped[side].has(name) && "Skipped";
    const reason = !point && (failed[side].get(name) ?? skipped[side].get(name));
    return what ? `${what} in ${"AB"[side]}${reason ? `: ${reason}` : "."}` : "";
  };
  const factsOf = new Map(cases.map((facts) => [facts[0], facts]));
  const rows = distinct([
    ...inA.keys(),
    ...inB.keys(),
    ...failed[0].keys(),
    ...failed[1].keys(),
  ]).map((name) => {
    const [a, b] = [inA.get(name), inB.get(name)];
    const [, benchmark, , unit, better] = factsOf.get(name) ?? [name, "", "", "", null];
    const row = {
      name,
      benchmark,
      unit,
      a: a?.value,
      b: b?.value,
      ratio: NaN,
      size: 0,
      note: [noteOn(name, b, 1), noteOn(name, a, 0)].join(" ").trim(),
    };
    if (!a && !b && failed.every((side) => side.has(name)))
      return { ...row, outcome: "failed in both" };
    if (!b) return { ...row, outcome: failed[1].has(name) ? "failed" : "only in A" };
    if (!a) return { ...row, outcome: "only in B" };
    if (cases[a.key][2] !== cases[b.key][2]) return { ...row, outcome: "measured differently" };
    const linked = mayLink && a.chain === b.chain;
    const stored = a.value === b.value ? 1 : b.value / a.value;
    const ratio = linked ? Math.exp(b.level - a.level) : stored;
    const margin = Math.sqrt(linked ? Math.abs(b.paired - a.paired) : a.noise + b.noise);
    const size = Math.abs(Math.log(ratio));
    const rises = linked ? ratio > 1 : b.value > a.value;
    const alike = size <= Math.max(Math.log(NOTICEABLE), margin);
    const outcome = alike
      ? "alike"
      : { info: "changed", good: "better", bad: "worse" }[toneOf(rises, better)];
    const isNoise = alike && size > Math.log(NOTICEABLE) && margin < Infinity;
    const notes = [
      row.note || (linked && "paired"),
      isNoise && `its noise reaches ${change(Math.exp(margin))}`,
    ];
    return { ...row, ratio, size, outcome, note: notes.filter(Boolean).join(" · ") };
  });
  const order = Object.keys(OUTCOME_TONES);
  return rows.sort(
    (x, y) => order.indexOf(x.outcome) - order.indexOf(y.outcome) || y.size - x.size,
  );
}

/** @param {Compared[]} rows @param {Timeline} timeline @param {Run} a @param {Run} b */
function comparedTable(rows, timeline, a, b) {
  const runner = distinct([a, b].map((run) => home.runners[run.runner].key));
  /** @type {(run: Run, side: string) => Column<Compared>[]} */
  const about = (run, side) => [
    { title: `${side} Commit`, csvOnly: true, value: () => timeline.commits[run.commit].hash },
    { title: `${side} Run date`, csvOnly: true, value: () => timestamp(run.time) },
    ...runnerColumns(() => run.runner, `${side} `),
  ];
  const link = (/** @type {Compared} */ row) =>
    row.benchmark &&
    address("benchmarks", {
      name: row.benchmark,
      case: row.name,
      runner,
      before: a.key,
      after: b.key,
    });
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
      { title: "Note", csvOnly: true, value: (row) => row.note },
      ...about(a, "A"),
      ...about(b, "B"),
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
