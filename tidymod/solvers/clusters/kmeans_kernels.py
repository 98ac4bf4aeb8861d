"""The k-means iterations, which update `centers` and `codes` in place.

Sums run in R's order without reassociation, because rounding decides between tied distances and tied starts.
Distances are computed for a block of rows at a time from `columns`, the transpose of `x`, which vectorizes
across rows. Indices are converted to unsigned integers, which spares numba the check for a negative index.
"""

from typing import Any

import numpy as np

from tidymod.core.jit import compile_cached
from tidymod.solvers.trees.jit import compile_in_caller, compile_inlined, compile_inner_kernel

CONVERGED, EMPTY_START, ITERATION_LIMIT, TRANSFER_LIMIT = 0, 1, 2, 4  # R's values of `ifault`
_BLOCK_SIZE = 32  # a power of two
_MAX_QUICK_PASSES = 50
_SINGLETON_FACTOR = 1e30
_BOUND_MARGIN = 1 + 1e-9  # covers the rounding error of the distance bounds


@compile_inlined
def _compute_block_squares(columns: Any, start: int, centers: Any, cluster: int, squares: Any) -> None:
    """Set `squares[cluster]` to the squared distances of the block of rows that begins at `start`."""
    first, count = np.uint64(start), np.uint64(min(_BLOCK_SIZE, columns.shape[1] - start))
    pair_count = len(columns) // 2
    for offset in range(count):
        squares[cluster, offset] = 0.0
    for pair in range(pair_count):
        left, right = centers[cluster, 2 * pair], centers[cluster, 2 * pair + 1]
        for offset in range(count):
            total = squares[cluster, offset] + (columns[2 * pair, first + offset] - left) ** 2
            squares[cluster, offset] = total + (columns[2 * pair + 1, first + offset] - right) ** 2
    for column in range(2 * pair_count, len(columns)):
        value = centers[cluster, column]
        for offset in range(count):
            squares[cluster, offset] += (columns[column, first + offset] - value) ** 2


@compile_inlined
def _find_nearest(squares: Any, offset: int) -> int:
    """Return the first cluster with the least square. NaN, the distance to an empty cluster, is skipped."""
    nearest, least = 0, np.inf
    for cluster in range(len(squares)):
        is_lower = squares[cluster, offset] < least  # selecting avoids an unpredictable branch
        nearest += is_lower * (cluster - nearest)
        least = squares[cluster, offset] if is_lower else least
    return nearest


@compile_inner_kernel
def _assign_rows(columns: Any, centers: Any, codes: Any, runner_up_codes: Any) -> int:
    """Set `codes` to each row's nearest center, and return the number of rows whose code changed.

    `runner_up_codes` is set to the second nearest center, unless it is empty.
    """
    squares, changed_count = np.empty((len(centers), _BLOCK_SIZE)), 0
    for row in range(len(codes)):
        offset = row & (_BLOCK_SIZE - 1)
        if offset == 0:
            for cluster in range(len(centers)):
                _compute_block_squares(columns, row, centers, cluster, squares)
        nearest = _find_nearest(squares, offset)
        changed_count += nearest != codes[row]
        codes[row], squares[nearest, offset] = nearest, np.inf
        if len(runner_up_codes):
            runner_up_codes[row] = _find_nearest(squares, offset)
    return changed_count


@compile_inner_kernel
def _update_centers(x: Any, centers: Any, codes: Any, sizes: Any) -> None:
    """Set `centers` to the cluster means and `sizes` to the row counts. An empty cluster's center is NaN."""
    for cluster in range(len(centers)):
        sizes[cluster] = 0.0
        for column in range(x.shape[1]):
            centers[cluster, column] = 0.0
    for row in range(len(x)):
        code = np.uint64(codes[row])
        sizes[code] += 1
        for column in range(x.shape[1]):
            centers[code, column] += x[row, column]
    for cluster in range(len(centers)):
        for column in range(x.shape[1]):
            centers[cluster, column] /= sizes[cluster]


