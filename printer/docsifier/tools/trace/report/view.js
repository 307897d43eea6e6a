// What is being looked at, and the address that says so.

const PLAIN_VIEW = { function: "", filter: "", search: "", tab: "changes", order: "pipeline", all: "" };
const CHOICES = {
  tab: ["changes", "module", "input"],
  order: ["pipeline", ...(isTimed ? ["slowest"] : [])],
  all: ["", "1"],
};

/** `step` is null if the address names none. `problem` then says why. */
const view = { step: null, problem: "", ...PLAIN_VIEW };

const changesOf = (step, filter = view.filter) => step.changes.filter((change) => !filter || change.name === filter);

function addressOfView() {
  const fields = Object.keys(PLAIN_VIEW)
    .filter((key) => view[key] !== PLAIN_VIEW[key])
    .map((key) => [key, view[key]]);
  return `#${new URLSearchParams([["step", view.step?.number ?? view.asked], ...fields])}`;
}

/** `how` is "push" for a new entry in the history, or "replace". */
function writeAddress(how) {
  if (addressOfView() !== location.hash) history[`${how}State`](null, "", addressOfView());
}

/** A bare number, as in `#17`, is a step too. */
function readAddress() {
  const hash = location.hash.slice(1);
  const fields = new URLSearchParams(
    !hash ? { filter: trace.filter ?? "" } : hash.includes("=") ? hash : `step=${hash}`,
  );
  for (const [key, plain] of Object.entries(PLAIN_VIEW)) {
    const value = fields.get(key) ?? plain;
    view[key] = CHOICES[key]?.includes(value) === false ? plain : value;
  }
  view.problem = "";
  if (view.filter && !functionNames.has(view.filter)) {
    view.problem = `This trace has no function “${view.filter}”, so all are shown.`;
    view.filter = "";
  }
  runSearch(view.search, view.filter);
  view.asked = fields.get("step");
  if (view.asked !== null) view.step = stops.find((step) => String(step.number) === view.asked) ?? null;
  else if (search.results.size) Object.assign(view, placeOfResult(firstResult()));
  else view.step = failure ?? steps.find((step) => changesOf(step).length) ?? steps[0];
  if (!view.step) view.problem = `There is no step “${view.asked}” in this trace. Its steps are 1 to ${steps.length}.`;
}
