"""The command `tidymod translate`."""

from importlib.metadata import version
from pathlib import Path

import pytest

from tidymod.cli import main

SCRIPT = "x <- 'a'\n"
DOCUMENT = f"Text\n\n```{{r}}\n{SCRIPT}```\n"


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_files(texts):
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def read_files():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "options", "output_name"),
    [
        ("a.R", [], "a.py"),
        ("a.b.r", ["-o", "."], "a.b.py"),
        ("a.R", ["-o", "new/b.py"], "new/b.py"),
        ("a.Rmd", [], "a.qmd"),
        ("a.qmd", [], "a_python.qmd"),
    ],
)
def test_output_path(name, options, output_name):
    write_files({name: DOCUMENT if name.endswith("md") else SCRIPT})
    assert main(["translate", name, *options]) == 0
    assert set(read_files()) == {name, output_name}
    assert 'x = "a"\n' in Path(output_name).read_text()


def test_report_lists_untranslated_lines_and_counts(capsys):
    write_files({"a.R": SCRIPT + "\nSys.unknown(x)\n"})
    assert main(["translate", "a.R"]) == 0
    item, summary = capsys.readouterr().err.splitlines()
    assert item.startswith("a.R:3: ")
    assert summary == "Wrote a.py. Translated 1 of 2 statements; 1 item left to do."


def test_directory_is_mirrored_and_invalid_files_do_not_stop_it(capsys):
    invalid = {"in/a.R": "x <- )", "in/b.R": b"x\n# caf\xe9"}
    skipped = {"in/renv/a.R": SCRIPT, "in/.git/a.R": SCRIPT, "in/data.csv": "x"}
    write_files(invalid | skipped | {"in/c.R": SCRIPT, "in/sub/d.Rmd": DOCUMENT})
    assert main(["translate", "in"]) == 1
    assert {name for name in read_files() if not name.startswith("in/")} == {
        "in_python/c.py",
        "in_python/sub/d.qmd",
    }
    report = capsys.readouterr().err
    assert "Wrote 2 files to in_python." in report.replace(f"{Path.cwd()}/", "")
    assert "a.R: Cannot read the R code at line 1, column 6" in report
    assert "b.R: Line 2 is not valid UTF-8." in report


def test_overwrite_replaces_outputs_and_does_not_translate_them():
    write_files({"a.qmd": DOCUMENT, "out/a.qmd": "old"})
    assert main(["translate", ".", "-o", "out", "--overwrite"]) == 0
    assert set(read_files()) == {"a.qmd", "out/a.qmd"}
    assert "```{python}" in Path("out/a.qmd").read_text()


@pytest.mark.parametrize(
    ("names", "arguments", "message"),
    [
        (["in/a.R", "in/b.R", "out/b.py"], "in -o out", "Pass --overwrite"),
        (["in/a.R", "in/b.Rmd", "in/B.qmd"], "in -o out --overwrite", "both translate to"),
        (["a.qmd"], "a.qmd -o ./a.qmd --overwrite", "is an input file"),
        (["in/a.R", "in/b.qmd"], "in -o in --overwrite", "is an input file"),
        (["a.R", "b.R"], "a.R -o b.R --overwrite", "must be a .py file"),
        (["in/a.R", "out"], "in -o out --overwrite", "is not a directory"),
        (["a.txt"], "a.txt", "is not a .R, .Rmd or .qmd file"),
        (["in/a.txt"], "in", "has no .R, .Rmd or .qmd file"),
        ([], "a.R", "does not exist"),
    ],
)
def test_invalid_paths_write_nothing(names, arguments, message, capsys):
    write_files(dict.fromkeys(names, SCRIPT))
    original_files = read_files()
    assert main(["translate", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert read_files() == original_files


def test_link_to_the_input_is_not_overwritten(capsys):
    write_files({"a.qmd": DOCUMENT})
    Path("b.qmd").symlink_to("a.qmd")
    assert main(["translate", "a.qmd", "-o", "b.qmd", "--overwrite"]) == 1
    assert "is an input file" in capsys.readouterr().err
    assert Path("a.qmd").read_text() == DOCUMENT


def test_version_option_prints_the_installed_release(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"{version('tidymod')}\n"
