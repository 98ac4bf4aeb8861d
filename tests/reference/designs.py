"""Write tidymod/grids/designs.npz: `Rscript designs.R | python designs.py`, from this directory."""

import sys
from collections import defaultdict

import numpy as np

if __name__ == "__main__":
    stacked = defaultdict(list)
    for kind, size, *ranks in map(str.split, sys.stdin):
        stacked[f"{kind}_{len(ranks)}"].append([int(size), *(int(rank) - 1 for rank in ranks)])
    arrays = {key: np.array(rows, dtype=np.uint8) for key, rows in stacked.items()}
    np.savez_compressed("../../tidymod/grids/designs.npz", **arrays)
