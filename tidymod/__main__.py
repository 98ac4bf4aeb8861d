"""`python -m tidymod` runs the `tidymod` command."""

import sys

from tidymod.cli import main

sys.exit(main())
