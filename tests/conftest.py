import os
from unittest.mock import patch

import pytest

# Tests run in parallel, so each uses one thread and a headless plotting backend.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ.setdefault("MPLBACKEND", "Agg")
# Otherwise the stderr of a test would depend on the state of numba's cache.
os.environ.setdefault("TIDYMOD_COMPILE_NOTICE", "0")


@pytest.fixture
def scratch_registries():
    """Restore the step, model type and engine registries after the test."""
    from tidymod.models.engine import get_registered_engines
    from tidymod.models.spec import MODEL_TYPES
    from tidymod.recipes.recipe import STEPS

    engines = {model: dict(by_name) for model, by_name in get_registered_engines().items()}
    with patch.dict(get_registered_engines(), engines), patch.dict(MODEL_TYPES), patch.dict(STEPS):
        yield
