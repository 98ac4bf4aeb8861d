"""Translates tables that are only displayed."""

import pandas as pd
import pytest

from tidymod import translate_r

DATA = 'd <- tibble(name = c("a", "b"), share = c(0.1234, NA), cost = c(1234.567, -2))\n'


def run_script(text):
    """Return the printed values, with each frame as a dict of lists."""
    code, printed_values = translate_r(DATA + text), []
    assert not code.untranslated
    exec(code, {"print": printed_values.append})
    return [
        value.astype(object).fillna("NA").to_dict("list") if isinstance(value, pd.DataFrame) else value
        for value in printed_values
    ]


def test_kable_chain_keeps_caption_digits_and_names():
    script = (
        'd %>% kable(digits = c(0, 2, 1), col.names = c("N", "S", "C"), caption = "Costs", escape = FALSE)'
        ' %>% kable_styling("striped") %>% row_spec(0, bold = TRUE) %>% footnote("Estimated")'
    )
    assert run_script(script) == [
        "Costs",
        "Estimated",
        {"N": ["a", "b"], "S": [0.12, "NA"], "C": [1234.6, -2]},
    ]


def test_gt_chain_formats_columns():
    script = (
        'd %>% gt() %>% tab_header(md("Costs")) %>% cols_label(share = "Share") %>%'
        " fmt_percent(share, decimals = 1) %>% fmt_currency(columns = vars(cost)) %>% opt_row_striping()"
    )
    expected_cells = {"name": ["a", "b"], "share": ["12.3%", "NA"], "cost": ["$1,234.57", "-$2.00"]}
    assert run_script(script) == ["Costs", {"share": "Share"}, expected_cells]


def test_datatable_rounds_named_columns():
    (cells,) = run_script('DT::datatable(d, options = list(dom = "t")) %>% formatRound(c("cost"), 1)')
    assert (cells["share"], cells["cost"]) == ([0.1234, "NA"], [1234.6, -2])


def test_kable_of_counts_has_a_column_of_levels():
    assert run_script('kable(table(d$name), col.names = c("name", "n"))') == [
        {"name": ["a", "b"], "n": [1, 1]}
    ]


def test_slide_timer_becomes_a_comment():
    code = translate_r('countdown::countdown(minutes = 3, id = "first\\nsecond")')
    assert not code.untranslated
    assert [line[:24] for line in code.strip().splitlines()] == ["# countdown(minutes = 3,"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("datatable(d, editable = TRUE)", "`editable` of datatable()"),
        ('merge(d, d, by = "row.names")', "column names"),
        ("transform(d, cost = 1, share = cost)", "after replacing it"),
        ("fit <- lm(cost ~ 1, d)\ns <- summary(fit)\nfit <- lm(share ~ 1, d)\ns$sigma", "`sigma`"),
    ],
)
def test_uncertain_statement_has_a_reason(code, reason):
    assert reason in translate_r(DATA + code).untranslated[-1].reason


def test_confusion_matrix_uses_the_positive_level():
    script = 'confusionMatrix(factor(c(1, 1, 0, 0)), reference = factor(c(1, 0, 0, 0)), positive = "1")'
    _table, statistics = run_script(script)
    assert statistics[".estimate"][statistics[".metric"].index("sens")] == 1


def test_melt_lists_cells_by_column():
    script = 'melt(round(cor(mtcars[, c("wt", "hp")]), 2))\nmelt(d, id = "name")'
    cells, rows = run_script(script)
    assert cells == {"Var1": ["wt", "hp"] * 2, "Var2": ["wt", "wt", "hp", "hp"], "value": [1, 0.66, 0.66, 1]}
    assert rows["variable"] == ["share", "share", "cost", "cost"]


def test_column_classes_print_as_dtypes():
    assert run_script("sapply(d, class)")[0].astype(str).tolist() == ["str", "float64", "float64"]
