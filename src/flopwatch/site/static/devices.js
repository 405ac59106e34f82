// Devices: which one wins at which size, at one commit.
"use strict";

/** @param {URLSearchParams} found @returns {Promise<View>} */
async function devicesView(found) {
  const timeline = await load(home.timeline);
  const offered = timeline.runs.filter((run) => run.devices);
  if (!offered.length) {
    const why =
      "This view needs timed benchmarks with parameters named device and size, such as those derived from flopwatch.DeviceBenchmark.";
    return {
      title: "Devices",
      content: [
        h("div.heading", {}, h("h1", {}, "Devices")),
        emptyState("No device benchmarks", why),
      ],
    };
  }
  const runners = distinct(offered.map((each) => each.runner)).sort((a, b) => a - b);
  const named = runnersNamed(found.getAll("runner"));
  const theirs = offered.filter((each) => named.includes(each.runner));
  const among = theirs.length ? theirs : offered;
  const asked = findRun(timeline, among, found.get("commit"));
  const run = asked ?? among[among.length - 1];
  const { key, label } = home.runners[run.runner];
  const runs = offered.filter((each) => each.runner === run.runner);
  const chosen = { runner: key, commit: run.key };
  const notices = [
    ...absentRunners(found.getAll("runner"), runners),
    !asked &&
      absentCommit(
        found.get("commit"),
        "is not among those kept for this view. This is the newest",
      ),
  ];
  if (!notices.some(Boolean)) remember(chosen);
  const data = await load(/** @type {Ref<DeviceData>} */ (run.devices));

  const dtypes = distinct([...data.panels, ...data.speedups].map((panel) => panel.dtype)).sort();
  const dtype =
    [found.get("dtype"), "float32"].find((name) => name != null && dtypes.includes(name)) ??
    dtypes[0];
  const readback = found.get("readback") === "on";
  const measure =
    /** @type {const} */ (["rate", "share"]).find((name) => name === found.get("y")) ?? "seconds";
  const ofDtype = data.panels.filter((panel) => panel.dtype === dtype);
  const panels = ofDtype.filter(
    (panel) =>
      panel.readback === readback ||
      !ofDtype.some((other) => other.title === panel.title && other !== panel),
  );
  panels.sort((a, b) => Number(readback && b.readback) - Number(readback && a.readback));
  const speedups = data.speedups.filter((panel) => panel.dtype === dtype);
  const commit = timeline.commits[run.commit];

  const content = [
    h(
      "div.heading",
      {},
      h(
        "div",
        {},
        h("h1", {}, "Devices"),
        h(
          "p.muted",
          {},
          `${label} at `,
          commitLink(commit.hash),
          ` ${commit.subject}`,
          run.purpose === "quick" && [" ", badge("quick run", "warn")],
        ),
      ),
    ),
    notices,
    h("div.cards.narrow", {}, data.devices.filter((device) => device.available).map(deviceCard)),
    h(
      "div.controls",
      {},
      dropdown("Runner", runnerOptions(runners), key, (runner) => {
        const others = offered.filter((each) => home.runners[each.runner].key === runner);
        go({ runner, commit: findRun(timeline, others, run.key)?.key ?? null });
      }),
      dropdown("Commit", runOptions(timeline, runs), run.key, (commit) =>
        go({ ...chosen, commit }),
      ),
      dtypes.length > 1 &&
        choice(
          "dtype",
          "dtype",
          dtypes.map((name) => [name, name]),
          dtype,
        ),
      data.panels.some((panel) => panel.readback) &&
        choice(
          "Read-back",
          "readback",
          [
            ["off", "Off"],
            ["on", "On"],
          ],
          readback ? "on" : "off",
        ),
      choice(
        "Show",
        "y",
        [
          ["seconds", "Time"],
          ["rate", "Rate"],
          ["share", "Share of ceiling"],
        ],
        measure,
      ),
    ),
    speedups.length > 0 &&
      section("Speedup over the baseline", h("div.cards.panels", {}, speedups.map(speedupPanel))),
    speedups.length > 0 && panels.length > 0 && h("h2", {}, "By device"),
    h(
      "div.cards.panels",
      {},
      panels.map((panel) => sizePanel(panel, measure, run)),
    ),
    data.missing.length > 0 &&
      section(
        "Skipped and failed",
        h(
          "div.card",
          {},
          table(
            "skipped",
            [
              {
                title: "Device",
                value: (row) => row[1],
                show: (row) => row[1] && deviceName(row[1], run.software.includes(row[1])),
              },
              {
                title: "Outcome",
                value: (row) => row[0],
                show: (row) => badge(row[0], row[0] === "failed" ? "bad" : "plain"),
              },
              { title: "Reason", value: (row) => row[2] || "not recorded" },
              {
                title: "Cases",
                value: (row) => row[3].join("; "),
                show: (row) =>
                  disclosure(row.slice(0, 3).join(" "), counted(row[3].length, "case"), () =>
                    row[3].map((name) => h("p", {}, dottedName(name))),
                  ),
              },
            ],
            data.missing,
          ),
        ),
      ),
  ];
  return { title: "Devices", content };
}

/** @param {DeviceRow} device */
function deviceCard(device) {
  return h(
    "article.card",
    {},
    h("h3", {}, deviceName(device.name, device.software)),
    h("p.muted.clip", { title: device.about }, device.about),
    h(
      "dl",
      { "aria-label": "Measured ceilings" },
      device.ceilings.map(([name, rate]) => [h("dt", {}, `${name} ceiling`), h("dd", {}, rate)]),
    ),
  );
}
