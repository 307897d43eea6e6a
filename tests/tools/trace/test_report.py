"""The HTML report, in a real browser."""

import shutil
import time

import pytest
from click.testing import CliRunner

import docsifier as ds
from docsifier import passes
from docsifier.cli import cli
from docsifier.tools.trace import record

webdriver = pytest.importorskip("selenium.webdriver")

MARKUP = "</script><!--<img src=x onerror=document.title=1>&amp;$data"


def module(first="T.same(0)", second="T.other(0)", name="helper"):
    filler = "".join(f"        T.filler({number})\n" for number in range(20))
    main = f"    @T.prim_func\n    def main():\n{filler}        {first}\n"
    parsed = ds.parse(f"@I.ir_module\nclass Module:\n{main}    @T.prim_func\n    def helper():\n        {second}\n")
    return passes.with_functions(parsed, {"helper": ds.replace(parsed["helper"], name=name)})


def becomes(name, result=None, seconds=0):
    return passes.module_pass(lambda mod, ctx: time.sleep(seconds) or result or mod, opt_level=0, name=name)


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "disable-background-networking",
        "window-size=1400,900",
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as started:
        yield started


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder, string = tmp_path_factory.mktemp("report"), f'T.same("{MARKUP}")'
    pipeline = [
        becomes("Edit", module("T.same(1)")),
        becomes("Idle"),
        becomes("Slow", seconds=0.3),
        becomes("Helper", module("T.same(1)", "T.needle(0)")),
        becomes(MARKUP, module(string, "T.needle(0)", MARKUP)),
    ]
    with record(folder / "trace"):
        passes.Sequential(pipeline, name="All")(module())
    assert (
        CliRunner().invoke(cli, ["trace", str(folder / "trace"), "--html", str(folder / "report.html")]).exit_code == 0
    )
    return (folder / "report.html").as_uri()


class Page:
    def __init__(self, browser):
        self.browser = browser

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector
        )

    def click(self, selector):
        self.browser.find_element("css selector", selector).click()

    def type(self, *keys):
        for each in keys:
            self.browser.switch_to.active_element.send_keys(each)

    @property
    def chosen(self):
        return self.texts("[aria-current] .label")[0]

    @property
    def brightness(self):
        return self.browser.execute_script(r"return +getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]")


@pytest.fixture
def page(browser, report):
    browser.get("about:blank")
    browser.get(report)
    yield Page(browser)
    assert browser.get_log("browser") == []  # a script's error, or a request that the page's policy refused
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_unchanged_passes_are_folded_until_asked_for(page):
    assert page.texts("nav .label") == ["All", "Edit", "▸ 2 unchanged passes", "Helper", MARKUP]
    page.click(".fold")
    assert page.texts("nav .label") == ["All", "Edit", "Idle", "Slow", "Helper", MARKUP]


def test_the_slowest_pass_has_the_longest_bar(page):
    page.type("u")
    widths = [each.size["width"] for each in page.browser.find_elements("css selector", ".bar i")]
    assert page.texts("nav .label")[widths.index(max(widths))] == "Slow"


def test_a_change_is_shown_side_by_side_with_what_differs_marked(page):
    assert (page.texts(".old .differs"), page.texts(".new .differs")) == (["0"], ["1"])
    old, new = (page.browser.find_element("css selector", f".code.{side}").rect for side in ("old", "new"))
    assert old["y"] == new["y"] and old["x"] + old["width"] <= new["x"]
    assert "def" not in page.texts(".keyword")
    page.click(".gap button")
    assert "def" in page.texts(".keyword")


def test_the_keyboard_moves_through_passes_and_functions(page):
    page.type("j")
    assert page.chosen == "Helper"
    page.type("jj", "nn")
    assert page.texts("summary:focus b") == page.texts("summary b")[1:2] != []
    page.type("k", webdriver.Keys.ARROW_UP)
    assert page.chosen == "Edit"
    assert page.browser.current_url.endswith("#2")


def test_the_filter_keeps_one_functions_passes(page):
    page.click("option[value=main]")
    assert page.texts(".changed .label") == ["Edit", MARKUP]
    page.click("#step-6")
    assert page.texts("summary b") == ["main"]


def test_search_goes_to_the_pass_and_marks_the_text(page):
    page.type("/", "NEEDLE(")
    assert page.chosen == "Helper"
    assert "".join(page.texts(".hit")) == "needle("
    page.type("zzz")
    assert page.texts("main") == ["No pass matches."]


def test_the_theme_follows_the_system_and_can_be_switched(page):
    for scheme, dark in (("dark", True), ("light", False)):
        page.browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        assert (page.brightness < 128) == dark
    page.type("t")
    assert page.brightness < 128


def test_markup_in_a_name_or_a_string_stays_text(page):
    page.click("#step-6")
    assert page.texts("h2")[0].startswith(MARKUP)
    assert MARKUP in page.texts("summary b") and MARKUP in page.texts("option")
    assert f'"{MARKUP}"' in page.texts(".new .string")
    assert page.texts("img") == [] and len(page.texts("script")) == 2
