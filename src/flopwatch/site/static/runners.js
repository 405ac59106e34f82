// The runners' cards. Their states hold on the day on which the page is read.
"use strict";

/** @type {Record<string, string>} In the order of the cards. */
const HEALTH_TONES = { failing: "bad", silent: "warn", working: "good", retired: "plain" };

/** @param {RunnerRow} runner */
function healthOf({ retired, silentFrom, failingUntil }) {
  if (retired) return "retired";
  if (Date.now() >= silentFrom) return "silent";
  return Date.now() < failingUntil ? "failing" : "working";
}

/** @param {RunnerRow[]} runners */
function runnerSection(runners) {
  const cards = (/** @type {string[]} */ healths) =>
    healths.flatMap((health) =>
      [...runners.entries()]
        .filter(([, runner]) => healthOf(runner) === health)
        .sort(([, a], [, b]) => b.time - a.time)
        .map(([index, runner]) => runnerCard(runner, home.runners[index])),
    );
  const retired = cards(["retired"]);
  return section(
    "Runners",
    h("div.cards", { id: "runners" }, cards(["failing", "silent", "working"])),
    retired.length > 0 &&
      disclosure("retired", counted(retired.length, "retired runner"), () =>
        h("div.cards", {}, retired),
      ),
  );
}

/** @param {RunnerRow} runner @param {Runner} name */
function runnerCard(runner, name) {
  const health = healthOf(runner);
  const alarm = { class: health === "failing" && "bad" };
  const isNew = (/** @type {number} */ until) => health === "failing" && Date.now() < until;
  const fresh = runner.newUntil.reduce(
    (sum, [until, count]) => sum + (isNew(until) ? count : 0),
    0,
  );
  const failing = fresh
    ? counted(fresh, "new failure")
    : counted(runner.failures.total, "failing case");
  const chartOf = (/** @type {string | null} */ benchmark, /** @type {string} */ own) =>
    benchmark && address("benchmarks", { name: benchmark, case: own, runner: name.key });
  return h(
    `article.card.runner.${health}`,
    {},
    h(
      "header",
      {},
      h("h3", {}, runner.hardware || name.machine),
      badge(health, HEALTH_TONES[health]),
    ),
    h(
      "p.muted",
      {},
      [runner.hardware && name.machine, name.environment].filter(Boolean).join(" · "),
    ),
    h(
      "p",
      { title: minute(runner.time) },
      `Last seen ${day(runner.time)}, ${age(runner.time)} · ${counted(runner.runs, "run")}`,
    ),
    runner.commit && h("p.clip", {}, commitLink(runner.commit.hash), " ", runner.commit.subject),
    runner.devices.length > 0 &&
      h(
        "p.meta",
        {},
        runner.devices.map(([device, software]) => deviceName(device, software)),
      ),
    runner.broken && h("p", alarm, `Its last run gave ${counted(runner.values, "value")}.`),
    runner.vanished.map(([device, reason]) =>
      h("p", {}, h("span", alarm, `${device} has vanished`), `: ${reason}`),
    ),
    runner.unbuilt &&
      h(
        "p",
        {},
        commitLink(runner.unbuilt[0]),
        h("span", alarm, " could not be built"),
        `: ${runner.unbuilt[1]}`,
      ),
    runner.failures.total > 0 &&
      disclosure(`failures ${name.key}`, h("span", fresh ? alarm : {}, failing), async () =>
        table(
          "failures",
          [
            {
              title: "Case",
              value: (row) => row[0],
              show: (row) => h("a", { href: chartOf(row[5], row[0]) }, dottedName(row[0])),
            },
            {
              title: "Since",
              value: (row) => row[1],
              show: (row) => [
                commitLink(row[1]),
                ` ${day(row[4])} `,
                isNew(row[3]) && badge("new", "bad"),
              ],
            },
            { title: "Reason", value: (row) => row[2] || "not recorded" },
          ],
          await allRows(runner.failures),
        ),
      ),
  );
}
