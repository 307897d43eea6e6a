// The behaviour of the trace report. Text from the trace reaches the page only as text nodes.
"use strict";

const CONTEXT = 3;
const OPEN_AT_FIRST = 12;
const ROWS_AT_ONCE = 1500;
const MOST_ALIGNED = 20000;
const TROUBLE = ["failed", "unfinished", "truncated", "unreadable"];
const TOKENS = new RegExp(
  [
    /(?<comment>#.*)/,
    /(?<string>"(?:[^"\\]|\\.)*")/,
    /(?<keyword>\b(?:and|as|assert|class|def|elif|else|for|if|in|lambda|not|or|pass|return|while|with|None|True|False)\b)/,
    /(?<call>@[\w.]+|\b[A-Za-z_][\w.]*(?=\())/,
    /(?<number>\b\d[\d.]*(?:e[-+]?\d+)?)/,
  ].map((each) => each.source).join("|"),
  "g",
);

const byId = (id) => document.getElementById(id);
const trace = JSON.parse(byId("data").textContent);
const steps = trace.steps.map((step, at) => ({ ...step, number: at + 1, own: step.seconds ?? 0 }));
for (const step of steps) if (step.parent) steps[step.parent - 1].own -= step.seconds ?? 0;
const longest = steps.reduce((most, step) => Math.max(most, step.own), 0);
const view = { chosen: null, listed: [], unfolded: new Set(), pattern: null };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const matches = (text) => text.search(view.pattern) >= 0;
const parentOf = (step) => steps[step.parent - 1];

// Which steps and functions the filter and the search leave

function hasHit(entry) {
  const { signs, lines } = trace.listings[entry.listing];
  const whole = !/[-+]/.test(signs);
  return lines.some((line, at) => (whole || signs[at] !== " ") && matches(trace.texts[line]));
}

function entriesOf(step) {
  const name = byId("function").value;
  const entries = step.entries.filter((entry) => !name || entry.name === name);
  return view.pattern && !matches(step.name) ? entries.filter((entry) => matches(entry.name) || hasHit(entry)) : entries;
}

function standsOut(step) {
  if (entriesOf(step).length) return true;
  return view.pattern ? matches(step.name) && !byId("function").value : TROUBLE.includes(step.state);
}

// The tree of passes

function stepRow(step) {
  const count = step.state === "changed" ? entriesOf(step).length : 0;
  const bad = TROUBLE.includes(step.state);
  const label = element("span", "label", step.name);
  label.style.setProperty("--depth", step.depth);
  const row = element("button", `step${count ? " changed" : ""}${bad ? " bad" : ""}`);
  row.append(element("span", "index", String(step.number)), label);
  row.append(element("span", "badge", bad ? step.state : count ? `${count} fn` : ""));
  if (longest) {
    const bar = element("i");
    bar.style.width = `${(100 * Math.max(0, step.own)) / longest}%`;
    row.append(element("span", "bar", bar), element("span", "time", step.time));
    bar.parentElement.title = "Its own time, without the passes within it";
  }
  row.id = `step-${step.number}`;
  row.title = step.name;
  row.onclick = () => choose(step);
  return row;
}

function foldRow(run) {
  const what = view.pattern ? ["other pass", "other passes"] : ["unchanged pass", "unchanged passes"];
  const label = element("span", "label", `▸ ${counted(run.length, ...what)}`);
  label.style.setProperty("--depth", run[0].depth);
  const row = element("button", "fold", element("span", "index"), label);
  row.onclick = () => {
    run.forEach((step) => view.unfolded.add(step));
    listSteps();
  };
  return row;
}

function listSteps() {
  const shown = new Set(view.unfolded);
  for (const step of byId("unfold").checked ? steps : steps.filter(standsOut)) {
    for (let each = step; each; each = parentOf(each)) shown.add(each);
  }
  const rows = document.createDocumentFragment();
  let run = [];
  for (const step of [...steps, null]) {
    if (step && !shown.has(step)) {
      run.push(step);
      continue;
    }
    if (run.length) rows.append(foldRow(run));
    if (step) rows.append(stepRow(step));
    run = [];
  }
  view.listed = steps.filter((step) => shown.has(step));
  byId("steps").replaceChildren(rows);
  markChosen();
}

function markChosen() {
  document.querySelector(".step[aria-current]")?.removeAttribute("aria-current");
  const row = view.chosen && byId(`step-${view.chosen.number}`);
  row?.setAttribute("aria-current", "true");
  return row;
}

// The diffs of one pass

function codeCell(listing, at, side) {
  const text = trace.texts[listing.lines[at]];
  const classes = new Array(text.length).fill("");
  const paint = (start, end, name) => {
    for (let unit = start; unit < Math.min(end, text.length); unit++) classes[unit] += ` ${name}`;
  };
  for (const token of text.matchAll(TOKENS)) {
    paint(token.index, token.index + token[0].length, Object.keys(token.groups).find((name) => token.groups[name]));
  }
  const offset = (column) => [...text].slice(0, column).join("").length; // marks count code points
  for (const [start, end] of listing.marks[at] ?? []) paint(offset(start), offset(end), "differs");
  for (const hit of view.pattern ? text.matchAll(view.pattern) : []) paint(hit.index, hit.index + hit[0].length, "hit");
  const indent = text.search(/\S|$/);
  paint(0, indent, "indent");
  const cell = element("td", `code ${side}`);
  cell.style.setProperty("--hang", `${Math.min(indent / 2 + 2, 26)}ch`);
  for (let start = 0, end = 1; start < text.length; end++) {
    if (classes[end] === classes[start]) continue;
    const piece = text.slice(start, end);
    cell.append(classes[start] ? element("span", classes[start].trim(), piece) : piece);
    start = end;
  }
  if (listing.notes[at]) cell.append(element("span", "remark", listing.notes[at]));
  return cell;
}

/** Pairs of positions in `old` and `fresh`, lists of lines, that keep their order and put like beside like. */
function aligned(old, fresh) {
  if (old.length * fresh.length > MOST_ALIGNED) {
    return Array.from({ length: Math.max(old.length, fresh.length) }, (_, at) => [at < old.length ? at : null, at < fresh.length ? at : null]);
  }
  const [left, right] = [old, fresh].map((lines) => lines.map((line) => new Set(trace.texts[line].match(/\w+/g))));
  const worth = (i, j) => {
    const common = [...left[i]].filter((word) => right[j].has(word)).length;
    return 0.01 + (common / Math.max(1, left[i].size, right[j].size)) ** 2;
  };
  const best = Array.from({ length: old.length + 1 }, () => new Array(fresh.length + 1).fill(0));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) best[i][j] = Math.max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + worth(i, j));
  }
  const pairs = [];
  for (let i = 0, j = 0; i < old.length || j < fresh.length; ) {
    if (i < old.length && j < fresh.length && best[i][j] === best[i + 1][j + 1] + worth(i, j)) pairs.push([i++, j++]);
    else if (i < old.length && best[i][j] === best[i + 1][j]) pairs.push([i++, null]);
    else pairs.push([null, j++]);
  }
  return pairs;
}

