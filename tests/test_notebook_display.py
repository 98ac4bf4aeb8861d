"""Output that is specific to notebooks."""

import sys

import pytest

from tidymod import *
from tidymod.tuning.progress import show_progress_bar

FRAME = tibble(**{"<g>": ["a", "a", "b"], "h": [1, 2, 1], "x": [1, 2, 3]})


@pytest.mark.parametrize(
    "grouped", [group_by(FRAME, "<g>"), group_by(FRAME, "<g>", "h") >> summarize(x=_.x.sum())]
)
def test_grouped_frame_displays_its_grouping_columns(grouped):
    assert repr(grouped).startswith("# Groups: <g>\n")
    assert grouped._repr_html_().startswith("<pre># Groups: &lt;g&gt;</pre><div>")


def test_frame_grouped_by_an_array_is_displayed():
    assert repr(FRAME.groupby(FRAME["x"] > 1)) == f"# A grouped frame\n{FRAME!r}"


def test_notebook_shows_only_the_outer_progress_bar(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    with show_progress_bar(2) as outer_bar, show_progress_bar(3) as inner_bar:
        assert outer_bar.total == 2
        assert not hasattr(inner_bar, "total")
    with show_progress_bar(3) as next_bar:
        assert next_bar.total == 3


def test_step_error_names_the_notebook_cell():
    interactive_shell = pytest.importorskip("IPython.core.interactiveshell").InteractiveShell
    main_module = sys.modules["__main__"]
    try:
        shell = interactive_shell.instance(user_ns={"frame": FRAME})
        code = "import tidymod as tm\nsteps = tm.step_log(tm.recipe('x ~ h', frame), 'absent')"
        shell.run_cell(code, store_history=True)
    finally:
        interactive_shell.clear_instance()
        sys.modules["__main__"] = main_module
    with pytest.raises(TidymodError, match=r"step_log\(\) \(Cell In\[1\], line 2\)"):
        prep(shell.user_ns["steps"])
