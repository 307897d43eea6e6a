"""Driving the HTML report in a real browser."""

from click.testing import CliRunner

from docsifier.cli import cli

# Opens every fold, and makes the rows that are still to come, as scrolling to them would.
_OPEN_ALL = """
const detail = document.getElementById("detail");
for (let next; (next = detail.querySelector(".pending, details:not(:has(.listing)), .gap > button, .elided")); ) {
  if (next.matches("details")) next.open = true;
  next.fill ? next.fill() : next.click();
}
"""
_LINES = """
const linesIn = (root, selector) => [...root.querySelectorAll(selector)].map((code) => {
  const gutters = [...code.parentElement.querySelectorAll(".gutter")];
  return [Number(gutters[selector === ".code.after" ? 1 : 0].dataset.number), code.textContent];
});
"""
_SIDES = """
return [...document.querySelectorAll("details")].map((each) =>
  [each.querySelector("summary b").textContent, linesIn(each, ".code.before"), linesIn(each, ".code.after")]);
"""


def docsifier(*words):
    result = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def report_of(source, folder, *options):
    page = folder / f"{source.name}.html"
    docsifier("trace", source, "--html", page, *options)
    return page


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.run = browser.execute_script

    def open(self, report, address="", width=1600):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.get("about:blank")
        self.browser.get(report.as_uri() + address)
        return self

    def go(self, address):
        """As if it were typed into the address bar."""
        self.run("location.hash = arguments[0]", address)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector):
        self.find(selector).click()

    def type(self, *keys):
        for each in keys:
            self.browser.switch_to.active_element.send_keys(each)

    def sides(self, step):
        """By function, the numbers and texts of the lines before and after."""
        found = self.run(f"location.hash = 'step={step}';" + _OPEN_ALL + _LINES + _SIDES)
        return {name: (before, after) for name, before, after in found}

    def module(self, step, tab="module"):
        lines = self.run(f"location.hash = 'step={step}&tab={tab}';{_OPEN_ALL}{_LINES}return linesIn(detail, '.code')")
        assert [number for number, _ in lines] == list(range(1, len(lines) + 1))
        return "".join(f"{text}\n" for _, text in lines)

    def commands(self, step):
        self.go(f"step={step}&tab=module")
        return dict(zip(self.texts(".commands span"), self.texts(".commands code"), strict=True))

    def is_in_view(self, selector):
        return self.run(
            """const each = document.querySelector(arguments[0]), box = each.getClientRects()[0];
            return each.contains(document.elementFromPoint(box.left + 2, box.top + box.height / 2))""",
            selector,
        )

    @property
    def chosen(self):
        return self.texts("nav [aria-current] .label")[0]

    @property
    def address(self):
        return self.run("return location.hash")

    @property
    def brightness(self):
        return self.run(r"return +getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]")
