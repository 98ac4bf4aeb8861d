"""Generate `tidymod/__init__.pyi`: `python -m tools.stubs [OUTPUT_PATH]`."""

import sys
from pathlib import Path

import tidymod
from tools.stubs.annotations import run_type_checking_imports
from tools.stubs.writer import StubWriter

output_path = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(tidymod.__file__).with_suffix(".pyi")
run_type_checking_imports()
output_path.write_text(StubWriter().format_stub(), "utf-8", newline="\n")
