// The right-hand side: one step, with its changes or its module.

const NAMES_IN_A_RESULT = 4;

/** The `changesView` or `moduleView` that is shown, if any. */
let shown = null;

const withHits = (text) => painted(text, 0, text.length, { hit: rangesOf(text, search.pattern) });
const linkTo = (step, label = `step ${step.number}, ${step.name}`) =>
  button("link", () => go({ step, function: "" }), label);

function findingsOf(step) {
  const kinds = Object.entries(search.results.get(step) ?? {});
  const parts = kinds.map(([kind, found]) => {
    const names = entryFirst(found);
    const links = names
      .slice(0, NAMES_IN_A_RESULT)
      .map((name) => button("link", () => go(placeOfText(step, kind, name)), name));
    const more = names.length > links.length && ` and ${(names.length - links.length).toLocaleString("en")} more`;
    return element("span", "", element("b", "", kind), ...links.flatMap((link, at) => [at ? ", " : ": ", link]), more);
  });
  if (search.pattern && !search.results.size)
    parts.push(`No step has “${view.search}”${view.filter && ` in ${view.filter}`}.`);
  return parts.length > 0 && element("p", "findings", ...parts);
}

function notesOf(step) {
  if (step.state === "stopped") {
    let cause = step;
    while (cause.state === "stopped") cause = cause.children.at(-1);
    return [element("p", "note", "It did not finish, because of ", linkTo(cause), ".")];
  }
  const isBad = TROUBLE.includes(step.state);
  const texts = new Set([step.note, step === failure && trace.error].filter(Boolean));
  const notes = [...texts].map((text) => element(isBad ? "pre" : "p", isBad ? "error" : "note", withHits(text)));
  if (step === ending)
    notes.push(element("p", "note", "No pass was running. The last was ", linkTo(moments.at(-1).step), "."));
  return notes;
}

function whyNoChanges(step) {
  if (step.changes.length) return `This pass did not change ${view.filter}.`;
  if (step.state === "unchanged")
    return step.before === step.after ? "This pass changed nothing." : "This pass changed only names or spelling.";
  return "Any changes are listed under the passes within it.";
}

function showStep() {
  const step = view.step;
  const problem = view.problem && element("p", "problem", view.problem);
  nearing.disconnect();
  shown = null;
  if (!step) {
    byId("heading").replaceChildren(element("h2", "", "No such step"));
    return byId("detail").replaceChildren(problem, element("p", "note", "Go to ", linkTo(steps[0]), "."));
  }
  const modules = { module: step.module, input: step.after === null && step.module !== null ? null : step.before };
  const hasChanges = ["changed", "unchanged", "pipeline"].includes(step.state);
  const tabs = { ...(hasChanges && { changes: "Changes" }) };
  if (modules.input !== null) tabs.input = "Module before";
  if (modules.module !== null) tabs.module = step.after === null ? "Input" : "Module after";
  const tab = [view.tab, "module", "input"].find((each) => each in tabs);

  const mostLines = Math.max(...[step.before, step.after].map((module) => (module === null ? 0 : lengthOf(module))));
  byId("detail").style.setProperty("--digits", Math.max(3, String(mostLines).length));
  const parts = [problem, ...notesOf(step)];
  let tools = [];
  if (tab === "changes") {
    shown = changesView(step);
    const why = !shown.functions.length && whyNoChanges(step);
    parts.push(why && element("p", "note", why), shown);
    tools = shown.functions.length
      ? [choice("layout", { split: "Side by side", unified: "Unified" }, layout(), setLayout)]
      : [];
  } else if (tab) {
    shown = moduleView(step, modules[tab], tab === "input");
    parts.push(tab === "module" && commandsOf(step), shown);
    tools = moduleTools(step, modules[tab], tab === "input");
  }
  const time =
    step.children.length && step.seconds !== null
      ? `${duration(step.seconds)}, ${duration(step.own)} its own`
      : duration(step.seconds);
  const facts = step === ending ? [] : [`step ${step.number} of ${steps.length}`, time].filter(Boolean);
  const state = TROUBLE.includes(step.state) && element("span", "pill", step.state);
  const title = element(
    "h2",
    "",
    element("span", "", withHits(step.name)),
    state,
    element("small", "", facts.join(" · ")),
  );
  const bar =
    tab &&
    element(
      "div",
      "toolbar",
      choice("tab", tabs, tab, (each) => go({ tab: each })),
      element("span", "tools", ...tools),
    );
  byId("heading").replaceChildren(...[title, bar, findingsOf(step)].filter(Boolean));
  byId("detail").replaceChildren(...parts.filter(Boolean));
  byId("detail").scrollTop = 0;
  const name = view.function || (tab !== "changes" && view.filter);
  if (name) shown?.reveal(name);
  else byId("detail").querySelector(".error .hit")?.scrollIntoView({ block: "nearest" });
}
