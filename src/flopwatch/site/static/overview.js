// Overview: what needs attention, and the rest behind a search and filters.
"use strict";

/** @param {URLSearchParams} found @returns {Promise<View>} */
async function overviewView(found) {
  const data = home.overview;
  const { worse, changed, closed } = data.events;
  const fresh = data.newUntil.filter((until) => Date.now() < until).length;
  const extent = [
    counted(data.cases, "case"),
    counted(data.commits, "commit"),
    counted(data.runners.length, "runner"),
    `last run ${day(data.newest)}, ${age(data.newest)}`,
  ];
  const trouble = ["failing", "silent"].map((health) => {
    const count = data.runners.filter((runner) => healthOf(runner) === health).length;
    const label = `${count === 1 ? "runner" : "runners"} ${health}`;
    const click = () => document.getElementById("runners")?.scrollIntoView({ block: "center" });
    return count > 0 && h("button.plain", { click }, tally(count, label, HEALTH_TONES[health]));
  });

  const lists = h("div");
  let searches = 0;
  const show = async (/** @type {Matcher} */ matches) => {
    const search = ++searches;
    const isChosen = ["q", "state", "runner", "benchmark"].some((key) => query().get(key));
    const content = isChosen ? await chosenEvents(found, matches) : usualEvents();
    if (search === searches) fill(lists, content);
  };
  const controls = [
    searchBox("Search cases and commits", (matches) => unfolding.push(show(matches))),
    filter("State", "state", [...Object.keys(STATE_TONES), "changed"], found),
    runnerFilter(found),
    filter("Benchmark", "benchmark", data.benchmarks, found),
  ];

  const content = [
    h(
      "div.heading",
      {},
      h(
        "div",
        {},
        h("h1", {}, worse.total ? counted(worse.total, "open regression") : "No open regressions"),
        h("p.muted", {}, extent.join(" · ")),
      ),
      h(
        "div.tally",
        {},
        tally(fresh, "new", "bad"),
        tally(worse.total - fresh, "ongoing", "warn"),
        changed.total > 0 && tally(changed.total, "changed", "info"),
        trouble,
      ),
    ),
    data.warnings.map(notice),
    absentRunners(found.getAll("runner")),
    worse.total + changed.total + closed.total > 1 && h("div.controls", {}, controls),
    lists,
    runnerSection(data.runners),
    h(
      "footer.muted",
      {},
      h("p", {}, data.read),
      data.leftOut.total > 0 &&
        disclosure("left out", "What was left out, and why", async () =>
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

function usualEvents() {
  const { worse, changed, closed } = home.overview.events;
  const calm =
    home.overview.commits > 1
      ? emptyState(
          "No open regressions",
          "No case stands above its earlier level by more than its own noise.",
        )
      : emptyState(
          "One commit so far",
          "Steps appear once there is a second. ",
          h("a", { href: "#devices" }, "Devices"),
          " has the first results.",
        );
  /** @type {(key: string, paged: Paged<EventRow>, label: string) => Child} */
  const folded = (key, { rows, total, rest }, label) => [
    rows.length > 0 && eventList(rows),
    rest &&
      disclosure(key, `${(total - rows.length).toLocaleString("en")} ${label}`, async () =>
        eventList(await load(rest)),
      ),
  ];
  return [
    worse.total ? folded("worse", worse, "older or smaller") : !changed.total && calm,
    changed.total > 0 &&
      section("Changed, with no known direction", folded("changed", changed, "older or smaller")),
    folded("closed", closed, "recovered, accepted or retired"),
  ];
}

/** @param {URLSearchParams} found @param {Matcher} matches */
async function chosenEvents(found, matches) {
  const [events, members] = await Promise.all([allEvents(), load(home.overview.members)]);
  const [state, benchmark] = [found.get("state"), found.get("benchmark")];
  const runners = runnersNamed(found.getAll("runner"));
  const holdsCommit = await rangeTest((query().get("q") ?? "").trim());
  const chosen = events.flatMap((event) => {
    const about = [event.after.hash, event.before.hash, event.after.subject, event.cause].join(" ");
    const own = event.directed || event.state !== "ongoing" ? stateOf(event) : "changed";
    if (state && state !== own) return [];
    const isHit = holdsCommit(event);
    const kept = members[event.id].filter(
      ([name, runner]) =>
        (!benchmark || name.split("(")[0] === benchmark) &&
        (!runners.length || runners.includes(runner)) &&
        (isHit ||
          matches(`${name} ${about} ${home.runners[runner].label} ${home.runners[runner].key}`)),
    );
    if (!kept.length) return [];
    return kept.length < members[event.id].length ? limitedTo(event, kept) : event;
  });
  return chosen.length
    ? [
        h("p.muted.count", {}, `${chosen.length} of ${counted(events.length, "event")}`),
        eventList(chosen),
      ]
    : emptyState("No event matches", "Try fewer words or filters.");
}

/**
 * Find the events whose range holds a measured commit that is named by its hash.
 * @param {string} text
 * @returns {Promise<(event: EventRow) => boolean>}
 */
async function rangeTest(text) {
  if (!/^[0-9a-f]{7,}$/i.test(text)) return () => false;
  const { commits } = await load(home.timeline);
  const places = new Map(commits.map(({ hash }, place) => [hash, place]));
  const place = commits.findIndex(({ hash }) => hash.startsWith(text.toLowerCase()));
  return ({ before, after }) =>
    (places.get(before.hash) ?? NaN) < place && place < (places.get(after.hash) ?? NaN);
}

/**
 * Give an event the figures of the worst among some of its series.
 * @param {EventRow} event
 * @param {Member[]} members
 * @returns {EventRow}
 */
function limitedTo(event, members) {
  const [worst, runner, change, values, note] = members[0];
  const others = distinct(members.map((member) => member[1])).length - 1;
  const where = home.runners[runner].label + (others ? ` and ${others} more` : "");
  const cases = distinct(members.map(([name]) => name)).length;
  const spark = worst === event.worst && values === event.values ? event.spark : null;
  return { ...event, worst, change, values, note, where, cases, spark };
}

/** @param {EventRow[]} events */
function eventList(events) {
  return h("div.card.events", {}, events.map(eventRow));
}

/** @param {EventRow} event */
function eventRow(event) {
  const href = address("event", { id: event.id });
  const more = event.cases > 1 && [" ", h("span.muted", {}, `and ${event.cases - 1} more`)];
  return h(
    `article.event.${event.directed ? stateOf(event) : "changed"}`,
    {},
    h("div.size", {}, h("strong", {}, event.change), h("span", {}, event.values)),
    h(
      "div.what",
      {},
      h("h3", {}, h("a", { href }, dottedName(event.worst)), more),
      h(
        "p.meta",
        {},
        eventBadges(event),
        h("span", {}, event.where),
        h("span", {}, day(event.time)),
        h("span.clip", {}, commitRange(event.before, event.after, event.commits)),
        event.note && h("span.warn", {}, event.note),
      ),
      event.why.slice(0, 1).map(hotspot),
    ),
    h(
      "a.trend",
      { href, tabindex: -1, "aria-hidden": "true" },
      event.spark && sparkline(event.spark, deviceColour(event.device)),
    ),
  );
}
