// One line of IR: coloured, marked, and with the dull stretches of a long one folded.

const LINE_HEIGHT = 18;
const LONG_LINE = 600;
const KEPT_AT_START = 160;
const KEPT_AROUND = 60;
const LONGEST_UNFOLDED = 4000;
const LEAST_FOLDED = 100;
const MOST_HITS_UNFOLDED = 50;
const STRING = /(?<string>"""|"[^"\\]*(?:\\.[^"\\]*)*"?)/;
const NUMBER = /(?<number>\b\d[\d.]*(?:e[-+]?\d+)?)/;
const TOKENS = new RegExp(
  (trace.suffix === "mlir"
    ? [
        /(?<comment>\/\/.*)/,
        STRING,
        /(?<value>%[\w$.#-]+)/,
        /(?<keyword>[@^#!][\w$.-]+)/,
        /(?<call>\b[a-z_]\w*\.[\w.]+|\b(?:module|return)\b)/,
        NUMBER,
      ]
    : [
        /(?<comment>#.*)/,
        STRING,
        /(?<keyword>\b(?:and|as|assert|class|def|elif|else|for|if|in|lambda|not|or|pass|return|while|with|None|True|False)\b)/,
        /(?<call>@[\w.]+|\b[A-Za-z_][\w.]{0,200}(?=\())/,
        NUMBER,
      ]
  )
    .map((each) => each.source)
    .join("|"),
  "g",
);

const rangesOf = (text, pattern) =>
  pattern ? Array.from(text.matchAll(pattern), (hit) => [hit.index, hit.index + hit[0].length]) : [];

/** The nodes for the text from `start` to `end`. `layers` has, for each class, the ranges that get it. */
function painted(text, start, end, layers) {
  const classes = new Array(end - start).fill("");
  for (const [name, ranges] of Object.entries(layers)) {
    for (const [from, to] of ranges)
      for (let at = Math.max(from, start); at < Math.min(to, end); at++) classes[at - start] += ` ${name}`;
  }
  const nodes = document.createDocumentFragment();
  for (let from = 0, to = 1; from < classes.length; to++) {
    if (classes[to] === classes[from]) continue;
    const piece = text.slice(start + from, start + to);
    nodes.append(classes[from] ? element("span", classes[from].trim(), piece) : piece);
    from = to;
  }
  return nodes;
}

/** The ranges of a long line to fold: all that is far from its ends and from the `kept` ranges. */
function foldsOf(text, kept) {
  // A fold starts and ends within no character, and no short word.
  const whole = (at) => at + text.slice(at, at + 20).match(/^[\udc00-\udfff]?\w*/)[0].length;
  const folds = [];
  let shown = KEPT_AT_START;
  for (const [start, end] of [...kept, [text.length, text.length]].sort((a, b) => a[0] - b[0])) {
    if (start - KEPT_AROUND - shown >= LEAST_FOLDED) folds.push([whole(shown), whole(start - KEPT_AROUND)]);
    shown = Math.max(shown, end + KEPT_AROUND);
  }
  return folds;
}

/** `marks` are the ranges that changed. `differing`, if known, are those in which it is unlike the line beside it. */
function codeCell(text, { marks = [], differing = null, note = "" } = {}) {
  const indent = text.search(/\S|$/);
  const layers = { indent: [[0, indent]], differs: marks, hit: rangesOf(text, search.pattern) };
  for (const token of text.matchAll(TOKENS)) {
    const name = Object.keys(token.groups).find((each) => token.groups[each]);
    (layers[name] ??= []).push([token.index, token.index + token[0].length]);
  }
  const cell = element("div", "code");
  cell.style.setProperty("--hang", `${Math.min(indent / 2 + 3, 26)}ch`);
  const isLong = text.length > (differing ? LONG_LINE : LONGEST_UNFOLDED);
  let at = 0;
  for (const [start, end] of isLong
    ? foldsOf(text, [...(differing ?? marks), ...layers.hit.slice(0, MOST_HITS_UNFOLDED)])
    : []) {
    const label = `⋯ ${counted(end - start, differing ? "unchanged character" : "more character")} ⋯`;
    const fold = button("elided", () => fold.replaceWith(painted(text, start, end, layers)), label);
    cell.append(painted(text, at, start, layers), fold);
    at = end;
  }
  cell.append(painted(text, at, text.length, layers));
  if (note) cell.dataset.note = note;
  return cell;
}

const plainRow = (line) => element("div", "row plain", gutter(line.number), codeCell(line.text));

/** Stands for some rows until it is clicked. */
function gapRow(label, makeRows) {
  const gap = element(
    "div",
    "gap",
    button("", () => gap.replaceChildren(makeRows()), label),
  );
  return gap;
}

function gutter(number, className = "") {
  const made = element("div", `gutter ${className}`);
  if (number) made.dataset.number = number;
  return made;
}
