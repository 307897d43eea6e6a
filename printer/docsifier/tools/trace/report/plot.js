// The size of the IR over the steps, as a small plot that can be clicked.

const plot = { filter: null, sizes: [] };

function drawn(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** Lines, without the table of constants. A pipeline stands before its passes, so it has the size of its input. */
function sizesOfSteps() {
  const counts = (name) => (view.filter ? name === view.filter : name !== CONSTANTS);
  const sizeOf = summing((section) => (counts(sectionName(section)) ? sectionLengths[section] : 0));
  return steps.map((step) => {
    const module = step.children.length ? step.before : (step.after ?? step.before);
    return module === null ? null : sizeOf(module);
  });
}

function captionPlot(step) {
  const size = plot.sizes[step?.number - 1] ?? null;
  const what = size === null ? "" : `${counted(size, "line")} at step ${step.number}`;
  byId("plot")
    .querySelector("figcaption")
    .replaceChildren(element("b", "", `Size of ${view.filter || "the IR"}`), element("span", "", what));
  const cursor = byId("plot").querySelector(".cursor");
  for (const end of ["x1", "x2"]) cursor.setAttribute(end, size === null ? -steps.length : step.number - 0.5);
}

function drawPlot() {
  const sizes = sizesOfSteps();
  const most = sizes.reduce((a, b) => Math.max(a, b), 1);
  Object.assign(plot, { filter: view.filter, sizes });
  const runs = runsWhere([...sizes.keys()], (at) => sizes[at] === null).filter((run) => sizes[run[0]] !== null);
  const edge = (run) => run.map((at) => `${at},${most - sizes[at]} ${at + 1},${most - sizes[at]}`).join(" ");
  const svg = drawn("svg", {
    viewBox: `0 ${-most / 20} ${steps.length} ${most * 1.05}`,
    preserveAspectRatio: "none",
    role: "img",
  });
  svg.ariaLabel = `Lines at each step, at most ${most}`;
  for (const run of runs) {
    svg.append(
      drawn("polygon", { points: `${run[0]},${most} ${edge(run)} ${run.at(-1) + 1},${most}` }),
      drawn("polyline", { points: edge(run) }),
    );
  }
  svg.append(drawn("line", { class: "cursor", y1: -most, y2: most }));
  const stepAt = (event) => {
    const { left, width } = svg.getBoundingClientRect();
    return steps[Math.max(0, Math.min(steps.length - 1, Math.floor(((event.clientX - left) / width) * steps.length)))];
  };
  svg.onpointermove = (event) => captionPlot(stepAt(event));
  svg.onpointerleave = () => captionPlot(view.step);
  svg.onclick = (event) => go({ step: stepAt(event), function: "" });
  byId("plot").replaceChildren(element("figcaption"), svg);
}

function showPlot() {
  if (plot.filter !== view.filter) drawPlot();
  captionPlot(view.step);
}
