"""The translation of R Markdown and Quarto documents, apart from their statements."""

import pickle
import re
import subprocess

import pytest
import yaml

from tidymod import TidymodError, translate_r

HEADER = "---\ntitle: A\n---\n"


def translate_body(body):
    """Return the translation of `body` without its header, and the reasons by line of `body`."""
    code = translate_r(HEADER + body, document=True)
    return code.split("\n---\n", 1)[1], [(item.line - 3, item.reason) for item in code.untranslated]


def get_header(code):
    return yaml.safe_load(code.split("---\n")[1])


def get_options(text):
    return yaml.safe_load("\n".join(re.findall(r"^#\| (.*)", text, re.MULTILINE))) or {}


@pytest.mark.parametrize(
    "body",
    [
        "Trailing spaces  \n\ttab, \x0c form feed, \u2028 é and no final newline",
        "```{sql, connection=db}\nSELECT `r x` FROM t\n```\n",
        "```{python}\nx=( 1 )\n```\n",
        "```{ruby}\nx = 1\n```\n",
        "```r\nx <- 1\n```\n",
        "```{{r}}\nx <- 1\n```\n",
        "````markdown\n```{r}\nx <- 1\n```\n````\n",
        "Write `` `r` `` or `rate` here.\n",
    ],
)
def test_prose_and_other_blocks_are_unchanged(body):
    assert translate_body(body) == (body, [])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("```{r}\nx <- 'a'\n```\n", '```{python}\nx = "a"\n```\n'),
        ("````{R}\nx <- 'a'\n````\n", '````{python}\nx = "a"\n````\n'),
        ("``` {r} \nx <- 'a'", '```{python}\nx = "a"\n```\n'),
        ("1. Do\n\n    ```{r}\n    x <- 'a'\n    ```\n", '1. Do\n\n\n```{python}\nx = "a"\n```\n\n'),
        ("> ```{r}\n> x <- 'a'\n> ```\n", '\n```{python}\nx = "a"\n```\n\n'),
        (
            "```{r}\nx <- 'a'\n```{r}\ny <- x\n```\n",
            '```{python}\nx = "a"\n```\n```{python}\ny = x\n```\n',
        ),
        ("Text\n```{r}\n```\n# Title\n", "Text\n\n# Title\n"),
    ],
)
def test_fences(body, expected):
    assert translate_body(body) == (expected, [])


def test_crlf_and_byte_order_mark():
    text = HEADER + "Text\n\n```{r a}\n#| echo: false\nx <- 'a' # note\n```\n"
    code = translate_r("\ufeff" + text.replace("\n", "\r\n"), document=True)
    assert code == translate_r(text, document=True).replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("fence_options", "comment", "expected"),
    [
        (" my plot-1, echo=F, fig.width = 7.5", "", {"label": "my-plot-1", "echo": False, "fig-width": 7.5}),
        (", label=a-b, dpi=300L,", "", {"label": "a-b", "fig-dpi": 300}),
        (" 'a', results='hide', cache=TRUE, message=FALSE", "", {"label": "a", "output": False}),
        (" setup include=FALSE", "", {"label": "setup", "include": False}),
        (" fig.dim=c(4, 3), out.width='50%'", "", {"fig-width": 4, "fig-height": 3, "out-width": "50%"}),
        (r' fig.cap="a, b: {c}\n```\neval: no"', "", {"fig-cap": "a, b: {c}\n```\neval: no"}),
        (" echo=TRUE", "#| echo: no\n#| fig.alt: >\n#|   a\n#|   b\n", {"echo": False, "fig-alt": "a b\n"}),
        ("", "#| echo = FALSE,\n#| fig.height = 2\n", {"echo": False, "fig-height": 2}),
    ],
)
def test_chunk_options(fence_options, comment, expected):
    text, reasons = translate_body(f"```{{r{fence_options}}}\n{comment}x <- 'a'\n```\n")
    assert (get_options(text), reasons) == (expected, [])


@pytest.mark.parametrize(
    ("chunk_start", "reason"),
    [
        ("```{r eval=is_ready}", "the option `eval` is R code"),
        ("```{r}\n#| fig-cap: !expr paste(1)", "the option `fig-cap` is R code"),
        ("```{r echo=2}", "the option `echo` is not TRUE or FALSE"),
        ("```{r child='b.Rmd'}", "the option `child` has no equivalent for a Python cell"),
    ],
)
def test_option_without_translation_is_reported_and_raises(chunk_start, reason):
    text, reasons = translate_body(f"\n{chunk_start}\nx <- 'a'\n```\n")
    assert reasons == [(2, reason)]
    assert "raise NotImplementedError(" in text
    assert f"R line 5: {reason}" in text
    assert text.endswith('x = "a"\n```\n')


def test_default_options_of_the_first_chunk_move_to_the_header():
    setup = "knitr::opts_chunk$set(eval = FALSE, fig.width = 8,\n  out.width = '90%')\nx <- 'a'"
    code = translate_r(f"```{{r}}\n{setup}\n```\n\n```{{r}}\ny <- x\n```\n", document=True)
    assert get_header(code) == {"jupyter": "python3", "fig-width": 8, "execute": {"eval": False}}
    assert code.endswith(
        '```{python}\n#| eval: true\nx = "a"\n```\n\n```{python}\n#| out-width: 90%\ny = x\n```\n'
    )
    assert (code.untranslated, code.statement_count) == ((), 2)


