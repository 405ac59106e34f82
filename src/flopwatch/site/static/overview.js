// Overview: what got worse, and how the runners are doing.
"use strict";

/** @type {Record<EventRow["state"], string>} */
const STATE_TONES = { new: "bad", ongoing: "warn", accepted: "plain", recovered: "good" };

/** @returns {Promise<View>} */
async function overviewView() {
  const data = home.overview;
  const title = data.open.total
    ? counted(data.open.total, "open regression")
    : "No open regressions";
  const extent = [
    counted(data.cases, "case"),
    counted(data.commits, "commit"),
    counted(data.machines, "machine"),
  ];
  const calm =
    data.commits > 1
      ? emptyState(
          "Nothing has got worse",
          "No case stands above its earlier level by more than its own noise.",
        )
      : emptyState(
          "One commit so far",
          "Steps appear once there is a second. ",
          h("a", { href: "#devices" }, "Devices"),
          " has the first results.",
        );
  const content = [
    h(
      "div.heading",
      {},
      h(
        "div",
        {},
        h("h1", {}, title),
        h("p.muted", {}, `${extent.join(" · ")} · last run ${minute(data.newest)}`),
      ),
      h(
        "div.tally",
        {},
        Object.entries(STATE_TONES).map(([state, tone]) =>
          tally(data.states[state] ?? 0, state, tone),
        ),
        data.troubled > 0 &&
          tally(data.troubled, data.troubled > 1 ? "runners failing" : "runner failing", "bad"),
      ),
    ),
    data.warnings.map((warning) => h("p.card.notice", {}, warning)),
    data.open.total ? pagedList(data.open, "div.card.events", eventRow) : calm,
    section("Runners", pagedList(data.runners, "div.cards", runnerCard)),
    data.closed.total > 0 &&
      section("Recovered and accepted", pagedList(data.closed, "div.card.events", eventRow)),
    h(
      "footer.muted",
      {},
      h("p", {}, data.read),
      data.leftOut.total > 0 &&
        disclosure("What was left out, and why", async () =>
          table(
            "left-out",
            [
              { title: "File", value: (row) => row[0] },
              { title: "Reason", value: (row) => row[1] },
            ],
            await allRows(data.leftOut),
          ),
        ),
    ),
  ];
  return { title: "Overview", content };
}

/** @param {number} count @param {string} label @param {string} tone */
function tally(count, label, tone) {
  return h(
    `div.${count ? tone : "none"}`,
    {},
    h("strong", {}, String(count)),
    h("span", {}, label),
  );
}

/** @param {EventRow} event */
function commitRange({ before, after, commits }) {
  if (before.hash === after.hash) return ["between runs of ", commitLink(after.hash)];
  if (commits === 1) return [commitLink(after.hash), " ", after.subject];
  return [
    commitLink(before.hash),
    " → ",
    commitLink(after.hash),
    commits ? ` (${counted(commits, "commit")})` : "",
  ];
}

/** @param {EventRow} event */
function eventRow(event) {
  const more = event.cases > 1 && [" ", h("span.muted", {}, `and ${event.cases - 1} more`)];
  const cause = event.confirmed
    ? `${event.cause} · confirmed`
    : event.cause === "unknown"
      ? "cause unknown"
      : event.cause;
  return h(
    `article.event.${event.state}`,
    {},
    h("div.size", {}, h("strong", {}, event.change), h("span", {}, event.values)),
    h(
      "div.what",
      {},
      h("h3", {}, h("a", { href: event.link }, dottedName(event.worst)), more),
      h("p", {}, commitRange(event)),
      h(
        "p.meta",
        {},
        badge(event.state, STATE_TONES[event.state]),
        badge(cause, event.cause === "unknown" ? "plain" : "info"),
        h("span", {}, event.machines.join(", ")),
        h("span", {}, day(event.time)),
      ),
      event.explanation
        .slice(event.cause === "unknown" ? 1 : 0)
        .map((line) => h("p.why", {}, line)),
      event.whyCase && event.whyCase !== event.worst && h("p.why", {}, `In ${event.whyCase}:`),
      event.why.map(([gain, place]) => h("p.hotspot", {}, h("strong", {}, gain), " ", place)),
    ),
    h(
      "a.trend",
      { href: event.link, tabindex: -1, "aria-hidden": "true" },
      sparkline(event.spark, deviceColour(event.device)),
    ),
    disclosure("Everything that moved", async () => movedTable(event, await load(event.series))),
  );
}

/** @param {EventRow} event @param {Moved[]} rows */
function movedTable(event, rows) {
  return table(
    `event-${event.id}`,
    [
      {
        title: "Case",
        value: (row) => row.name,
        show: (row) => h("a", { href: row.link }, dottedName(row.name)),
      },
      { title: "Machine", value: (row) => row.machine },
      { title: "Environment", value: (row) => row.environment },
      {
        title: "Before",
        number: true,
        value: (row) => row.old,
        show: (row) => quantity(row.old, row.unit),
      },
      {
        title: "After",
        number: true,
        value: (row) => row.new,
        show: (row) => quantity(row.new, row.unit),
      },
      { title: "Unit", csvOnly: true, value: (row) => row.unit },
      {
        title: "Ratio",
        number: true,
        value: (row) => row.ratio,
        show: (row) => [row.recovered && badge("recovered", "good"), " ", change(row.ratio)],
      },
    ],
    rows,
  );
}

/** @param {RunnerRow} runner */
function runnerCard(runner) {
  const state = runner.silent
    ? badge("silent")
    : runner.troubled
      ? badge("failing", "bad")
      : badge("working", "good");
  const failing = runner.newFailures
    ? h("span.bad", {}, counted(runner.newFailures, "new failure"))
    : counted(runner.failures.total, "failing case");
  return h(
    `article.card.runner.${runner.silent ? "silent" : "active"}`,
    {},
    h("header", {}, h("h3", {}, runner.machine), state),
    h("p.muted", {}, `${runner.environment} · ${counted(runner.runs, "run")}`),
    h("p", {}, `Last run ${minute(runner.time)}, ${counted(runner.values, "value")}`),
    h("p.clip", {}, commitLink(runner.commit.hash), " ", runner.commit.subject),
    runner.devices.length > 0 &&
      h(
        "p.meta",
        {},
        runner.devices.map(([name, software]) => deviceName(name, software)),
      ),
    runner.vanished.map(([name, reason]) =>
      h("p", {}, h("span.bad", {}, `${name} has vanished`), `: ${reason}`),
    ),
    runner.unbuilt &&
      h(
        "p",
        {},
        commitLink(runner.unbuilt[0]),
        h("span.bad", {}, " could not be built"),
        `: ${runner.unbuilt[1]}`,
      ),
    runner.failures.total > 0 &&
      disclosure(failing, async () =>
        table(
          "failures",
          [
            { title: "Case", value: (row) => row[0], show: (row) => dottedName(row[0]) },
            {
              title: "Since",
              value: (row) => row[1],
              show: (row) => [commitLink(row[1]), " ", row[3] && badge("new", "bad")],
            },
            { title: "Reason", value: (row) => row[2] || "not recorded" },
          ],
          await allRows(runner.failures),
        ),
      ),
  );
}