/** The rows of a listing, each with a line's position and number for the left and for the right. */
function paired({ signs, lines }) {
  const rows = [];
  const numbers = [0, 0];
  for (const { 0: run, index } of signs.matchAll(/ |-+\+*|\++/g)) {
    const starts = [index, index + run.lastIndexOf("-") + 1];
    const pairs = run === " " ? [[0, 0]] : aligned(lines.slice(...starts), lines.slice(starts[1], index + run.length));
    for (const pair of pairs) {
      const sides = pair.map((at, which) => at !== null && { at: starts[which] + at, number: ++numbers[which] });
      rows.push({ same: run === " ", sides });
    }
  }
  return rows;
}

function tableRow(listing, row, columns) {
  const made = element("tr");
  for (const which of columns) {
    const line = row.sides[which];
    const side = !line ? "absent" : row.same ? "" : ["old", "new"][which];
    made.append(element("td", `gutter ${side}`, line ? `${line.number} ${listing.signs[line.at]}` : ""));
    made.append(line ? codeCell(listing, line.at, side) : element("td", "code absent"));
  }
  return made;
}

function gapRow(listing, rows, columns, what) {
  const button = element("button", "", `${counted(rows.length, `${what} line`, `${what} lines`)}`);
  const cell = element("td", "", button);
  cell.colSpan = 2 * columns.length;
  const gap = element("tr", "gap", cell);
  button.onclick = () => gap.replaceWith(...someRows(listing, rows, columns));
  return gap;
}

function someRows(listing, rows, columns) {
  const made = rows.slice(0, ROWS_AT_ONCE).map((row) => tableRow(listing, row, columns));
  return rows.length > ROWS_AT_ONCE ? [...made, gapRow(listing, rows.slice(ROWS_AT_ONCE), columns, "more")] : made;
}

