// The controls and the keys. Each changes the view, and the page is then made to show it.

/** A held key, or a typed search, is one entry in the history. Browsers refuse addresses as fast as keys repeat. */
let isRepeating = false;
let isTyping = false;
let isKeyInSelect = false;

function show() {
  const focused = document.activeElement;
  const wasInList = byId("steps").contains(focused);
  showControls();
  showSteps();
  showPlot();
  showStep();
  document.title = [view.step?.name, trace.name, "docsifier trace"].filter(Boolean).join(" · ");
  if (wasInList || !focused.isConnected)
    ((!wasInList && byId(focused.id)) || markChosen())?.focus({ preventScroll: true });
}

function showControls() {
  const results = [...search.results.keys()];
  const at = results.indexOf(view.step);
  byId("filter").value = view.filter;
  if (byId("search").value !== view.search) byId("search").value = view.search;
  byId("count").value = !search.pattern
    ? ""
    : at < 0
      ? counted(results.length, "step")
      : `${at + 1} of ${results.length}`;
  byId("previous").disabled = byId("next").disabled = !results.length;
  Object.assign(byId("unfold"), {
    checked: Boolean(view.all) || view.order === "slowest",
    disabled: view.order === "slowest",
  });
  const orders = choice("order", { pipeline: "In order", slowest: "Slowest" }, view.order, (order) => go({ order }));
  byId("order").replaceChildren(isTimed ? orders : element("span", "untimed", "This trace has no times"));
}

function remember(changes, how) {
  Object.assign(view, changes);
  if (!isRepeating) writeAddress(how);
}

function go(changes, how = "push") {
  remember(changes, how);
  if (view.step) view.problem = "";
  isTyping = false;
  runSearch(view.search, view.filter);
  show();
}

function goToFunction(name) {
  remember({ function: name }, "push");
  shown.reveal(name);
}

function onSearch() {
  const text = byId("search").value;
  runSearch(text, view.filter);
  go({ search: text, ...(search.results.size && placeOfResult(firstResult())) }, isTyping ? "replace" : "push");
  isTyping = true;
}

/** From a step that is not among `listed`, to the nearest one that way. */
function neighbour(listed, by) {
  const at = listed.indexOf(view.step);
  if (at >= 0) return listed[at + by];
  const isBeyond = (step) => (stops.indexOf(step) - stops.indexOf(view.step)) * by > 0;
  return by > 0 ? listed.find(isBeyond) : listed.findLast(isBeyond);
}

function moveResult(by) {
  const results = [...search.results.keys()];
  if (results.length) go(placeOfResult(neighbour(results, by) ?? results.at(by > 0 ? 0 : -1)));
}

function movePass(by) {
  const step = neighbour(outline.listed, by);
  if (step) go({ step, function: "" });
}

function moveFunction(by) {
  const name = shown?.functions[shown.functions.indexOf(view.function) + by];
  if (name !== undefined) goToFunction(name);
}

function setLayout(chosen) {
  preferences.set("layout", chosen);
  show();
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
  preferences.set("theme", root.theme);
}

function startSearch() {
  byId("search").focus();
  byId("search").select();
}

const backToList = () => (markChosen() ?? byId("detail")).focus({ preventScroll: true });

const KEYS = new Map([
  ["j", () => movePass(1)],
  ["ArrowDown", () => movePass(1)],
  ["k", () => movePass(-1)],
  ["ArrowUp", () => movePass(-1)],
  ["n", () => moveFunction(1)],
  ["p", () => moveFunction(-1)],
  ["]", () => moveResult(1)],
  ["[", () => moveResult(-1)],
  ["m", () => go({ tab: view.tab === "changes" ? "module" : "changes" })],
  ["s", () => isTimed && go({ order: view.order === "slowest" ? "pipeline" : "slowest" })],
  ["/", startSearch],
  ["f", () => byId("filter").focus()],
  ["u", () => byId("unfold").click()],
  ["t", switchTheme],
]);

function onKey(event) {
  isRepeating = event.repeat;
  if ((event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph")) return;
  const isInField = event.target.matches("#search, select");
  isKeyInSelect = isInField && !["Enter", " "].includes(event.key);
  let action = isInField ? null : KEYS.get(event.key);
  if (isInField && ["Escape", "Enter"].includes(event.key)) action = backToList;
  if (event.target.id === "search" && event.key === "Enter") action = () => moveResult(event.shiftKey ? -1 : 1);
  if (!action || event.isComposing) return;
  event.preventDefault();
  action();
}

function onRelease() {
  if (isRepeating) writeAddress("replace");
  isRepeating = isKeyInSelect = false;
}

function followAddress() {
  readAddress();
  isTyping = false;
  show();
}

function showFailure() {
  const what =
    failure === ending
      ? ["The script failed ", linkTo(ending, "outside any pass")]
      : [failure.state === "failed" ? "The compile failed in " : "The compile stopped in ", linkTo(failure)];
  const why = (failure.note || trace.error).split("\n")[0];
  byId("failure").append(element("b", "", ...what), element("span", "", why));
  byId("failure").hidden = false;
}

if (preferences.get("theme")) document.documentElement.dataset.theme = preferences.get("theme");
byId("name").textContent = trace.name;
byId("summary").textContent = trace.summary + (ending ? "; the script failed" : "");
byId("remarks").textContent = trace.remarks.filter((remark) => remark !== trace.error).join(" ");
if (failure) showFailure();
for (const name of entryFirst([...trace.functions].sort())) byId("filter").append(new Option(name, name));

byId("filter").onchange = (event) => go({ filter: event.target.value, function: "" });
byId("search").oninput = onSearch;
byId("previous").onclick = () => moveResult(-1);
byId("next").onclick = () => moveResult(1);
byId("unfold").onchange = (event) => go({ all: event.target.checked ? "1" : "" });
byId("theme").onclick = switchTheme;
byId("detail").onmousedown = keepSelectionToOneSide;
// A choice with the mouse is final. With the keys, each arrow is a change, so the focus has to stay.
addEventListener("change", (event) => event.target.matches("select") && !isKeyInSelect && backToList());
for (const each of ["keyup", "pointerdown", "blur"]) addEventListener(each, onRelease);
addEventListener("keydown", onKey);
addEventListener("popstate", followAddress);
addEventListener("resize", () => byId(`layout-${layout()}`)?.ariaPressed === "false" && show());
history.scrollRestoration = "manual";
followAddress();