@compile_inner_kernel
def _sum_squares_by_row(x: Any, centers: Any, codes: Any, totals: Any) -> None:
    """Add each cluster's sum of squares to `totals`, with R's rounding for Lloyd and MacQueen."""
    for row in range(len(x)):
        cluster = np.uint64(codes[row])
        total = totals[cluster]
        for column in range(x.shape[1]):
            total += (x[row, column] - centers[cluster, column]) ** 2
        totals[cluster] = total


@compile_inner_kernel
def _sum_squares_by_column(columns: Any, centers: Any, codes: Any, totals: Any) -> None:
    """Add each cluster's sum of squares to `totals`, with R's rounding for Hartigan and Wong."""
    for column in range(len(columns)):
        for row in range(len(codes)):
            cluster = np.uint64(codes[row])
            totals[cluster] += (columns[column, row] - centers[cluster, column]) ** 2


@compile_inner_kernel
def _run_macqueen_pass(x: Any, columns: Any, centers: Any, codes: Any, sizes: Any) -> int:
    """Move each row to its nearest center, updating both centers at once. Return the number of moves."""
    squares, move_count = np.empty((len(centers), _BLOCK_SIZE)), 0
    for row in range(len(x)):
        offset = row & (_BLOCK_SIZE - 1)
        if offset == 0:
            for cluster in range(len(centers)):
                _compute_block_squares(columns, row, centers, cluster, squares)
        source, target = codes[row], _find_nearest(squares, offset)
        if source != target:
            move_count += 1
            codes[row] = target
            sizes[source] -= 1
            sizes[target] += 1
            for column in range(x.shape[1]):
                centers[source, column] += (centers[source, column] - x[row, column]) / sizes[source]
                centers[target, column] += (x[row, column] - centers[target, column]) / sizes[target]
            for cluster in (source, target):
                _compute_block_squares(columns, row - offset, centers, cluster, squares)
    return move_count


@compile_inlined
def _set_factors(factors: Any, sizes: Any, cluster: int) -> None:
    """Set the multipliers of a squared distance: row 0 for a removal's gain, row 1 for an entry's cost."""
    size = sizes[cluster]
    factors[0, cluster] = size / (size - 1) if size > 1 else _SINGLETON_FACTOR
    factors[1, cluster] = size / (size + 1)
    # Rows 2 and 3 bound their square roots from above and below, for the distance bounds.
    factors[2, cluster] = (1 + factors[0, cluster]) / 2 * _BOUND_MARGIN
    factors[3, cluster] = factors[1, cluster] * (3 - factors[1, cluster]) / 2


@compile_inlined
def _transfer_row(x: Any, row: int, target: int, partition: Any) -> None:
    """Move a row to the cluster `target`. Its old cluster becomes its runner-up."""
    centers, codes, runner_up_codes, sizes, factors = partition
    source = np.uint64(codes[row])
    source_size, target_size = sizes[source], sizes[target]
    for column in range(x.shape[1]):
        value = x[row, column]
        centers[source, column] = (centers[source, column] * source_size - value) / (source_size - 1)
        centers[target, column] = (centers[target, column] * target_size + value) / (target_size + 1)
    sizes[source], sizes[target] = source_size - 1, target_size + 1
    _set_factors(factors, sizes, np.int64(source))
    _set_factors(factors, sizes, np.int64(target))
    codes[row], runner_up_codes[row] = target, source


