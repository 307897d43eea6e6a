// Where a text came from: the steps that introduced or removed it, and those whose name or error has it.

const ORIGINS = ["In the input", "Already there", "Introduced", "Added again"];

/** `results` maps steps, in the order of events, to what was found: for each kind, in which functions. */
const search = { key: null, pattern: null, results: new Map() };

function runSearch(text, filter) {
  const key = JSON.stringify([text, filter]);
  if (key === search.key) return;
  const pattern = text ? new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi") : null;
  Object.assign(search, { key, pattern, results: pattern ? resultsFor(pattern, filter) : new Map() });
}

/** A function that gives, for a module, how often each of its functions has the pattern. */
function counter(pattern, filter) {
  const inLine = trace.lines.map((line) => line.match(pattern)?.length ?? 0);
  const inSection = trace.sections.map(([name, runs]) =>
    filter && name !== filter ? 0 : sumOver(runs, (run) => sumOver(trace.runs[run], (line) => inLine[line])),
  );
  return (runs) => {
    const counts = new Map();
    for (const section of expanded(runs)) {
      if (inSection[section])
        counts.set(sectionName(section), (counts.get(sectionName(section)) ?? 0) + inSection[section]);
    }
    return counts;
  };
}

function resultsFor(pattern, filter) {
  const [results, seen, countsIn] = [new Map(), new Set(), counter(pattern, filter)];
  const add = (step, kind, name) => {
    if (!results.has(step)) results.set(step, {});
    (results.get(step)[kind] ??= []).push(...(name ? [name] : []));
  };
  const runsOf = (module) => trace.modules[module].runs;
  const onlyIn = (module, other) => {
    const theirs = new Set(runsOf(other));
    return runsOf(module).filter((run) => !theirs.has(run));
  };
  const within = (step) =>
    step.children.flatMap((child) => [...Object.values(results.get(child) ?? {}).flat(), ...within(child)]);
  for (const { step, finishes } of [...moments, ...(ending ? [{ step: ending, finishes: true }] : [])]) {
    const module = finishes ? step.after : step.before;
    if (finishes && step.before !== null && module !== null) {
      // A function is one section, so the runs that both modules have cannot tell them apart.
      const [old, fresh] = [countsIn(onlyIn(step.before, module)), countsIn(onlyIn(module, step.before))];
      for (const name of SCATTERED.filter((each) => old.has(each) || fresh.has(each))) {
        old.set(name, countsIn(runsOf(step.before)).get(name));
        fresh.set(name, countsIn(runsOf(module)).get(name));
      }
      const told = new Set(old.size || fresh.size ? within(step) : []);
      for (const name of new Set([...fresh.keys(), ...old.keys()])) {
        const [was, is] = [old.get(name) ?? 0, fresh.get(name) ?? 0];
        if (!told.has(name) && (is > was || (was && !is)))
          add(step, !is ? "Removed" : was ? "Added again" : "Introduced", name);
      }
    } else if (module !== null && !seen.has(module)) {
      for (const name of countsIn(runsOf(module)).keys()) add(step, finishes ? "Already there" : "In the input", name);
    }
    seen.add(module);
    if (!finishes) continue;
    if (step.state !== "stopped" && step.note.search(pattern) >= 0)
      add(step, TROUBLE.includes(step.state) ? "In the error" : "In the note");
    if (step !== ending && step.name.search(pattern) >= 0) add(step, "In the name of the pass");
  }
  if (failure && trace.error.search(pattern) >= 0) add(failure, "In the error");
  return results;
}

/** What to show of a step for its result: the change that made the text, or else the module that has it. */
function placeOfResult(step) {
  const found = search.results.get(step);
  const kind = [...ORIGINS, "Removed"].find((each) => found[each]);
  return kind ? placeOfText(step, kind, entryFirst(found[kind])[0]) : { step, function: "", tab: "changes" };
}

function placeOfText(step, kind, name) {
  const isChange = kind !== "In the input" && step.changes.some((change) => change.name === name);
  return {
    step,
    function: name,
    tab: isChange ? "changes" : ["In the input", "Removed"].includes(kind) ? "input" : "module",
  };
}

/** The step to go to first: where the text began, if it is in the IR at all. */
function firstResult() {
  const all = [...search.results.keys()];
  return all.find((step) => ORIGINS.some((kind) => search.results.get(step)[kind])) ?? all[0];
}
