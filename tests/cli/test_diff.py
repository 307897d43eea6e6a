"""`docsifier diff`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from docsifier.cli import cli

DATA = Path(__file__).parents[1] / "data"
PAIR = str(DATA / "renumbered_pair.txt")
SUBROUTINE = DATA / "corpus/tvm-0.27/kernel/subroutine.tvmscript"


def run(*arguments, **options):
    return CliRunner().invoke(cli, ["diff", *map(str, arguments)], catch_exceptions=False, **options)


@pytest.fixture
def edited(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text(SUBROUTINE.read_text("utf-8").replace("255", "127").replace("top", "most"), "utf-8")
    return path


def test_a_file_with_two_programs_is_compared_with_itself():
    result = run(PAIR)
    assert result.exit_code == 1
    assert result.stdout.replace(': R.Tensor((4,), dtype="float32")', "").splitlines()[:3] == [
        "@@ main: 1 inserted, 1 replaced @@",
        "  lv = R.exp(x)",
        "- lv1 = R.tanh(lv)",
    ]
    assert result.stdout == run(f"{PAIR}:1", f"{PAIR}:2").stdout == run("-", input=Path(PAIR).read_bytes()).stdout


def test_json_has_paths_and_the_lines_of_the_file():
    data = json.loads(run(PAIR, "--json").stdout)
    assert (data["version"], data["equal"]) == (1, False)
    assert [(each["kind"], each["before_line"], each["after_line"]) for each in data["changes"]] == [
        ("inserted", None, 30),
        ("replaced", 11, 31),
    ]
    assert data["changes"][1]["after_path"] == "<root>.functions[0].body[0].body[2].value.args[0]"


def test_equal_programs_print_nothing():
    result = run(SUBROUTINE, "-", input=SUBROUTINE.read_text("utf-8").replace("top", "most"))
    assert (result.exit_code, result.output) == (0, "")


def test_stat_has_a_line_for_each_changed_function(edited):
    assert run(SUBROUTINE, edited, "--stat").stdout == "main | 1 replaced\n1 change in 1 function\n"


def test_function_narrows_the_report_and_the_status(edited):
    assert run(SUBROUTINE, edited, "--function", "clamp").exit_code == 0
    assert run(SUBROUTINE, edited, "--function", "main").exit_code == 1


def test_a_users_dialect_is_read(tmp_path):
    (tmp_path / "a").write_text("x = 1\nprint(x + 2)\n")
    (tmp_path / "b").write_text("y = 1\nprint(y + 3)\n")
    assert "+ print(y + 3)" in run(tmp_path / "a", tmp_path / "b", "--dialect", "toy:sweet").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([SUBROUTINE], "holds one program"),
        ([SUBROUTINE, "missing.py"], "missing.py: no such file"),
        ([PAIR, SUBROUTINE], "2 programs"),
        ([PAIR, "--function", "mian"], "did you mean 'main'"),
        ([PAIR, "--json", "--stat"], "exclude each other"),
        (["-", "-"], "only once"),
    ],
)
def test_unusable_input_exits_2(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
