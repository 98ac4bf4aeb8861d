import re
import runpy

from tests.recipes.status import STEPS_PAGE_PATH, render_steps_page
from tidymod.recipes.recipe import STEPS


def test_steps_table_is_up_to_date():
    assert STEPS_PAGE_PATH.read_text(encoding="utf-8") == render_steps_page(), (
        "Run: python -m tests.recipes.status"
    )


def test_extending_page_registers_its_step(tmp_path, scratch_registries):
    text = STEPS_PAGE_PATH.with_name("extending.md").read_text(encoding="utf-8")
    script = tmp_path / "page.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)))
    namespace = runpy.run_path(str(script))
    assert STEPS.pop("step_winsorize") is namespace["step_winsorize"]
