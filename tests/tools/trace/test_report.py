"""The HTML report, in a real browser."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import docsifier as ds
from docsifier import passes
from docsifier.tools.trace import read_trace, record
from report_pages import Page, docsifier, report_of
from toy import Box, toy

webdriver = pytest.importorskip("selenium.webdriver")
Keys, WebDriverWait = webdriver.Keys, pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait

ROOT = Path(__file__).parents[3]
DATA = ROOT / "tests" / "data"
MARKUP = "</script><!--<img src=x onerror=document.title=1>&amp;$data"
LONG_NAME = "s_tir.transform.MergeSharedMemoryAllocationsAcrossEveryKernelOfTheModule"


def module(first="T.same(0)", second="T.other(0)", name="helper", variable="i"):
    filler = "".join(f"        T.filler({number})\n" for number in range(20))
    loop = f"        for {variable} in range(4):\n            T.use({variable})\n"
    helper = f"    @T.prim_func\n    def helper():\n        {second}\n"
    main = f"    @T.prim_func\n    def main():\n{filler}{loop}        {first}\n"
    parsed = ds.parse(f"@I.ir_module\nclass Module:\n{helper}{main}")
    return passes.with_functions(parsed, {"helper": ds.replace(parsed["helper"], name=name)})


def becomes(name, result=None, seconds=0):
    return passes.module_pass(lambda mod, ctx: time.sleep(seconds) or result or mod, opt_level=0, name=name)


def raises(message):
    def fail(mod, ctx):
        raise ValueError(message)

    return passes.module_pass(fail, opt_level=0, name="Broken")


def recorded(folder, first, *results):
    """The report of passes that give these modules in turn."""
    with record(folder / "trace"):
        for number, result in enumerate(results, 1):
            first = becomes(f"Pass{number}", result)(first)
    return report_of(folder / "trace", folder)


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1600,1000")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as started:
        started.get("about:blank")
        started.get_log("performance")
        yield started


@pytest.fixture
def blank(browser):
    """After every test: no script failed, the page's policy refused nothing, and only the report was asked for."""
    yield Page(browser)
    assert browser.get_log("browser") == []
    events = [json.loads(each["message"])["message"] for each in browser.get_log("performance")]
    asked = [each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"]
    assert asked and [url for url in asked if not re.fullmatch(r"file:.*\.html|data:,", url)] == []
    browser.execute_script("localStorage.clear()")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder, string = tmp_path_factory.mktemp("report"), f'T.same("{MARKUP}")'
    pipeline = [
        becomes("Edit", module("T.same(1)", variable="k")),
        becomes(LONG_NAME),
        becomes("Slow", seconds=0.5),
        becomes("Helper", module("T.same(1)", "T.needle(0)", variable="k")),
        becomes(MARKUP, module(string, "T.needle(0)", MARKUP, "k")),
        becomes("Rename", module(string, "T.needle(0)", MARKUP, "renamed")),
        becomes("Clean", module(string, "T.a(0); T.b(0); T.c(0)", MARKUP, "renamed")),
    ]
    with record(folder / "trace"):
        passes.Sequential(pipeline, name="All")(module())
    return report_of(folder / "trace", folder)


@pytest.fixture
def page(blank, report):
    return blank.open(report)


def shell(line, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        line, shell=True, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def compile_net(tmp_path_factory):
    pytest.importorskip("tvm")
    folder = tmp_path_factory.mktemp("net")
    assert shell(shlex.join(["docsifier", "run", str(ROOT / "examples/compile_net.py")]), folder).returncode == 0
    return folder / "compile_net.trace", report_of(folder / "compile_net.trace", folder)


# Each side is its own step's text


def assert_pages_match_show(page, source, report):
    """Returns how many sides were compared."""
    trace, texts, compared = read_trace(source), {}, 0
    page.open(report)
    for step in trace.steps:
        if step.program not in texts:
            texts[step.program] = docsifier("trace", source, "--show", step.number)
        assert page.module(step.number) == texts[step.program]
    for step in trace.changed():
        if step.before not in texts:  # an input that no step made, which `--show` has no number for
            texts[step.before] = trace.script(step.before.load(), show_meta=True) + "\n"
        sides = page.sides(step.number)
        assert sides.keys() == step.changes.keys() and page.texts(".remark") in (
            [],
            ["The text does not show what changed."],
        )
        for name, shown in sides.items():
            for lines, program in zip(shown, (step.before, step.after), strict=True):
                whole = texts[program].split("\n")
                assert [text for _, text in lines] == [whole[number - 1] for number, _ in lines]
                assert bool(lines) == (name in program.parts)
                if lines and name in program.functions:
                    assert_is_one_whole_function(lines, whole, name)
                compared += bool(lines)
    return compared


def assert_is_one_whole_function(lines, whole, name):
    (first, top), last = lines[0], lines[-1][0]
    assert [number for number, _ in lines] == list(range(first, last + 1))
    assert name in "".join(text for _, text in lines[:2])
    indent = top[: len(top) - len(top.lstrip())]
    assert not whole[last].startswith((indent + " ", indent + "}", indent + "^"))
    assert sum(text.startswith((indent + "def ", indent + "func.func ")) for _, text in lines) <= 1


def test_each_side_of_a_real_compile_is_what_trace_show_prints(blank, compile_net):
    assert assert_pages_match_show(blank, *compile_net) > 60


@pytest.mark.parametrize("name", ["mlir/collatz.custom.log", "formats/trace-1"])
def test_so_is_each_side_of_an_mlir_log_and_of_the_first_format(blank, tmp_path, name):
    assert assert_pages_match_show(blank, DATA / name, report_of(DATA / name, tmp_path)) >= 4


@pytest.mark.parametrize("width", [1024, 1600])
def test_a_renamed_variable_is_no_change_and_keeps_its_name_on_each_side(blank, report, width):
    before, after = ("\n".join(text for _, text in side) for side in blank.open(report, width=width).sides(2)["main"])
    assert "T.use(i)" in before and "T.use(k)" in after and "T.use(k)" not in before and "T.use(i)" not in after
    assert [text.strip() for text in blank.texts(".code.old, .code.new")] == ["T.same(0)", "T.same(1)"]


def test_a_change_is_shown_side_by_side_with_what_differs_marked(page):
    assert (page.texts(".old .differs"), page.texts(".new .differs")) == (["0"], ["1"])
    old, new = (page.find(f".code.{side}").rect for side in ("old", "new"))
    assert old["y"] == new["y"] and old["x"] + old["width"] <= new["x"]
    assert "def" not in page.texts(".keyword")
    page.click(".gap button")
    assert "def" in page.texts(".keyword")


def test_marks_follow_a_line_that_the_module_spells_otherwise(blank, tmp_path):
    text = "@I.ir_module\nclass Module:\n    @R.function\n    def main(x: R.Tensor):\n        y = Module.main(x, '\U0001f600', {})\n        return y\n"
    blank.open(recorded(tmp_path, ds.parse(text.format(11)), ds.parse(text.format(22))))
    assert "cls.main" in blank.texts(".code.new")[0]
    assert (blank.texts(".old .differs"), blank.texts(".new .differs")) == (["11"], ["22"])


def test_a_function_that_is_no_definition_in_the_text_is_shown_with_its_module(blank, tmp_path):
    first, second = (ds.parse((DATA / "formats/generic-1.script").read_text("utf-8"), toy) for _ in range(2))
    (function,) = second.functions
    with record(tmp_path / "trace"):
        becomes("Edit", ds.replace(second, functions=(ds.replace(function, body=function.body[:1]),)))(first)
    blank.open(report_of(tmp_path / "trace", tmp_path, "--dialect", "toy:toy"))
    ((before, after),) = blank.sides(1).values()
    assert blank.texts(".remark") == ["It is shown with all of its module."] and blank.texts(".code.old") != []
    for number, lines in enumerate((before, after)):
        shown = docsifier("trace", tmp_path / "trace", "--show", number, "--dialect", "toy:toy")
        assert [text for _, text in lines] == shown.splitlines()


# Long lines


def test_a_long_line_is_folded_around_its_changes_and_searched_whole(blank, tmp_path):
    def call(**others):
        return "T.call({})".format(", ".join(others.get(f"at{at}", str(at)) for at in range(3000)))

    blank.open(
        recorded(
            tmp_path, module(call(at2000="T.deep")), module(call(at1000="777777", at2000="T.deep", at2900="888888"))
        )
    )
    assert blank.texts(".new .differs") == ["777777", "888888"] and blank.is_in_view(".new .differs")
    assert len(blank.texts(".code.new")[0]) < 1000 and "T.deep" not in blank.texts(".code.new")[0]
    blank.click(".new .elided")
    assert ", 500, 501, " in blank.texts(".code.new")[0]
    blank.type("/", "T.deep")
    assert blank.texts("#count") == ["1 of 1"] and blank.is_in_view(".code .hit")


def test_one_character_of_a_long_string_is_found(blank, tmp_path):
    strings = (f'T.data("{"a" * 9000}{middle}{"a" * 9000}")' for middle in "XY")
    blank.open(recorded(tmp_path, *map(module, strings)))
    assert "Y" in blank.texts(".new .differs")[0] and len(blank.texts(".code.new")[0]) < 1000


# Failures


def test_a_failure_outside_any_pass_is_the_first_thing_shown(blank, tmp_path):
    with pytest.raises(KeyError), record(tmp_path / "trace"):
        becomes("Edit", module("T.same(1)"))(module())
        raise KeyError("no such weights")
    blank.open(report_of(tmp_path / "trace", tmp_path))
    assert blank.is_in_view("#failure") and "failed outside any pass" in blank.texts("#failure")[0]
    assert blank.texts(".error") == ["KeyError: 'no such weights'"] and "failed" in blank.texts("#summary")[0]
    blank.type("k")
    assert blank.chosen == "Edit" and blank.is_in_view("#failure")
    blank.type("/", "such weights")
    assert blank.texts(".error .hit") == ["such weights"]


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failed")
    inner = passes.Sequential([becomes("Edit", module("T.same(1)")), raises(f"no lanes\n{MARKUP}")], name="Inner")
    with pytest.raises(ValueError, match="no lanes"), record(folder / "trace"):
        passes.Sequential([inner], name="Outer")(module())
    return report_of(folder / "trace", folder)


def test_a_failure_counts_once_however_many_pipelines_it_stops(blank, failed):
    blank.open(failed)
    assert blank.texts("#summary") == ["4 steps, 1 changed the IR, 1 failed"]
    assert blank.texts(".step.bad .label") == [blank.chosen] == ["Broken"]
    blank.click("#step-1")
    assert blank.texts(".error") == [] and blank.texts(".note .link") == ["step 4, Broken"]
    blank.type("/", "no lanes")
    assert (blank.chosen, blank.texts("#count"), blank.texts(".error .hit")) == ("Broken", ["1 of 1"], ["no lanes"])


def test_a_failure_that_the_script_got_over_is_not_the_compiles(blank, tmp_path):
    with record(tmp_path / "trace"):
        with pytest.raises(ValueError, match="first try"):
            raises("first try")(module())
        becomes("Edit", module("T.same(1)"))(module())
    blank.open(report_of(tmp_path / "trace", tmp_path))
    assert not blank.find("#failure").is_displayed() and blank.texts(".step.bad .label") == ["Broken"]


def test_a_dump_that_is_cut_short_says_so_and_has_no_result(blank, tmp_path):
    texts = [ds.script(module()), ds.script(module()).partition("19)")[0], ds.script(module("T.same(1)"))]
    (tmp_path / "cut.log").write_text("".join(f"Print IR after: P{n}\n{text}\n" for n, text in enumerate(texts, 1)))
    blank.open(report_of(tmp_path / "cut.log", tmp_path), "#step=2&tab=module")
    assert (blank.texts(".pill"), blank.texts("#tab-module, .commands")) == (["truncated"], [])
    blank.go("step=3")
    assert (
        blank.texts(".side.before") == ["Before the result of step 1, P1"]
        and "compared with" in blank.texts(".note")[0]
    )


# Taking a module away


def test_copy_and_download_give_exactly_the_module(blank, compile_net, tmp_path):
    source, report = compile_net
    step = read_trace(source).changed()[-1]
    expected = docsifier("trace", source, "--show", step.number)
    assert expected.startswith("metadata = ")
    blank.open(report, f"#step={step.number}").type("m")
    blank.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    blank.click("#download")
    blank.click("#copy")
    wait = WebDriverWait(blank.browser, 60, 0.05)
    wait.until(lambda _: (tmp_path / f"step{step.number}.py").exists())
    assert (tmp_path / f"step{step.number}.py").read_bytes() == expected.encode()
    blank.run("document.querySelector('footer').append(document.createElement('textarea'))")
    blank.find("textarea").send_keys(Keys.CONTROL, "v")
    assert blank.find("textarea").get_property("value") == expected


def test_the_input_of_a_step_can_be_read_too(page, report):
    assert page.module(2, "input") == docsifier("trace", report.parent / "trace", "--show", 0)


@pytest.mark.parametrize(("side", "number"), [("before", 0), ("after", 1)])
def test_a_selection_stays_on_one_side(page, side, number):
    lines = page.sides(2)["main"][number][-4:]
    cells = page.browser.find_elements("css selector", f".code.{side}")[-4:]
    drag = webdriver.ActionChains(page.browser, 0).move_to_element_with_offset(
        cells[0], 2 - cells[0].size["width"] // 2, 0
    )
    drag.click_and_hold().move_to_element(cells[-1]).release().perform()
    assert page.run("return getSelection().toString()").strip() == "\n".join(text for _, text in lines).strip()


def test_large_constants_stay_out_of_the_report(blank, tmp_path):
    weights = bytes(range(256)) * 2000
    with record(tmp_path / "trace"):
        becomes("Edit", Box((weights, 2)))(Box((weights, 1)))
    report = report_of(tmp_path / "trace", tmp_path, "--dialect", "toy:toy")
    assert report.stat().st_size < len(weights) // 4
    assert "Metadata omitted" in blank.open(report).module(1) and "left out" in blank.texts(".remark")[0]
    assert "--dialect toy:toy" in blank.commands(1)["Save the module"]


SCRIPT = """
import sys
import docsifier as ds
from docsifier.dialects.tvmscript import passes as stock
from docsifier import passes

function = ds.parse("@R.function\\ndef main(x: R.Tensor):\\n    spare = R.abs(x)\\n    y = R.exp(x)\\n    return y\\n")
function = passes.get_pass("dce")(function)
print(ds.script(function))
with passes.PassContext(config={"rewrite.outputs": ["nope"]}):
    passes.get_pass("rewrite-outputs")(function)
"""


def test_the_commands_beside_a_module_work(blank, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("it's a.py").write_text(SCRIPT)
    assert shell("""docsifier run "it's a.py" --token=hunter2""", tmp_path).returncode == 1
    report = report_of(Path("it's a.trace"), tmp_path)
    assert "hunter2" not in report.read_text() and str(tmp_path) not in report.read_text()
    save, again, resume = blank.open(report).commands(1).values()
    assert shell(save, tmp_path).returncode == 0 and Path("step1.py").read_text() == blank.module(1)
    assert ds.equal(ds.parse(docsifier(*shlex.split(again)[1:])), ds.parse(blank.module(1)))
    Path("step1.py").write_text(blank.module(1).replace("R.exp", "R.log"))
    assert "R.log" in shell(resume, tmp_path).stdout
    commands = blank.commands(2)
    assert list(commands) == ["Save the module", "Run this pass again", "Shrink its input"]
    assert "passes: rewrite-outputs" in shell(commands["Shrink its input"] + " --max-tests 2", tmp_path).stdout


def test_resuming_an_edited_run_repeats_its_edits_and_spares_its_trace(blank, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job.py").write_text(SCRIPT.partition("with ")[0] + "print(ds.script(passes.get_pass('simplify')(function)))")
    shell("docsifier run --skip dce job.py", tmp_path)
    blank.open(report_of(Path("job.edited.trace"), tmp_path))
    assert not [line for line in blank.commands(1).values() if " run " in line]
    Path("step2.py").write_text(blank.module(2).replace("R.exp", "R.log"))
    done = shell(blank.commands(2)["Resume from the saved module"], tmp_path)
    assert (done.returncode, done.stdout.count("spare"), done.stdout.count("R.log")) == (0, 2, 1)
    assert read_trace("job.edited.trace").steps[1].note == ""


def test_no_command_is_offered_that_the_trace_cannot_serve(page, compile_net, tmp_path):
    assert list(page.commands(2)) == ["Save the module"]  # a pass with no name to import, and no script to run
    source, report = compile_net
    generator = next(step for step in read_trace(source).steps if step.name.startswith("target.build."))
    assert list(page.open(report).commands(generator.number)) == ["Save the module", "Run this pass again"]
    (save,) = page.open(report_of(DATA / "mlir/collatz.custom.log", tmp_path)).commands(3).values()
    assert save.endswith("--show 3 > step3.mlir")


# Search


def test_search_goes_to_where_a_text_came_from_and_on_to_where_it_went(page):
    page.click("#step-8")
    page.type("/", "NEEDLE(")
    assert (page.chosen, page.texts("#count"), page.texts(".findings span")) == (
        "Helper",
        ["1 of 3"],
        ["Introduced: helper"],
    )
    assert "".join(page.texts(".code .hit")) == "needle("
    page.type(Keys.ENTER, Keys.ENTER)
    assert (page.chosen, page.texts("#count"), page.texts(".findings b")) == ("Clean", ["3 of 3"], ["Removed"])
    page.click("#next")
    assert page.chosen == "Helper"
    page.click("#previous")
    assert page.chosen == "Clean"
    page.type("/", "zzz")
    assert (page.texts("#count"), page.texts(".findings")) == (["0 steps"], ["No step has “zzz”."])


@pytest.mark.parametrize(
    ("text", "step", "finding"),
    [("filler(19)", "All", "In the input: main"), ("use(renamed)", "Rename", "Introduced: main"), ("slow", "Slow", "In the name of the pass")],
)  # fmt: skip
def test_search_finds_what_is_in_no_diff(page, text, step, finding):
    page.type("/", text)
    assert (page.chosen, page.texts(".findings span")) == (step, [finding]) and page.is_in_view("main .hit")


def test_search_agrees_with_trace_find(blank, compile_net):
    source, report = compile_net
    expected = re.findall(
        r"^(\d+)  \S+: (?:introduced|removed|in the input),", docsifier("trace", source, "--find", "R.call_tir"), re.M
    )
    blank.open(report, "#search=R.call_tir")
    found = []
    for _ in range(int(blank.texts("#count")[0].split()[-1])):
        found += blank.texts("nav [aria-current] .index")
        blank.type("]")
    assert found == list(dict.fromkeys(expected)) and len(found) > 2


# Time and size


def test_passes_are_ranked_by_their_own_time_whether_or_not_they_changed_anything(page, report):
    assert "Slow" not in page.texts("nav .label")
    page.click("#order-slowest")
    own = {
        step.name: step.seconds - sum(child.seconds for child in step.children)
        for step in read_trace(report.parent / "trace").steps
    }
    assert page.texts("nav .label") == sorted(own, key=own.get, reverse=True)
    widths = [each.size["width"] for each in page.browser.find_elements("css selector", ".bar")]
    assert widths == sorted(widths, reverse=True) and widths[0] > 0


def test_the_plot_has_the_size_at_each_step_and_leads_there(page, report):
    sizes = [docsifier("trace", report.parent / "trace", "--show", number).count("\n") for number in (0, *range(2, 9))]
    points = page.find("#plot polyline").get_attribute("points").split()
    assert [max(sizes) - int(point.split(",")[1]) for point in points[::2]] == sizes and len(set(sizes)) > 1
    plot = page.find("#plot svg")
    webdriver.ActionChains(page.browser, 0).move_to_element_with_offset(
        plot, plot.size["width"] // 2 - 3, 0
    ).click().perform()
    assert page.chosen == "Clean" and page.texts("figcaption span") == [f"{sizes[-1]} lines at step 8"]


def test_unchanged_passes_are_folded_until_asked_for(page):
    assert page.texts("nav .label") == [
        "All",
        "Edit",
        "▸ 2 unchanged passes",
        "Helper",
        MARKUP,
        "▸ 1 unchanged pass",
        "Clean",
    ]
    page.click(".fold")
    assert page.texts("nav .label")[:5] == ["All", "Edit", LONG_NAME, "Slow", "Helper"]
    page.type("u")
    assert len(page.texts(".step")) == 8


# History, the address and the theme


def test_back_and_forward_retrace_what_was_viewed(page):
    def seen():
        return page.chosen, page.texts("main [aria-pressed=true]")[0], page.find("#search").get_property("value")

    trail = [seen()]
    for keys in (["j"], ["m"], ["/", "filler"]):
        page.type(*keys)
        trail.append(seen())
    page.type(Keys.ESCAPE, "u")
    assert len(set(trail)) == 4
    for expected in reversed(trail):
        page.browser.back()
        assert seen() == expected
    page.browser.forward()
    assert seen() == trail[1]


def test_the_address_keeps_step_function_filter_and_search(page, report):
    page.click("option[value=main]")
    page.type("/", "same(", Keys.ESCAPE, "u")
    page.click("#step-6")
    page.click("#tab-changes")
    page.type("n")
    page.open(report, page.address)
    assert (page.chosen, page.texts("details[aria-current] summary b")) == (MARKUP, ["main"])
    assert [page.find(each).get_property("value") for each in ("#filter", "#search")] == ["main", "same("]
    assert page.find("#unfold").is_selected() and page.texts("summary b") == ["main"]


def test_an_address_that_names_no_step_says_so(page):
    for address, asked in (("step=99", "99"), ("0", "0"), ("intro", "intro"), ("step=<b>", "<b>")):
        page.go(address)
        assert page.texts(".problem") == [f"There is no step “{asked}” in this trace. Its steps are 1 to 8."]
        assert page.texts("nav [aria-current], .code") == []
    page.go("step=2&filter=gone")
    assert "no function “gone”" in page.texts(".problem")[0]
    page.go("5")
    assert (page.chosen, page.texts(".problem")) == ("Helper", [])


def test_the_theme_follows_the_system_until_it_is_chosen_and_survives_a_reload(page):
    for scheme, dark in (("dark", True), ("light", False)):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        assert (page.brightness < 128) == dark
    page.type("t")
    page.browser.refresh()
    assert page.brightness < 128


# Labels and narrow windows


def test_both_sides_are_labelled(page):
    page.click("#step-5")
    assert page.texts(".side") == ["Before the result of step 2, Edit", "After the result of step 5, Helper"]
    assert page.find(".side.after").rect["x"] > page.find(".code.old").rect["x"] > page.find(".side.before").rect["x"]


def test_a_narrow_window_has_one_column_and_whole_names(blank, report):
    blank.open(report, "#step=2&all=1", width=1024)
    old, new = (blank.find(f".code.{side}").rect for side in ("old", "new"))
    assert old["x"] == new["x"] and old["y"] < new["y"] and len(blank.texts(".side")) == 2
    cut = "[...document.querySelectorAll('.label, nav, html')].filter(each => each.scrollWidth > each.clientWidth)"
    assert LONG_NAME in blank.texts(".label") and blank.run(f"return {cut}") == []
    blank.click("#layout-split")
    assert blank.find(".code.old").rect["y"] == blank.find(".code.new").rect["y"]


# Order of functions, and the keyboard


def test_main_comes_first(page):
    page.click("#step-6")
    assert page.texts("summary b")[0] == page.texts("#filter option")[1] == "main"
    page.type("m", "n")
    assert "def main" in page.texts(".row[aria-current] + .row")[0] and page.is_in_view(".row[aria-current]")


def test_an_entry_function_is_known_by_what_it_calls(blank, tmp_path):
    def net(number):
        calls = {"add": "R.add", "block": "Module.add", "forward": "Module.block"}
        function = "    @R.function\n    def {}(x: R.Tensor):\n        y = {}(x, {})\n        return y\n"
        return ds.parse(
            "@I.ir_module\nclass Module:\n" + "".join(function.format(*each, number) for each in calls.items())
        )

    assert blank.open(recorded(tmp_path, net(1), net(2))).texts("summary b") == ["forward", "add", "block"]


def test_the_keyboard_moves_through_passes_and_functions(page):
    page.type("j")
    assert page.chosen == "Helper"
    page.type("j", "nn")
    assert page.texts("details[aria-current] summary b") == page.texts("summary b")[1:2] != []
    page.type("k", Keys.ARROW_UP)
    assert (page.chosen, page.address) == ("Edit", "#step=2")


def test_the_keyboard_keeps_its_place_after_a_filter_or_a_click(page):
    page.click("#step-5")
    page.click("option[value=main]")
    assert page.texts(".changed .label") == ["Edit", MARKUP] and page.chosen == "Helper"
    page.type("j")
    assert page.chosen == MARKUP and page.texts("summary b") == ["main"]
    page.click(".fold")
    assert page.texts(":focus .label") == [MARKUP]
    page.click("#tab-module")
    assert page.texts(":focus") == ["Module after"]
    page.type("k", "f", Keys.ARROW_UP, Keys.ENTER, "k")
    assert page.chosen == "Edit" and page.find("#filter").get_property("value") == ""


def test_the_report_opens_filtered_to_the_function_that_was_asked_for(blank, report, tmp_path):
    blank.open(report_of(report.parent / "trace", tmp_path, "--function", "helper"))
    assert blank.chosen == "Helper" and blank.find("#filter").get_property("value") == "helper"


# Large modules, and text that looks like markup


def test_rows_are_made_as_they_come_into_view_and_text_is_held_once(blank, tmp_path):
    large = module("\n        ".join(["T.line"] * 2600 + ["T.last(1)"]))
    versions = [passes.with_functions(large, {"helper": module(second=f"T.other({n})")["helper"]}) for n in range(3)]
    report = recorded(tmp_path, *versions)
    blank.open(report, "#step=2&tab=module")
    assert len(blank.texts(".code")) < 300 and report.read_text().count("T.last(1)") == 1
    blank.run("document.getElementById('detail').scrollTop = 1e9")
    WebDriverWait(blank.browser, 60, 0.05).until(lambda _: "T.last(1)" in blank.texts(".code")[-1])
    blank.go("search=T.last(")
    assert blank.is_in_view(".code .hit") and len(blank.texts(".code")) < 300


def test_markup_in_a_name_a_string_or_an_error_stays_text(page, failed):
    page.click("#step-6")
    assert page.texts("h2")[0].startswith(MARKUP)
    assert MARKUP in page.texts("summary b") and MARKUP in page.texts("option")
    assert f'"{MARKUP}"' in page.texts(".new .string") and MARKUP in page.module(6)
    page.type("/", "<img")
    assert page.texts("h2 .hit") == ["<img"] and page.texts("img") == [] and len(page.texts("script")) == 2
    page.open(failed)
    assert MARKUP in page.texts(".error")[0] and page.texts("img") == [] and len(page.texts("script")) == 2
