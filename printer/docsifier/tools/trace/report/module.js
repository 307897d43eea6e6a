// The whole text of a module, and the commands that go on from its step.

const fileName = (step, isInput) => `step${step.number}${isInput ? "-input" : ""}.${trace.suffix}`;

function commandsOf(step) {
  const rows = step.commands.map(([what, line]) => [
    element("span", "", what),
    element("code", "", line),
    copyButton("Copy", () => line),
  ]);
  return rows.length > 0 && element("div", "commands", ...rows.flat());
}

/** Its options are made when it is first used, since a module may have thousands of functions. */
function functionChooser(functions) {
  const chooser = Object.assign(element("select", "", new Option("Go to function", "")), {
    id: "function",
    ariaLabel: "Go to function",
  });
  chooser.onfocus = chooser.onpointerdown = () => {
    if (chooser.length === 1) for (const name of functions) chooser.append(new Option(name, name));
  };
  chooser.onchange = () => chooser.value && goToFunction(chooser.value);
  return chooser;
}

function moduleTools(step, module, isInput) {
  const file = fileName(step, isInput);
  const save = Object.assign(
    button("", () => download(file, textOf(module)), "Download"),
    { id: "download", title: file },
  );
  const functions = functionsOf(module);
  return [
    functions.length > 1 && functionChooser(functions),
    Object.assign(
      copyButton("Copy", () => textOf(module)),
      { id: "copy" },
    ),
    save,
  ];
}

/** Like `changesView`, it has `functions` and `reveal(name)`. */
function moduleView(step, module, isInput) {
  const { lines, places } = openModule(module);
  const rows = (start, end) =>
    lazyList(end - start, LINE_HEIGHT, (at) =>
      plainRow({ number: start + at + 1, text: trace.lines[lines[start + at]] }),
    );
  const table = linesOf(module, CONSTANTS);
  const folded = table.some((line) => hasHit({ lines: [line] })) ? 0 : table.length;
  const gap = folded > 0 && gapRow(`${counted(folded, "line")} of constants`, () => rows(0, folded));
  const list = rows(folded, lines.length);
  const what = isInput || step.after === null ? "The input of" : "The module after";
  const size = `${counted(lines.length, "line")}, ${counted(functionsOf(module).length, "function")}`;
  const title = element(
    "div",
    "sides",
    element("span", "side", element("b", "", `${what} step ${step.number}`), ` ${size}`),
  );
  const remark =
    trace.modules[module].lacksConstants &&
    "The constants are left out, since this trace has large ones. “trace --show” writes them to a file.";
  const made = element("div", "listing module", title, remark && element("p", "remark", remark), gap, list);
  made.functions = functionsOf(module);
  made.reveal = (name) => {
    if (!places.has(name) || (name === CONSTANTS && folded)) return;
    const own = linesOf(module, name);
    const hit = own.find((line) => hasHit({ lines: [line] }));
    const row = list.row((hit ?? own[0]).number - 1 - folded);
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    row.setAttribute("aria-current", "true");
    (row.querySelector(".hit") ?? row).scrollIntoView({ block: hit ? "center" : "start" });
  };
  return made;
}
