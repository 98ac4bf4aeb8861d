"""Converts a split to the plan's partitions, holding out calibration rows for a workflow that calibrates."""

import numpy as np

from tidymod.plan.execution_state import ASSESSMENT, CALIBRATION, TRAINING, PartitionRows, SplitRows
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import Split
from tidymod.rng.stream import derive_seed, using_seed
from tidymod.workflows.calibration_rows import encode_row_groups, select_calibration_rows
from tidymod.workflows.workflow import Workflow

# The minimum and maximum fraction of the analysis rows that are used for calibration.
_CALIBRATION_FRACTION_RANGE = (0.1, 0.5)


class CalibrationSplit(Split):
    """A split whose analysis rows are divided into training and calibration rows.

    `groups` and `strata` have a code for each row of the data.
    """

    def __init__(self, split: Split, groups: np.ndarray, strata: np.ndarray | None, seed: int) -> None:
        super().__init__(split.data, split.analysis_rows, split.assessment_rows, dependence=split.dependence)
        self.labels = split.labels
        self.groups, self.strata, self.seed = groups, strata, seed

    def select_calibration_mask(self, analysis_rows: np.ndarray, assessment_count: int) -> np.ndarray:
        """Divide `analysis_rows` as the split divided the data: by fraction, group and time."""
        fraction = assessment_count / (len(np.unique(analysis_rows)) + assessment_count)
        with using_seed(self.seed):
            return select_calibration_rows(
                self.groups[analysis_rows],
                float(np.clip(fraction, *_CALIBRATION_FRACTION_RANGE)),
                None if self.strata is None else self.strata[analysis_rows],
                last=self.dependence.is_time_ordered,
            )


def build_calibration_splits(workflow: Workflow, resamples: ResampleSet, seed: int) -> list[Split]:
    """Return the splits to run instead of those of `resamples`."""
    codes_by_frame: dict[int, tuple[np.ndarray, np.ndarray | None]] = {}
    splits: list[Split] = []
    for split_index, split in enumerate(resamples["splits"]):
        if id(data := split.data) not in codes_by_frame:
            # `source_rows` keeps the bootstrap copies of a row in the same partition.
            group, source_rows = split.dependence.group, split.source_rows
            groups = encode_row_groups(data, group) if group or source_rows is None else source_rows
            codes_by_frame[id(data)] = (groups, workflow.get_class_strata(data))
        split_seed = derive_seed(seed, split_index, "calibration")
        splits.append(CalibrationSplit(split, *codes_by_frame[id(data)], split_seed))
    return splits


def compute_split_rows(split: Split) -> SplitRows:
    """Return the rows of each partition of `split`."""
    analysis_rows, assessment_rows = split.in_id, split.out_id
    assessment = PartitionRows(assessment_rows, _are_consecutive(split, analysis_rows, assessment_rows))
    if not isinstance(split, CalibrationSplit):
        return {TRAINING: PartitionRows(analysis_rows), ASSESSMENT: assessment}
    is_calibration = split.select_calibration_mask(analysis_rows, len(assessment_rows))
    return {
        TRAINING: PartitionRows(analysis_rows[~is_calibration]),
        CALIBRATION: PartitionRows(
            np.unique(analysis_rows[is_calibration]), _are_consecutive(split, analysis_rows)
        ),
        ASSESSMENT: assessment,
    }


def _are_consecutive(split: Split, *row_indices: np.ndarray) -> bool:
    """Return whether the data are in time order, and the joined `row_indices` have no gap or overlap."""
    return split.dependence.is_time_ordered and bool((np.diff(np.concatenate(row_indices)) == 1).all())
