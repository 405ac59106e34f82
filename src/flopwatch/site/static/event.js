// One event's page: its cases, its cause, and the settings that settle it.
"use strict";

/** @type {Record<string, string>} */
const STATE_TONES = {
  new: "bad",
  ongoing: "warn",
  accepted: "plain",
  recovered: "good",
  retired: "plain",
};

/** @param {EventRow} event */
function stateOf(event) {
  return Date.now() < event.newUntil ? "new" : event.state;
}

async function allEvents() {
  return (await Promise.all(Object.values(home.overview.events).map(allRows))).flat();
}

/** @param {EventRow} event */
function eventBadges(event) {
  const isKnown = event.cause !== "unknown";
  return [
    badge(stateOf(event), STATE_TONES[stateOf(event)]),
    !event.directed && badge("changed", "info"),
    event.kind === "drift" && badge("drift", "info"),
    badge(
      event.confirmed ? `${event.cause} · confirmed` : isKnown ? event.cause : "cause unknown",
      isKnown ? "info" : "plain",
    ),
  ];
}

/** @param {[gain: string, place: string]} cells */
function hotspot([gain, place]) {
  return h("p.hotspot", {}, h("strong", {}, gain), " ", place);
}

/** @param {URLSearchParams} found @returns {Promise<View>} */
async function eventView(found) {
  const [events, asked] = [await allEvents(), found.get("id") ?? ""];
  const event =
    events.find(({ id }) => id === asked) ?? events.find(({ aliases }) => aliases.includes(asked));
  const back = h("a", { href: "#overview" }, "← Overview");
  if (!event) {
    const why = "Later results may have joined it to another, or shown it to be noise. ";
    return { title: "Event", content: emptyState("This event is not here", why, back) };
  }
  const { explanation, whyCase, advice, acceptance, series } = await load(event.details);
  const more =
    event.cases > 1 && h("span.muted", {}, ` and ${counted(event.cases - 1, "more case")}`);
  const content = [
    h(
      "div.heading",
      {},
      h(
        "div",
        {},
        h("p", {}, back),
        h("h1", {}, `${event.change} in `, dottedName(event.worst), more),
        h(
          "p.meta",
          {},
          eventBadges(event),
          h("span", {}, event.where),
          h("span", {}, `first seen ${day(event.time)}, ${age(event.time)}`),
          event.note && h("span.warn", {}, event.note),
        ),
      ),
    ),
    h(
      "div.card.padded.summary",
      {},
      h(
        "div",
        {},
        h("p", {}, commitRange(event.before, event.after, event.commits)),
        explanation.map((line) => h("p", {}, line)),
        whyCase && whyCase !== event.worst && h("p", {}, `In ${whyCase}:`),
        event.why.map(hotspot),
      ),
      h(
        "a.trend",
        { href: series[0].link },
        event.spark && sparkline(event.spark, deviceColour(event.device)),
        "Open the chart",
      ),
    ),
    section(
      "Everything that moved",
      hasShrunk(series) &&
        h(
          "p.muted.count",
          {},
          "The change is what is left of this one, at the best level since. Any later step is an event of its own.",
        ),
      h("div.card", {}, movedTable(event, series)),
    ),
    acceptance &&
      section(
        "To settle it",
        advice.map((line) => h("pre.card.setting", {}, line)),
        h(
          "p",
          {},
          'If it is wanted, add this with a reason to the list "accepted" under "flopwatch" in asv.conf.json:',
        ),
        h("pre.card.setting", {}, acceptance),
      ),
  ];
  return { title: `${event.change} in ${event.worst}`, content };
}

/** @param {Moved[]} rows */
function hasShrunk(rows) {
  return rows.some((row) => row.lasting !== row.new);
}

/** @param {EventRow} event @param {Moved[]} rows */
function movedTable(event, rows) {
  /** @type {(title: string, key: "old" | "new" | "lasting" | "now") => Column<Moved>} */
  const level = (title, key) => ({
    title,
    number: true,
    value: (row) => row[key],
    show: (row) => quantity(row[key], row.unit),
  });
  return table(
    `event-${event.id}`,
    [
      {
        title: "Case",
        value: (row) => row.name,
        show: (row) => [h("a", { href: row.link }, dottedName(row.name))],
      },
      ...runnerColumns((/** @type {Moved} */ row) => row.runner),
      level("Before", "old"),
      level("After", "new"),
      ...(hasShrunk(rows) ? [level("Best since", "lasting")] : []),
      { title: "Change", number: true, value: (row) => row.change },
      level("Now", "now"),
      { title: "Unit", csvOnly: true, value: (row) => row.unit },
      { title: "Since then", value: (row) => row.fate },
    ],
    rows,
  );
}
