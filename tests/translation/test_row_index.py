import pytest

from tidymod.translation.script import ScriptTranslator


@pytest.mark.parametrize(
    "call",
    [
        "pull(.row, name = cyl)",
        "rename(id = .row)",
        "rename(.row = cyl)",
        "rowid_to_column('.row')",
        "left_join(mtcars, by = c('.row' = 'cyl'))",
        "left_join(mtcars, by = join_by(.row == cyl))",
    ],
)
def test_moving_the_row_index_to_another_name_is_rejected(call):
    [translation] = ScriptTranslator().translate_code(f"add_rowindex(mtcars) %>% {call}")
    assert "counts from 0" in translation.reason
