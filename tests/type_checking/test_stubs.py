import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_stub_is_current(tmp_path):
    # A new process is used, because other tests register methods of generics.
    subprocess.run([sys.executable, "-m", "tools.stubs", tmp_path / "stub.pyi"], cwd=ROOT, check=True)
    is_current = (tmp_path / "stub.pyi").read_text("utf-8") == (ROOT / "tidymod/__init__.pyi").read_text(
        "utf-8"
    )
    assert is_current, "Run `python -m tools.stubs`."
