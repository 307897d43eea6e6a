// The trace as content.py and texts.py give it: its steps, and the text of their modules.

const trace = JSON.parse(document.getElementById("data").textContent);
const REST = "(top level)";
const CONSTANTS = "(constants)";
const SCATTERED = [REST, "(module)"]; // the names that several sections of a module may have
const TROUBLE = ["failed", "unfinished", "truncated", "unreadable"];

const functionNames = new Set(trace.functions);
const rankOf = (name) =>
  trace.entries.includes(name) ? trace.entries.indexOf(name) : trace.entries.length + !functionNames.has(name);
const entryFirst = (items, nameOf = (name) => name) => [...items].sort((a, b) => rankOf(nameOf(a)) - rankOf(nameOf(b)));

const steps = trace.steps;
steps.forEach((step, at) => {
  const parent = steps[step.parent - 1];
  Object.assign(step, {
    number: at + 1,
    parent,
    children: [],
    depth: parent ? parent.depth + 1 : 0,
    own: step.seconds,
  });
  step.changes = entryFirst(step.changes, (change) => change.name);
  parent?.children.push(step);
  if (parent?.own) parent.own = Math.max(0, parent.own - (step.seconds ?? 0));
});
const isTimed = steps.some((step) => step.seconds !== null);
const totalTime = steps.reduce((sum, step) => sum + step.own, 0);

/** Where the run ended badly, if it did. A failure outside any pass stands in the list like a step of its own. */
const ending =
  trace.error && !trace.failure
    ? {
        number: "end",
        name: "Outside any pass",
        state: "failed",
        note: trace.error,
        depth: 0,
        seconds: null,
        own: null,
        before: null,
        after: null,
        module: null,
        changes: [],
        children: [],
        commands: [],
      }
    : null;
const stops = ending ? [...steps, ending] : steps;
const failure = ending ?? steps[trace.failure - 1];

/** Each step as it begins, and again as it finishes. */
const moments = [];
{
  const running = [];
  for (const step of [...steps, null]) {
    while (running.length && running.at(-1) !== step?.parent) moments.push({ step: running.pop(), finishes: true });
    if (step) moments.push({ step, finishes: false });
    running.push(step);
  }
}

// A step's `source` is the last step that made the text which it was given.
{
  const makers = new Map();
  for (const { step, finishes } of moments) {
    if (!finishes) step.source = makers.get(step.before);
    else if (step.after !== null && (step.after !== step.before || !makers.has(step.after)) && !step.children.length)
      makers.set(step.after, step);
  }
}

const expanded = (runs) => runs.flatMap((run) => trace.runs[run]);
const sumOver = (runs, ofRun) => runs.reduce((sum, run) => sum + ofRun(run), 0);
const sectionLengths = trace.sections.map(([, runs]) => sumOver(runs, (run) => trace.runs[run].length));
const sectionName = (section) => trace.sections[section][0];

/** A function that sums `ofSection` over a module, and looks at what modules share only once. */
function summing(ofSection) {
  const sums = new Map();
  const ofRun = (run) => sums.get(run) ?? sums.set(run, sumOver(trace.runs[run], ofSection)).get(run);
  return (module) => sumOver(trace.modules[module].runs, ofRun);
}

const lengthOf = summing((section) => sectionLengths[section]);
const opened = new Map();

/** A module's lines, by their numbers in `trace.lines`, and for each name where its sections start and end. */
function openModule(module) {
  if (!opened.has(module)) {
    const [lines, places] = [[], new Map()];
    for (const section of expanded(trace.modules[module].runs)) {
      const [name, runs] = trace.sections[section];
      if (!places.has(name)) places.set(name, []);
      places.get(name).push([lines.length, lines.length + sectionLengths[section]]);
      for (const run of runs) for (const line of trace.runs[run]) lines.push(line);
    }
    if (opened.size > 3) opened.delete(opened.keys().next().value);
    opened.set(module, { lines, places });
  }
  return opened.get(module);
}

const textOf = (module) =>
  openModule(module)
    .lines.map((line) => `${trace.lines[line]}\n`)
    .join("");
const functionsOf = (module) =>
  entryFirst([...openModule(module).places.keys()].filter((name) => functionNames.has(name)));

/** The lines of one function or, for null, of the whole module. Their numbers are those in the module's text. */
function linesOf(module, name) {
  if (module === null) return [];
  const { lines, places } = openModule(module);
  const ranges = name === null ? [[0, lines.length]] : (places.get(name) ?? []);
  return ranges.flatMap(([start, end]) =>
    lines.slice(start, end).map((line, at) => ({ number: start + at + 1, text: trace.lines[line] })),
  );
}
