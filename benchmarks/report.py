"""The HTML report of a long trace of a large module: its size, and the time to write it, open it and step through it.

python benchmarks/report.py LARGE/llama_1mb.tvmscript
"""

import argparse
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from selenium import webdriver
from timing import best_of, report

import docsifier as ds
from docsifier import passes
from docsifier.ir.modules import functions_of
from docsifier.tools.trace import read_trace, record
from docsifier.tools.trace.report import html_report

MEGABYTE = 10**6
WIDE_EVERY, WIDE = 100, 200
"""So often, a step changes so many functions. The others change one."""

# Each resolves once the frame that shows the result has been painted.
PAINTED = "const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
OPENED = PAINTED + "return painted().then(() => performance.now());"
PRESSES = (
    PAINTED
    + """
return (async ([key, count]) => {
  const times = [];
  while (times.length < count) {
    await new Promise((done) => setTimeout(done, 60));  // a browser takes only so many addresses a second
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await painted();
    times.push(performance.now() - start);
  }
  return times;
})(arguments);
"""
)
SEARCH = (
    PAINTED
    + """
const [start, field] = [performance.now(), document.getElementById("search")];
field.value = arguments[0];
field.dispatchEvent(new Event("input"));
return painted().then(() => performance.now() - start);
"""
)


def enlarged(text, megabytes):
    module = ds.parse(text)
    copies = range(1, round(megabytes * MEGABYTE / len(text)))
    more = [ds.replace(each, name=f"{each.name}_copy{copy}") for copy in copies for each in ds.parse(text).functions]
    return ds.replace(module, functions=(*module.functions, *more))


def record_edits(module, steps, folder):
    chance, names = random.Random(0), [each.name for each in module.functions if hasattr(each, "body")]

    def edit(number):
        (statement,) = ds.parse(f"@T.prim_func\ndef f():\n    T.marker({number})\n").body

        def run(mod, _context):
            functions = functions_of(mod)
            chosen = chance.sample(names, min(len(names), 1 if number % WIDE_EVERY else WIDE))
            bodies = {name: (*functions[name].body[:-1], statement, functions[name].body[-1]) for name in chosen}
            return passes.with_functions(mod, {name: ds.replace(functions[name], body=bodies[name]) for name in chosen})

        return passes.module_pass(run, opt_level=0, name=f"Edit{number}")

    with record(folder):
        for number in range(1, steps + 1):
            module = edit(number)(module)


def in_browser(page, steps):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1600,900")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.set_script_timeout(110)
        browser.get(page.as_uri())
        print(f"opening: {browser.execute_script(OPENED):.0f} ms")
        for what, key, switch in (("changes", "j", "m"), ("modules", "k", "m")):
            counts = [min(100, steps - 1 - start) for start in range(0, steps - 1, 100)]
            times = [each for count in counts for each in browser.execute_script(PRESSES, key, count)]
            print(f"a step, among {what}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
            browser.execute_script(PRESSES, switch, 1)
        for text in (f"marker({steps // 2})", "T"):
            print(f"a search for {text}: {browser.execute_script(SEARCH, text):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path, help="its functions are repeated up to the size")
    parser.add_argument("--megabytes", type=float, default=5)
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--keep", type=Path, help="a file to leave the report in")
    arguments = parser.parse_args()
    module = enlarged(arguments.module.read_text("utf-8"), arguments.megabytes)
    size, printing = len(ds.script(module)), best_of(2, lambda: ds.script(module))
    with tempfile.TemporaryDirectory() as folder:
        record_edits(module, arguments.steps, Path(folder, "trace"))
        start = time.process_time()
        trace = read_trace(Path(folder, "trace"))
        html = html_report(trace, trace.steps)
        writing = time.process_time() - start
        page = (arguments.keep or Path(folder, "report.html")).absolute()
        page.write_text(html, "utf-8")
        print(
            f"{arguments.steps} steps over {size / MEGABYTE:.1f} MB: {len(html) / MEGABYTE:.1f} MB in {writing:.0f} s"
        )
        met = [
            report("the report's size, against the module's", len(html) / size, at_most=2),
            report(
                "writing it, against printing each step's module", writing / printing / arguments.steps, at_most=0.5
            ),
        ]
        in_browser(page, arguments.steps)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
