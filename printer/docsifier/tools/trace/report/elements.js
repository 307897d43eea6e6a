// Building blocks of the page. Text from the trace reaches it only as text nodes.

const ROWS_IN_BLOCK = 50;
const byId = (id) => document.getElementById(id);
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const duration = (seconds) =>
  seconds === null ? "" : seconds < 1 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick });
}

/** Buttons of which one is pressed. `choices` maps each value to its label. */
function choice(key, choices, chosen, onChoice) {
  const buttons = Object.entries(choices).map(([value, label]) =>
    Object.assign(
      button("", () => onChoice(value), label),
      { id: `${key}-${value}`, ariaPressed: value === chosen },
    ),
  );
  return element("span", "switch", ...buttons);
}

function copyButton(label, getText) {
  const made = button(
    "copy",
    async () => {
      const text = getText();
      const copied = await navigator.clipboard?.writeText(text).then(
        () => true,
        () => false,
      );
      made.textContent = copied || copyByCommand(text) ? "Copied" : "Not allowed";
      setTimeout(() => (made.textContent = label), 1500);
    },
    label,
  );
  return made;
}

/** Pages that are served without TLS have no `navigator.clipboard`. */
function copyByCommand(text) {
  const supply = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return copied;
}

function download(name, text) {
  const link = Object.assign(element("a"), { download: name, href: URL.createObjectURL(new Blob([text])) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

const nearing = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && entry.target.fill()),
  { root: byId("detail"), rootMargin: "800px" },
);

/**
 * A list whose rows, each about `height` pixels, are made as they come near the window. `row(at)` makes one now.
 * The blocks of a very long list are such lists themselves, so that there are always few.
 */
function lazyList(count, height, makeRow) {
  const list = element("div");
  const size = count > ROWS_IN_BLOCK ** 2 ? ROWS_IN_BLOCK ** 2 : ROWS_IN_BLOCK;
  for (let start = 0; start < count; start += size) {
    const block = list.appendChild(element("div", "pending"));
    const [length, make] = [Math.min(size, count - start), (at) => makeRow(start + at)];
    block.style.height = `${length * height}px`;
    block.fill = () => {
      if (!block.className) return;
      nearing.unobserve(block);
      block.className = block.style.height = "";
      block.append(
        ...(size > ROWS_IN_BLOCK ? [lazyList(length, height, make)] : Array.from({ length }, (_, at) => make(at))),
      );
    };
    nearing.observe(block);
  }
  list.row = (at) => {
    const block = list.children[Math.floor(at / size)];
    for (const each of [block.previousSibling, block, block.nextSibling]) each?.fill();
    return size > ROWS_IN_BLOCK ? block.firstChild.row(at % size) : block.children[at % size];
  };
  list.firstChild?.fill();
  return list;
}

/** What the reader prefers in every report. A browser may refuse to keep it. */
const preferences = {
  held: {},
  get(key) {
    try {
      return this.held[key] ?? localStorage.getItem(`docsifier-${key}`);
    } catch {
      return null;
    }
  },
  set(key, value) {
    this.held[key] = value;
    try {
      localStorage.setItem(`docsifier-${key}`, value);
    } catch {
      // It then lasts until the page is closed.
    }
  },
};