@compile_inner_kernel
def _run_optimal_transfers(
    x: Any, columns: Any, partition: Any, last_changes: Any, live_until: Any, idle_count: int
) -> int:
    """Move each row to the cluster that lowers the objective most, in one pass.

    A pair of clusters is compared only while one of them is live, that is, has changed since the row was
    last visited. Return `idle_count`, the number of consecutive rows without a transfer.
    """
    centers, codes, runner_up_codes, sizes, factors = partition
    row_count, squares = len(x), np.empty((len(centers), _BLOCK_SIZE))
    for row in range(row_count):
        offset = row & (_BLOCK_SIZE - 1)
        if offset == 0:
            for cluster in range(len(centers)):
                _compute_block_squares(columns, row, centers, cluster, squares)
        idle_count += 1
        step, source = row + 1, np.uint64(codes[row])
        if sizes[source] > 1:
            target = runner_up = np.uint64(runner_up_codes[row])
            cost = squares[target, offset] * factors[1, target]
            gain = squares[source, offset] * factors[0, source]
            squares[source, offset] = squares[runner_up, offset] = np.inf
            for cluster in range(len(centers)):
                # The product is a quicker test than the quotient, which decides ties as R does.
                if squares[cluster, offset] * factors[1, cluster] <= cost * _BOUND_MARGIN:
                    is_live = step < live_until[source] or step < live_until[cluster]
                    if is_live and squares[cluster, offset] < cost / factors[1, cluster]:
                        target, cost = np.uint64(cluster), squares[cluster, offset] * factors[1, cluster]
            if cost >= gain:
                runner_up_codes[row] = target
            else:
                idle_count = 0
                live_until[source] = live_until[target] = row_count + step
                last_changes[source] = last_changes[target] = step
                _transfer_row(x, np.uint64(row), target, partition)
                _compute_block_squares(columns, row - offset, centers, np.int64(source), squares)
                _compute_block_squares(columns, row - offset, centers, np.int64(target), squares)
        if idle_count == row_count:
            break
    return idle_count


@compile_inner_kernel
def _run_quick_transfers(x: Any, partition: Any, last_changes: Any, is_changed: Any) -> bool:
    """Swap rows between their cluster and their runner-up until none moves. Return False at the step limit.

    `drifts` holds the length of each center's path. By the triangle inequality it bounds the change in a
    row's two distances since they were computed, so most rows are skipped without changing the result.
    `bounds` holds the two distances, offset by the drifts at that step, or NaN if they must be recomputed.
    """
    centers, codes, runner_up_codes, sizes, factors = partition
    row_count, max_step = len(x), _MAX_QUICK_PASSES * len(x) - 1
    last_step: Any = row_count  # one whole pass after the latest transfer
    drifts, bounds = np.empty(len(centers)), np.empty((row_count, 2))
    drifts.fill(0.0)
    bounds.fill(np.nan)
    for first_step in range(1, max_step, row_count):
        for row in range(np.uint64(row_count)):
            source, target = np.uint64(codes[row]), np.uint64(runner_up_codes[row])
            upper, lower = bounds[row, 0] + drifts[source], bounds[row, 1] - drifts[target]
            if upper * factors[2, source] < lower * factors[3, target]:
                continue
            step = first_step + np.int64(row)
            if step > min(last_step, max_step):
                return last_step <= max_step
            if (step < max(last_changes[source], last_changes[target])) & (sizes[source] > 1):
                source_square = target_square = 0.0
                for column in range(x.shape[1]):  # one loop lets the processor pipeline both sums
                    source_square += (x[row, column] - centers[source, column]) ** 2
                    target_square += (x[row, column] - centers[target, column]) ** 2
                gain = source_square * factors[0, source]
                if (
                    target_square * factors[1, target] <= gain * _BOUND_MARGIN
                    and target_square < gain / factors[1, target]
                ):
                    is_changed[source] = is_changed[target] = True
                    last_changes[source] = last_changes[target] = last_step = step + row_count
                    drifts[source] += np.sqrt(source_square) / (sizes[source] - 1)
                    drifts[target] += np.sqrt(target_square) / (sizes[target] + 1)
                    bounds[row, 0] = np.nan
                    _transfer_row(x, row, target, partition)
                else:
                    bounds[row, 0] = np.sqrt(source_square) - drifts[source]
                    bounds[row, 1] = np.sqrt(target_square) + drifts[target]
        if first_step + row_count > last_step:
            break
    return last_step <= max_step


