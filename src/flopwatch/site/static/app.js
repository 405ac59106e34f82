// The address says what is shown: #view?key=value.
"use strict";

/** @type {Home} */
let home;
let drawings = 0;

/** @type {Map<string, (query: URLSearchParams) => Promise<View>>} */
const VIEWS = new Map([
  ["overview", overviewView],
  [
    "benchmarks",
    (/** @type {URLSearchParams} */ found) =>
      found.has("name") ? historyView(found) : benchmarksView(found),
  ],
  ["event", eventView],
  ["devices", devicesView],
  ["compare", compareView],
]);

function viewName() {
  const name = location.hash.slice(1).split("?")[0];
  return VIEWS.has(name) ? name : "overview";
}

function query() {
  return new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
}

/** @param {string} view @param {Changes} changes */
function address(view, changes, found = new URLSearchParams()) {
  for (const [key, value] of Object.entries(changes)) {
    found.delete(key);
    for (const item of [value ?? []].flat()) found.append(key, item);
  }
  return `#${view}?${found}`.replace(/\?$/, "");
}

/**
 * Change the address, and draw what it then says.
 * @param {Changes} changes
 */
function go(changes) {
  location.hash = address(viewName(), changes, query());
}

/**
 * Change the address to what is already shown.
 * @param {Changes} changes
 */
function remember(changes) {
  history.replaceState(history.state, "", address(viewName(), changes, query()));
}

async function draw() {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const drawing = ++drawings;
  const stale = cleanups.length;
  main.setAttribute("aria-busy", "true");
  const left = visit.subject;
  arrive([viewName(), query().get("name"), query().get("id")].join(" "));
  /** @type {View} */
  let view;
  try {
    home = await load(/** @type {Ref<Home>} */ ("home/0"));
    view = await (VIEWS.get(viewName()) ?? overviewView)(query());
    while (unfolding.length) await Promise.all(unfolding.splice(0));
  } catch (error) {
    complain(error);
    view = { title: "Error", content: emptyState("This view cannot be shown") };
  }
  if (drawing !== drawings) return;

  // A control that changed the view is made anew, and keeps the keyboard.
  const focused = document.activeElement?.getAttribute("data-focus");
  cleanups.splice(0, stale).forEach((cleanup) => cleanup());
  fill(main, view.content);
  scrollTo(0, visit.scroll);
  const successor = focused && main.querySelector(`[data-focus="${CSS.escape(focused)}"]`);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  else if (left && left !== visit.subject) main.focus({ preventScroll: true });
  document.title = `${view.title} · ${home?.project || "flopwatch"}`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${viewName()}` ? "page" : null;
  }
  main.setAttribute("aria-busy", "false");
}

/** @param {unknown} error */
function complain(error) {
  const banner = /** @type {HTMLElement} */ (document.getElementById("trouble"));
  const reload = h("button.quiet", { click: () => location.reload() }, "Reload");
  fill(banner, error instanceof Error ? error.message : String(error), " ", reload).hidden = false;
}

addEventListener("hashchange", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
addEventListener("keydown", (event) => {
  const box = document.querySelector("input[type=search]");
  if (
    event.key === "/" &&
    box instanceof HTMLElement &&
    !(event.target instanceof HTMLInputElement)
  ) {
    event.preventDefault();
    box.focus();
  }
});
load(/** @type {Ref<Home>} */ ("home/0")).then(({ project, projectUrl }) => {
  if (project) document.getElementById("project")?.replaceChildren(project);
  if (projectUrl)
    document.getElementById("elsewhere")?.prepend(h("a", { href: projectUrl }, "Project"));
});
draw();
