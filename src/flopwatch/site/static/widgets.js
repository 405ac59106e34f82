// The pieces that views are made of. Text only ever becomes a text node, never markup.
"use strict";

/**
 * Make an element from "tag.class.class". Function attributes are listeners.
 * @param {string} selector
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, String(value));
  }
  return fill(element, children);
}

/** @param {HTMLElement} element @param {Child[]} children */
function fill(element, ...children) {
  const flat = /** @type {any[]} */ (children).flat(Infinity);
  element.replaceChildren(
    ...flat.filter((child) => child != null && child !== false && child !== ""),
  );
  return element;
}

/** @param {string} title @param {Child[]} children */
function section(title, ...children) {
  return h("section", {}, h("h2", {}, title), children);
}

/** @param {string} title @param {Child[]} children */
function emptyState(title, ...children) {
  return h("div.card.empty", {}, h("strong", {}, title), h("p", {}, children));
}

/** @param {string} text */
function notice(text) {
  return h("p.card.notice", { role: "status" }, text);
}

/** Say that the address names a commit which is not here. @param {string | null} key @param {string} where */
function absentCommit(key, where) {
  return key && notice(`The address names the commit ${key.split("@")[0]}, which ${where}.`);
}

/** @param {string[]} names @param {number[]} [present] */
function absentRunners(names, present = [...home.runners.keys()]) {
  return names
    .filter((name) => !runnersNamed([name]).some((runner) => present.includes(runner)))
    .map((name) => notice(`The address names the runner ${name}, which has no results here.`));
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

/** @param {string} text @param {string} tone */
function badge(text, tone = "plain") {
  return h(`span.badge.${tone}`, {}, text);
}

/**
 * A dotted name, with the part that tells it from its neighbours set off.
 * @param {string} name
 */
function dottedName(name) {
  const cut = name.split("(")[0].lastIndexOf(".") + 1;
  const breakable = name
    .slice(0, cut)
    .split(/(?<=\.)/)
    .map((part) => [part, h("wbr")]);
  return h("span.name", {}, h("span.path", {}, breakable), name.slice(cut));
}

/** @param {string} hash */
function commitLink(hash) {
  const href = home.commitUrl && home.commitUrl + encodeURIComponent(hash);
  return h(href ? "a.hash" : "span.hash", { href, title: hash }, hash.slice(0, 8));
}

/**
 * `count` is known only with the repository. Without it, the range holds at `least` those measured.
 * @param {Named} before
 * @param {Named} after
 * @param {number | null} count
 * @returns {Child}
 */
function commitRange(before, after, count, least = 0) {
  if (before.hash === after.hash) return ["between runs of ", commitLink(after.hash)];
  if (count === 1) return [commitLink(after.hash), " ", after.subject];
  // GitHub, GitLab and Gitea have the same form of address for a range.
  const page = home.commitUrl?.match(/^(.*\/)commit\/$/)?.[1];
  const href =
    page &&
    `${page}compare/${[before, after].map(({ hash }) => encodeURIComponent(hash)).join("...")}`;
  const size = count
    ? counted(count, "commit")
    : least > 1
      ? `${least} commits or more`
      : href && "range";
  const link = size && [" (", h(href ? "a" : "span", { href }, size), ")"];
  return [commitLink(before.hash), " → ", commitLink(after.hash), link];
}

/** @param {string | null | undefined} device */
function deviceColour(device) {
  return home.colours.find(([name]) => name === device)?.[1];
}

/** @param {string} device */
function deviceName(device, software = false) {
  const dot = h("i.dot", { style: `background:${deviceColour(device) ?? "gray"}` });
  return h("span.device", {}, dot, device, software && h("small", {}, "software"));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Element[]} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {Spark} spark */
function sparkline({ heights, step }, colour = "var(--accent)") {
  const drawn = heights.length > 1 ? heights : [50, 50];
  const x = (/** @type {number} */ i) => (160 * i) / (drawn.length - 1);
  const points = drawn.map((height, i) => `${x(i)},${40 - 0.36 * height}`).join(" ");
  const since =
    step < heights.length
      ? [svg("rect", { x: x(step - 0.5), width: 160, height: 44, class: "since" })]
      : [];
  const frame = {
    viewBox: "0 0 160 44",
    preserveAspectRatio: "none",
    class: "spark",
    "aria-hidden": "true",
  };
  return svg("svg", frame, ...since, svg("polyline", { points, style: `stroke:${colour}` }));
}

/**
 * A row of buttons, of which those in `chosen` are pressed.
 * @param {string} label
 * @param {[string, Child][]} options
 * @param {string[]} chosen
 * @param {(value: string, event: MouseEvent) => void} pick
 */
function buttons(label, options, chosen, pick, kind = "segments") {
  const made = options.map(([value, content]) =>
    h(
      "button",
      {
        "aria-pressed": String(chosen.includes(value)),
        "data-focus": `${label}:${value}`,
        click: (/** @type {MouseEvent} */ event) => pick(value, event),
      },
      content,
    ),
  );
  return h(
    "div.field",
    { role: "group", "aria-label": label },
    h("span", {}, label),
    h(`div.${kind}`, {}, made),
  );
}

/**
 * A choice that is kept in the address.
 * @param {string} label
 * @param {string} key
 * @param {[string, string][]} options
 * @param {string} chosen
 */
function choice(label, key, options, chosen) {
  return buttons(label, options, [chosen], (value) => go({ [key]: value }));
}

/**
 * @param {string} label
 * @param {[string, string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} pick
 */
function dropdown(label, options, chosen, pick, key = label) {
  const select = h(
    "select",
    {
      "aria-label": key,
      "data-focus": key,
      change: (/** @type {any} */ event) => pick(event.target.value),
    },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  return h("label.field", {}, h("span", {}, label), select);
}

/**
 * A choice among values, or all of them, that is kept in the address.
 * @param {string} label
 * @param {string} key
 * @param {(string | [string, string])[]} values
 * @param {URLSearchParams} found
 */
function filter(label, key, values, found) {
  /** @type {[string, string][]} */
  const options = values.map((value) => (Array.isArray(value) ? value : [value, value]));
  const pick = (/** @type {string} */ value) => go({ [key]: value || null });
  return (
    values.length > 1 && dropdown(label, [["", "All"], ...options], found.get(key) ?? "", pick)
  );
}

/** @param {number[]} runners @returns {[string, string][]} */
function runnerOptions(runners) {
  return runners.map((runner) => [home.runners[runner].key, home.runners[runner].label]);
}

/** @param {URLSearchParams} found */
function runnerFilter(found) {
  return filter("Runner", "runner", runnerOptions([...home.runners.keys()]), found);
}

/**
 * A box that filters as one types. Every word must occur somewhere.
 * @param {string} label
 * @param {(matches: Matcher) => void} show
 */
function searchBox(label, show) {
  const apply = (/** @type {string} */ text) => {
    const words = wordsOf(text);
    show((candidate) => words.every((word) => candidate.toLowerCase().includes(word)));
  };
  const value = query().get("q") ?? "";
  apply(value);
  const input = h("input", {
    type: "search",
    value,
    placeholder: "Type / to search",
    "data-focus": "search",
    spellcheck: "false",
    input: (/** @type {any} */ event) => {
      remember({ q: event.target.value || null });
      apply(event.target.value);
    },
  });
  return h("label.field.grow", {}, h("span", {}, label), input);
}

/**
 * Content that is made when it is first opened. `key` tells it from the others on the page.
 * @param {string} key
 * @param {Child} summary
 * @param {() => Promise<Child> | Child} make
 */
function disclosure(key, summary, make) {
  const { open } = visit;
  const body = h("div");
  const made = async () => {
    const content = body.hasChildNodes() || (await make());
    if (content !== true && !body.hasChildNodes()) fill(body, content);
  };
  const toggle = (/** @type {any} */ { target }) =>
    target.open ? open.add(key) && made() : open.delete(key);
  if (open.has(key)) unfolding.push(made());
  return h("details", { toggle, open: open.has(key) }, h("summary", {}, summary), body);
}

/**
 * Choose one of a runner's runs.
 * @param {Timeline} timeline
 * @param {Run[]} runs
 * @returns {[string, string][]}
 */
function runOptions(timeline, runs) {
  return runs
    .map((run, i) => {
      const { hash, date, subject, tags } = timeline.commits[run.commit];
      const rerun = runs[i - 1]?.commit === run.commit || runs[i + 1]?.commit === run.commit;
      const parts = [
        hash.slice(0, 8),
        rerun ? `run ${minute(run.time)}` : day(date),
        run.purpose === "history" ? "" : run.purpose,
        ...tags,
        subject.slice(0, 60),
      ];
      return /** @type {[string, string]} */ ([run.key, parts.filter(Boolean).join(" · ")]);
    })
    .reverse();
}
