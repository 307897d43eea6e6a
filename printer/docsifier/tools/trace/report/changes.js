// What a step changed, function by function. Each side shows lines of its own module, with their numbers there.

const CONTEXT = 3;
const OPEN_AT_FIRST = 12;
const SECTION_HEIGHT = 42;
const NARROWEST_SPLIT = 860;
const SIDES = ["before", "after"];

const layout = () => preferences.get("layout") ?? (byId("detail").offsetWidth < NARROWEST_SPLIT ? "unified" : "split");

function sideLabels(step) {
  const source = step.source && `step ${step.source.number}, ${step.source.name}`;
  const before = source
    ? `the result of ${source}`
    : step.inputIsKnown
      ? `the input of step ${step.number}`
      : "the previous dump";
  return [
    ["Before", before],
    ["After", `the result of step ${step.number}, ${step.name}`],
  ].map(([word, what], side) => element("span", `side ${SIDES[side]}`, element("b", "", word), ` ${what}`));
}

/** The rows of a change. Each has a line, or null, for either side, and `same` if it is no change. */
function rowsOf(change, sides) {
  const rows = [];
  const line = (side, at) => ({ ...sides[side][at], marks: change.marks?.[side][at], note: change.notes?.[side][at] });
  let [i, j] = [0, 0];
  for (const [toI, toJ, length] of [...(change.pairs ?? []), [sides[0].length, sides[1].length, 0]]) {
    const texts = [sides[0].slice(i, toI), sides[1].slice(j, toJ)].map((lines) => lines.map((each) => each.text));
    for (const [a, b] of aligned(...texts)) {
      const lines = [a === null ? null : line(0, i + a), b === null ? null : line(1, j + b)];
      rows.push({
        lines,
        same: lines.every((each) => each && each.text === lines[0].text && !each.marks && !each.note),
      });
    }
    for (let at = 0; at < length; at++) rows.push({ same: true, lines: [sides[0][toI + at], sides[1][toJ + at]] });
    [i, j] = [toI + length, toJ + length];
  }
  return rows;
}

/** Whether a row is no change, although its sides have other names. */
const isRenamed = (row) => row.same && row.lines[0].text !== row.lines[1].text;
const hasHit = (row) => search.pattern && row.lines.some((line) => line && line.text.search(search.pattern) >= 0);

function cellOf(row, side) {
  const [line, other] = [row.lines[side], row.lines[1 - side]];
  if (!line) return element("div", "code absent");
  const differing =
    other && (row.differing ??= differingRanges(...row.lines.map((each) => each.text.trimStart())))[side];
  const shift = line.text.length - line.text.trimStart().length;
  const ranges = differing?.map((range) => range.map((at) => at + shift));
  const isMostlyAlike = ranges && sumOver(ranges, ([start, end]) => end - start) < 0.6 * (line.text.length - shift);
  const isMarked = line.text.length <= LONG_LINE && line.marks;
  const cell = codeCell(line.text, {
    marks: isMarked || !isMostlyAlike ? line.marks : ranges,
    differing: ranges,
    note: line.note,
  });
  cell.classList.add(SIDES[side], row.same ? "same" : ["old", "new"][side]);
  return cell;
}

function splitRow(row) {
  const tone = (side) => (!row.lines[side] ? "absent" : row.same ? "" : ["old", "new"][side]);
  return element(
    "div",
    "row",
    ...[0, 1].flatMap((side) => [gutter(row.lines[side]?.number, tone(side)), cellOf(row, side)]),
  );
}

/** `shown` has the sides that it stands for, which are both only if their texts are the same. */
function unifiedRow(row, shown) {
  const tone = isRenamed(row) ? "renamed" : row.same ? "" : ["old", "new"][shown[0]];
  const cell = cellOf(row, shown.at(-1));
  cell.classList.add(SIDES[shown[0]]);
  const numbers = [0, 1].map((side) => gutter(shown.includes(side) && row.lines[side].number, tone));
  return element("div", "row", ...numbers, cell);
}

/** For some rows, each thing to show: the row that it is of, and the way to make it. */
function itemsOf(rows, mode) {
  if (mode === "split") return rows.map((row) => ({ row, make: () => splitRow(row) }));
  const items = [];
  const add = (row, shown) => items.push({ row, make: () => unifiedRow(row, shown) });
  for (const run of runsWhere(rows, (row) => (isRenamed(row) ? "renamed" : row.same))) {
    if (run[0].same && !isRenamed(run[0])) run.forEach((row) => add(row, [0, 1]));
    else for (const side of [0, 1]) run.forEach((row) => row.lines[side] && add(row, [side]));
  }
  return items;
}