@compile_in_caller
def _run_hartigan_wong(
    x: Any, columns: Any, centers: Any, codes: Any, runner_up_codes: Any, sizes: Any, iter_max: int
) -> tuple[int, int]:
    """Run algorithm AS 136 (Hartigan and Wong, 1979), and return the iteration count and the status."""
    row_count, cluster_count, idle_count = len(x), len(centers), np.int64(0)
    factors, is_changed = np.empty((4, cluster_count)), np.empty(cluster_count, np.bool_)
    live_until, last_changes = np.empty(cluster_count, np.int64), np.empty(cluster_count, np.int64)
    for cluster in range(cluster_count):
        _set_factors(factors, sizes, cluster)
        live_until[cluster] = row_count + 1
    partition = (centers, codes, runner_up_codes, sizes, factors)
    for iteration in range(1, iter_max + 1):
        for cluster in range(cluster_count):
            last_changes[cluster], is_changed[cluster] = 0, False
        idle_count = _run_optimal_transfers(x, columns, partition, last_changes, live_until, idle_count)
        if idle_count == row_count:
            return iteration, CONVERGED
        if not _run_quick_transfers(x, partition, last_changes, is_changed):
            return iteration, TRANSFER_LIMIT
        if cluster_count == 2:  # the runner-up is the only alternative, so no transfer remains
            return iteration, CONVERGED
        for cluster in range(cluster_count):
            live_until[cluster] -= row_count
            if is_changed[cluster]:
                live_until[cluster], idle_count = row_count + 1, np.int64(0)
    return iter_max + 1, ITERATION_LIMIT


@compile_in_caller
def _run_passes(
    x: Any, columns: Any, centers: Any, codes: Any, sizes: Any, iter_max: int, is_macqueen: bool
) -> tuple[int, int]:
    """Run MacQueen's or Lloyd's algorithm, and return the iteration count and the status."""
    for iteration in range(1 if is_macqueen else 2, iter_max + 1):  # Lloyd counts the starting assignment
        if is_macqueen:
            changed_count = _run_macqueen_pass(x, columns, centers, codes, sizes)
        else:
            changed_count = _assign_rows(columns, centers, codes, codes[:0])
            _update_centers(x, centers, codes, sizes)
        if not changed_count:
            return iteration, CONVERGED
    return iter_max + 1, ITERATION_LIMIT


@compile_inlined
def _sum_accurately(values: Any) -> float:
    """Return the compensated sum, so that a relabelled partition ties with the earlier one, as in R."""
    total = error = 0.0
    for value in values:
        previous, total = total, total + value
        error += (max(previous, value) - total) + min(previous, value)
    return total + error


@compile_cached(nogil=True, error_model="numpy")
def solve_starts(
    x: Any, columns: Any, starts: Any, iter_max: int, is_macqueen: bool | None, best_codes: Any,
    within_squares: Any,
) -> tuple[int, int, int]:  # fmt: skip
    """Iterate from each matrix of centers in `starts`, and add its sums to a row of `within_squares`.

    Return the index, the iteration count and the status of the best start, whose codes are `best_codes`.
    `is_macqueen` is None for Hartigan and Wong's algorithm, so that numba does not compile the others.
    """
    codes, runner_up_codes = np.empty(len(x), np.int64), np.empty(len(x), np.int64)
    sizes, best, least_total = np.empty(starts.shape[1]), (0, 0, 0), np.inf
    for index in range(len(starts)):
        centers, iteration_count, status = starts[index], 1, CONVERGED
        _assign_rows(columns, centers, codes, runner_up_codes)
        _update_centers(x, centers, codes, sizes)
        if is_macqueen is not None:
            if len(centers) > 1:
                iteration_count, status = _run_passes(
                    x, columns, centers, codes, sizes, iter_max, is_macqueen
                )
            _sum_squares_by_row(x, centers, codes, within_squares[index])
        else:
            for size in sizes:
                if size == 0:
                    return index, 0, EMPTY_START
            if len(centers) > 1:
                iteration_count, status = _run_hartigan_wong(
                    x, columns, centers, codes, runner_up_codes, sizes, iter_max
                )
                _update_centers(x, centers, codes, sizes)  # removes the rounding error of the transfers
            _sum_squares_by_column(columns, centers, codes, within_squares[index])
        total = _sum_accurately(within_squares[index])
        if index == 0 or total < least_total:
            best, least_total = (index, iteration_count, status), total
            for row in range(len(x)):
                best_codes[row] = codes[row]
    return best