function diffTable(listing) {
  const rows = paired(listing);
  const columns = /^-+$/.test(listing.signs) ? [0] : /^(\++| *)$/.test(listing.signs) ? [1] : [0, 1];
  const near = (at) => columns.length === 1 || rows.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some((row) => !row.same);
  const body = element("tbody");
  for (let start = 0, end = 1; start < rows.length; end++) {
    if (end < rows.length && near(end) === near(start)) continue;
    const run = rows.slice(start, end);
    const folded = !near(start) && run.length > 2;
    body.append(...(folded ? [gapRow(listing, run, columns, "unchanged")] : someRows(listing, run, columns)));
    start = end;
  }
  const widths = columns.flatMap(() => [element("col", "gutter"), element("col")]);
  return element("table", "", element("colgroup", "", ...widths), body);
}

function functionSection(entry, position) {
  const listing = trace.listings[entry.listing];
  const heading = element("summary", "", element("b", "", entry.name), element("span", entry.kind, `${entry.kind} ${entry.amount}`));
  const section = element("details", "", heading);
  const fill = () => {
    if (!section.open || section.children.length > 1) return;
    if (listing.unmarked) section.append(element("p", "empty", `${counted(listing.unmarked, "later change is", "later changes are")} not marked.`));
    section.append(diffTable(listing));
  };
  section.ontoggle = fill;
  section.open = position < OPEN_AT_FIRST;
  fill();
  return section;
}

function whyEmpty(step) {
  if (step.entries.length) return "Nothing here matches the filter and the search.";
  return { unchanged: "This pass changed nothing.", pipeline: "Any changes are listed under the passes within it." }[step.state] ?? "";
}

function choose(step) {
  view.chosen = step;
  markChosen()?.scrollIntoView({ block: "nearest" });
  const detail = byId("detail");
  if (!step) return detail.replaceChildren(element("p", "empty", "No pass matches."));
  history.replaceState(null, "", `#${step.number}`);
  const facts = [`step ${step.number} of ${steps.length}`, step.time, TROUBLE.includes(step.state) && step.state];
  detail.replaceChildren(element("h2", "", step.name, element("small", "", facts.filter(Boolean).join(" · "))));
  if (step.note) detail.append(element("p", TROUBLE.includes(step.state) ? "note bad" : "note", step.note));
  const entries = entriesOf(step);
  entries.forEach((entry, position) => detail.append(functionSection(entry, position)));
  if (!entries.length) detail.append(element("p", "note", whyEmpty(step)));
  detail.scrollTop = 0;
  detail.querySelector(".hit")?.scrollIntoView({ block: "nearest" });
}

// Controls

function refilter() {
  const text = byId("search").value;
  view.pattern = text ? new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi") : null;
  view.unfolded.clear();
  listSteps();
  choose(view.chosen && standsOut(view.chosen) ? view.chosen : steps.find(standsOut));
}

function movePass(by) {
  const at = view.listed.indexOf(view.chosen);
  const next = view.listed[at < 0 ? 0 : at + by];
  if (next) choose(next);
}

function moveFunction(by) {
  const headings = [...byId("detail").querySelectorAll("summary")];
  const next = headings[headings.indexOf(document.activeElement) + by];
  if (!next) return;
  next.parentElement.open = true;
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "start" });
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
}

const KEYS = new Map([
  ["j", () => movePass(1)],
  ["ArrowDown", () => movePass(1)],
  ["k", () => movePass(-1)],
  ["ArrowUp", () => movePass(-1)],
  ["n", () => moveFunction(1)],
  ["p", () => moveFunction(-1)],
  ["/", () => byId("search").focus()],
  ["f", () => byId("function").focus()],
  ["u", () => byId("unfold").click()],
  ["t", switchTheme],
]);

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("#search, #function")) {
    if (event.key === "Escape" || event.key === "Enter") event.target.blur();
  } else if (KEYS.has(event.key)) {
    event.preventDefault();
    KEYS.get(event.key)();
  }
}

function followAddress() {
  const step = steps[Number(location.hash.slice(1)) - 1];
  for (let each = step; each; each = parentOf(each)) view.unfolded.add(each);
  listSteps();
  const stopped = steps.findLast((each) => each.state === "failed" || (each.state === "unfinished" && longest));
  choose(step ?? stopped ?? steps.find((each) => each.state === "changed" && standsOut(each)) ?? steps[0]);
  markChosen()?.scrollIntoView({ block: "center" });
}

document.title = `${trace.name} · docsifier trace`;
byId("name").textContent = trace.name;
byId("summary").textContent = trace.summary;
byId("remarks").textContent = trace.remarks.join(" ");
trace.functions.forEach((name) => byId("function").append(new Option(name, name, false, name === trace.function)));
byId("function").onchange = byId("search").oninput = refilter;
byId("unfold").onchange = () => {
  view.unfolded.clear();
  listSteps();
};
byId("theme").onclick = switchTheme;
addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);
followAddress();