/** The items, cut wherever their key changes. */
function runsWhere(items, keyOf) {
  const runs = [];
  items
    .map(keyOf)
    .forEach((key, at, keys) => (at && key === keys[at - 1] ? runs.at(-1).push(items[at]) : runs.push([items[at]])));
  return runs;
}

const listOfItems = (items) => lazyList(items.length, LINE_HEIGHT, (at) => items[at].make());

function gapItem(rows, mode) {
  const renamed = rows.filter(isRenamed).length;
  const label =
    counted(rows.length, "unchanged line") + (renamed ? `, ${renamed.toLocaleString("en")} with other names` : "");
  return { make: () => gapRow(label, () => listOfItems(itemsOf(rows, mode))) };
}

/** Its `firstHit()` gives the first row that the search marks, a changed one if there is any. */
function listingOf(step, change) {
  const sides = [step.before, step.after].map((module) => linesOf(module, change.whole ? null : change.name));
  const labels = sideLabels(step).filter((_, side) => sides[side].length);
  const mode = labels.length < 2 ? "unified" : layout();
  const rows = rowsOf(change, sides);
  const isUnknown = change.kind === "changed" && labels.length < 2;
  const stands = rows.map((row) => !row.same || hasHit(row));
  const isNear = (_, at) => stands.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).includes(true);
  const near = new Set(rows.filter(isNear));
  const items = isUnknown
    ? sides.flat().map((line) => ({ row: { lines: [line] }, make: () => plainRow(line) }))
    : runsWhere(rows, (row) => near.has(row)).flatMap((run) =>
        near.has(run[0]) || run.length < 3 ? itemsOf(run, mode) : gapItem(run, mode),
      );
  const list = listOfItems(items);
  const remark = !rows.length
    ? "The trace does not hold its text."
    : isUnknown
      ? "The log does not hold its earlier version."
      : change.whole
        ? "It is shown with all of its module."
        : rows.every((row) => row.same) && "The text does not show what changed.";
  const listing = element(
    "div",
    `listing ${mode}`,
    remark && element("p", "remark", remark),
    element("div", "sides", ...labels),
    list,
  );
  listing.firstHit = () => {
    const hits = items.filter((item) => item.row && hasHit(item.row));
    return hits.length ? list.row(items.indexOf(hits.find((item) => !item.row.same) ?? hits[0])) : null;
  };
  return listing;
}

function sectionOf(step, change, position) {
  const summary = element(
    "summary",
    "",
    element("b", "", change.name),
    element("span", change.kind, `${change.kind} ${change.amount}`),
  );
  const section = element("details", "", summary);
  section.fill = () => {
    if (section.open && section.children.length === 1) section.append(listingOf(step, change));
  };
  section.ontoggle = section.fill;
  summary.onclick = () => section.open || remember({ function: change.name }, "replace");
  section.open = position < OPEN_AT_FIRST;
  if (position < 2) section.fill(); // the others follow with their toggle events, so the top shows at once
  return section;
}

/** Its `functions` are the names in it, and `reveal(name)` brings one into view. */
function changesView(step) {
  const changes = changesOf(step);
  const list = lazyList(changes.length, SECTION_HEIGHT, (at) => sectionOf(step, changes[at], at));
  list.functions = changes.map((change) => change.name);
  list.reveal = (name) => {
    const position = list.functions.indexOf(name);
    if (position < 0) return;
    // Those above it that are open get their height now, so that nothing moves afterwards.
    for (let at = 0; at < Math.min(position, OPEN_AT_FIRST); at++) list.row(at).fill();
    const section = Object.assign(list.row(position), { open: true });
    section.fill();
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    section.setAttribute("aria-current", "true");
    const hit = section.lastChild.firstHit();
    if (hit) (hit.querySelector(".hit") ?? hit).scrollIntoView({ block: "center" });
    else section.scrollIntoView({ block: "start" });
  };
  return list;
}

/** A selection stays on the side where it began. */
function keepSelectionToOneSide(event) {
  const listing = event.target.closest(".listing");
  if (!listing || event.button || event.shiftKey) return;
  byId("detail").dataset.selecting = event.target.closest(".before:not(.after)") ? "before" : "after";
}
