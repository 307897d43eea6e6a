// The list of passes: as they ran, with the dull ones folded, or ranked by their own time.

const DEEPEST_INDENT = 6;
const SHORTEST_BAR = 0.05; // of the longest. Less would be a speck
const longest = steps.reduce((most, step) => Math.max(most, step.own), 0);
const slowestFirst = steps.filter((step) => step.own !== null).sort((a, b) => b.own - a.own);

/** `listed` are the steps that have a row, in order, and `unfolded` those that were asked for. */
const outline = { key: null, listed: [], unfolded: new Set() };

function standsOut(step) {
  if (search.results.size) return search.results.has(step);
  const isFirstSeen = step.state === "start" && (!view.filter || openModule(step.after).places.has(view.filter));
  return isFirstSeen || changesOf(step).length > 0 || TROUBLE.includes(step.state);
}

function badgeOf(step) {
  if (TROUBLE.includes(step.state) || step.state === "stopped") return step.state;
  if (search.results.has(step))
    return Object.keys(search.results.get(step))[0].toLowerCase().replace(" of the pass", "");
  return changesOf(step).length
    ? `${changesOf(step).length.toLocaleString("en")} fn`
    : step.state === "start"
      ? "first seen"
      : "";
}

function indented(text, depth) {
  const label = element(
    "span",
    "label",
    ...text.split(/(?<=[a-z][._])|(?<=[a-z])(?=[A-Z])/).flatMap((word) => [word, element("wbr")]),
  );
  label.style.setProperty("--depth", Math.min(depth, DEEPEST_INDENT));
  return label;
}

function stepRow(step) {
  const isRanked = view.order === "slowest";
  const kinds = [changesOf(step).length && "changed", TROUBLE.includes(step.state) && "bad"];
  const row = button(["step", ...kinds.filter(Boolean)].join(" "), () => go({ step, function: "" }));
  const badge = isRanked ? `${((100 * step.own) / (totalTime || 1)).toFixed(1)}%` : badgeOf(step);
  row.append(
    element("span", "index", step !== ending && String(step.number)),
    indented(step.name, isRanked ? 0 : step.depth),
    element("span", "badge", badge),
  );
  if (isTimed) {
    const bar = element("i", "bar");
    bar.style.width = `${step.own > longest * SHORTEST_BAR ? (100 * step.own) / longest : 0}%`;
    const time = element("span", "time", duration(isRanked ? step.own : step.seconds), bar);
    row.append(Object.assign(time, { title: `${duration(step.own)} without the passes within it` }));
  }
  return Object.assign(row, { id: `step-${step.number}`, tabIndex: -1 });
}

function foldRow(run) {
  const what = search.results.size || view.filter ? "other" : "unchanged";
  const unfold = () => {
    run.forEach((step) => outline.unfolded.add(step));
    listSteps();
    markChosen()?.focus({ preventScroll: true });
  };
  return button(
    "fold",
    unfold,
    element("span", "index"),
    indented(`▸ ${counted(run.length, `${what} pass`, `${what} passes`)}`, run[0].depth),
  );
}

function listSteps() {
  const wanted = new Set();
  for (const step of stops.filter(
    (each) => view.all || each === view.step || outline.unfolded.has(each) || standsOut(each),
  )) {
    for (let each = step; each && !wanted.has(each); each = each.parent) wanted.add(each);
  }
  const isRanked = view.order === "slowest";
  outline.listed = isRanked ? slowestFirst : stops.filter((step) => wanted.has(step));
  const rows = document.createDocumentFragment();
  for (const run of isRanked ? [slowestFirst] : runsWhere(stops, (step) => wanted.has(step))) {
    if (isRanked || wanted.has(run[0])) run.forEach((step) => rows.append(stepRow(step)));
    else rows.append(foldRow(run));
  }
  byId("steps").replaceChildren(rows);
}

/** Only the chosen row is a stop for the Tab key. The arrows move among the others. */
function markChosen() {
  const [old, row] = [byId("steps").querySelector("[aria-current]"), view.step && byId(`step-${view.step.number}`)];
  old?.removeAttribute("aria-current");
  old?.setAttribute("tabindex", -1);
  row?.setAttribute("aria-current", "true");
  row?.setAttribute("tabindex", 0);
  return row;
}

function showSteps() {
  const key = JSON.stringify([view.filter, view.search, view.order, view.all]);
  const isNew = key !== outline.key;
  if (isNew) outline.unfolded.clear();
  if (isNew || (view.order === "pipeline" && !outline.listed.includes(view.step))) listSteps();
  outline.key = key;
  const row = markChosen();
  if (isNew && view.order === "slowest") byId("steps").scrollTop = 0;
  else row?.scrollIntoView({ block: isNew ? "center" : "nearest" });
}
