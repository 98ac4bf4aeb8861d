"""The parameter space of an iterative search: encodes candidates as points and samples new candidates."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, format_list
from tidymod.grids.parameter import Parameter, Qualitative, Quantitative

Candidate = tuple[Any, ...]  # one value for each parameter, in its own units


class ParameterSpace:
    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self.ids, self.parameters = list(parameters), list(parameters.values())

    def to_dict(self, candidate: Candidate) -> dict[str, Any]:
        return dict(zip(self.ids, candidate, strict=True))

    def format_candidate(self, candidate: Candidate) -> str:
        formatted_values = (f"{value:.4g}" if isinstance(value, float) else value for value in candidate)
        return ", ".join(f"{id}={value}" for id, value in zip(self.ids, formatted_values, strict=True))

    def encode_candidates(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """Encode `candidates` as points in the unit cube. A qualitative parameter has an axis per value."""
        blocks = []
        for id, parameter, values in zip(
            self.ids, self.parameters, zip(*candidates, strict=True), strict=True
        ):
            if isinstance(parameter, Qualitative):
                # A value outside `parameter.values`, as initial results may have, is zero on every axis.
                blocks.append((np.array(values)[:, None] == np.array(parameter.values)) / 2)
                continue
            positions = parameter.to_unit(values)
            if np.isnan(positions).any():
                raise ArgumentError(f"`{id}` has values that are not on its scale: {format_list(values)}.")
            # Zero is -inf on a log scale, so map infinite positions to the bounds.
            blocks.append(np.nan_to_num(positions, neginf=0, posinf=1)[:, None])
        return np.hstack(blocks)

    def sample_uniform(self, count: int, rng: np.random.Generator) -> list[Candidate]:
        """Sample `count` candidates uniformly. Some are clipped to the bounds, where the optimum often is."""
        columns = [
            parameter.from_unit(
                rng.uniform(0, 1, count)
                if isinstance(parameter, Qualitative)
                else rng.uniform(-0.02, 1.02, count)
            )
            for parameter in self.parameters
        ]
        return _to_distinct_candidates(columns)

    def sample_neighbors(
        self, center: Candidate, count: int, radius: Sequence[float], flip: float, rng: np.random.Generator
    ) -> list[Candidate]:
        """Sample `count` candidates whose distance from `center` on the unit scale is in the range `radius`.

        Each qualitative value changes with probability `flip`. So does each discrete number that the step is
        too short to change.
        """
        quantitative_count = sum(isinstance(parameter, Quantitative) for parameter in self.parameters)
        steps = rng.standard_normal((quantitative_count, count))
        if quantitative_count:
            steps *= rng.uniform(radius[0], radius[1], count) / np.linalg.norm(steps, axis=0)
        columns, step_iterator = [], iter(steps)
        for parameter, value in zip(self.parameters, center, strict=True):
            is_flipped = rng.random(count) < flip
            if isinstance(parameter, Quantitative):
                columns.append(_perturb_value(parameter, value, next(step_iterator), is_flipped, radius[1]))
            else:
                other_values = [other for other in parameter.values or () if other != value] or [value]
                columns.append(np.where(is_flipped, rng.choice(other_values, count), value))
        return _to_distinct_candidates(columns)


def _perturb_value(
    parameter: Quantitative, value: float, steps: np.ndarray, is_flipped: np.ndarray, max_radius: float
) -> np.ndarray:
    """Add `steps` to `value` on the unit scale. Where `is_flipped`, a coarse discrete value moves by one."""
    position = np.clip(parameter.to_unit(value), 0, 1)
    moved = parameter.from_unit(position + steps)
    if parameter.type != "integer" and parameter.values is None:
        return moved
    allowed_values = np.unique(parameter.from_unit(np.linspace(0, 1, 1000)))
    adjacent = allowed_values.take(
        np.abs(allowed_values - value).argmin() + np.sign(steps).astype(int), mode="clip"
    )
    is_out_of_range = np.abs(parameter.to_unit(adjacent) - position) > max_radius / 2
    return np.where(is_flipped & is_out_of_range & (moved == value), adjacent, moved)


def _to_distinct_candidates(columns: Sequence[np.ndarray]) -> list[Candidate]:
    return list(dict.fromkeys(zip(*(column.tolist() for column in columns), strict=True)))