def test_later_default_options_apply_only_to_later_chunks():
    chunks = ["x <- 'a'", "opts_chunk$set(echo = FALSE)\ny <- x", "z <- x"]
    text, _ = translate_body("".join(f"```{{r}}\n{chunk}\n```\n" for chunk in chunks))
    assert text.count("#|") == 1
    assert text.endswith("#| echo: false\nz = x\n```\n")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("output: html_notebook", {"format": "html"}),
        (
            "output: [bookdown::pdf_document2, word_document]",
            {"format": {"pdf": "default", "docx": "default"}},
        ),
        (
            "output:\n  html_document:\n    toc: yes\n    toc_depth: 2\n    code_folding: hide",
            {"format": {"html": {"toc": True, "toc-depth": 2, "code-fold": True}}},
        ),
        ("date: \"`r format(Sys.time(), '%Y')`\"", {"date": "today"}),
        ("{title: A, output: github_document}", {"title": "A", "format": "gfm"}),
        (
            "engine: knitr\nknitr:\n  opts_chunk: {echo: false}\nexecute: {freeze: auto, cache: true}",
            {"execute": {"freeze": "auto", "echo": False}},
        ),
    ],
)
def test_header(header, expected):
    code = translate_r(f"---\n{header}\n---\n", document=True)
    assert (get_header(code), code.untranslated) == (expected | {"jupyter": "python3"}, ())


def test_header_keeps_the_text_of_unchanged_entries():
    entries = "# note\ntitle:   'A: b'  # draft\nauthor:\n  - C\n"
    code = translate_r(f"---\n{entries}link-citations: yes\n---\nText", document=True)
    assert code == f"---\n{entries}link-citations: true\njupyter: python3\n---\nText"


def test_header_entries_without_translation_are_reported():
    header = "title: '`r name`'\nparams:\n  day: !r Sys.Date()\noutput:\n  html_document: {mathjax: local}"
    code = translate_r(f"---\n{header}\n---\n", document=True)
    assert [(item.line, item.reason) for item in code.untranslated] == [
        (2, "the header's `title` holds inline R code"),
        (3, "the header's `params` has no equivalent in a Python document"),
        (5, "the format option `mathjax` was not carried over"),
    ]


def test_inline_code():
    text, reasons = translate_body("```{r}\nx <- 'a'\n```\nA `r x`,\n`{r} x`\nand `r Sys.unknown(x)`.\n")
    assert text.endswith("A `{python} x`,\n`{python} x`\nand `r Sys.unknown(x)`.\n")
    assert [(line, reason.split(":")[0]) for line, reason in reasons] == [(6, "inline code")]


def test_inline_code_cannot_close_its_span():
    text, reasons = translate_body("`r '\\x60'`\n")
    assert (text, len(reasons)) == ("`r '\\x60'`\n", 1)


def test_text_in_a_chunk_cannot_close_its_fence_or_set_an_option():
    text, _ = translate_body("```{r}\n# | eval: false\nx <- '```'\n```\n")
    assert text == '````{python}\n\n# | eval: false\nx = "```"\n````\n'


def test_imports_are_in_the_first_evaluated_chunk():
    text, _ = translate_body("```{r eval=FALSE}\na <- linear_reg()\n```\n```{r}\nb <- linear_reg()\n```\n")
    first_cell, second_cell = text.split("```{python}")[1:]
    assert "import" not in first_cell
    assert "from tidymod import" in second_cell


def test_imports_precede_early_inline_code():
    text, _ = translate_body("`r 'a'`\n\n```{r}\nb <- linear_reg()\n```\n")
    assert get_options(text) == {"eval": True, "include": False}
    assert text.index("from tidymod import") < text.index("`{python} ")


def test_invalid_chunk_that_is_not_evaluated_stays_as_a_code_block():
    text, reasons = translate_body("```{r eval=FALSE}\nfit(<your model>)\n```\n")
    assert text == "```r\nfit(<your model>)\n```\n"
    assert [line for line, _ in reasons] == [2]


@pytest.mark.parametrize(
    ("text", "position"),
    [
        (HEADER + "  ```{r}\n  #| echo: true\n  x <- )\n  ```\n", "line 6, column 8"),
        (HEADER + "```{r echo=(}\nx\n```\n", "line 4, column 1"),
        ("---\ntitle: A\nauthor: b: c\n---\n", "line 3, column 10"),
    ],
)
def test_syntax_error_names_its_position_in_the_document(text, position):
    with pytest.raises(TidymodError, match=position):
        translate_r(text, document=True)


def test_document_is_formatted_in_one_process_without_the_user_configuration(tmp_path, monkeypatch):
    (tmp_path / "ruff.toml").write_text("[format]\nquote-style = 'single'\n")
    monkeypatch.chdir(tmp_path)
    commands, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda command, **kw: commands.append(command) or run(command, **kw)
    )
    text, _ = translate_body("```{r}\nx <- 'a'\n```\n" * 3)
    assert (text.count('x = "a"'), len(commands)) == (3, 1)


def test_result_is_a_string_that_lists_untranslated_statements():
    code = pickle.loads(pickle.dumps(translate_r("x <- 'a'\n\nSys.unknown(x)\n")))
    assert code.startswith('x = "a"\n')
    assert repr(code) == code.rstrip()
    assert [(item.line, item.source) for item in code.untranslated] == [(3, "Sys.unknown(x)")]
    assert (code.translated_count, code.statement_count) == (1, 2)


@pytest.mark.parametrize(
    ("text", "message"), [(b"x", "not bytes"), (" " * 2_000_001, "the limit is")], ids=["bytes", "long"]
)
def test_translate_r_rejects_invalid_text(text, message):
    with pytest.raises(TidymodError, match=message):
        translate_r(text, document=True)
