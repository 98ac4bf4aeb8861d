"""Single-linkage clusters of strings, under the distances of R's stringdist."""

from collections.abc import Callable, Sequence

import numpy as np

from tidymod.core.errors import DataError

MAX_CLUSTERED_STRINGS = 20_000
OPTIONS_BY_METHOD: dict[str, set[str]] = {
    **{method: set() for method in ("osa", "lv", "dl", "hamming", "lcs")},
    **{method: {"q"} for method in ("qgram", "cosine", "jaccard")},
    "jw": {"p"},
}
_CHUNK_SIZE = 256
_PREFIX_LENGTH = 4

# Returns the distances from a slice of the strings to all of them.
type DistanceFunction = Callable[[slice], np.ndarray]


def _make_edit_distance(texts: Sequence[str], method: str) -> DistanceFunction:
    from rapidfuzz import distance, process

    scorer = {
        "osa": distance.OSA,
        "lv": distance.Levenshtein,
        "dl": distance.DamerauLevenshtein,
        "hamming": distance.Hamming,
        "lcs": distance.Indel,
    }[method].distance
    lengths = np.array(list(map(len, texts)))

    def compute_distances(rows: slice) -> np.ndarray:
        distances = process.cdist(texts[rows], texts, scorer=scorer)
        if method == "hamming":
            return np.where(lengths[rows, None] == lengths, distances, np.inf)
        return distances

    return compute_distances


def _make_jaro_winkler_distance(texts: Sequence[str], prefix_weight: float) -> DistanceFunction:
    """RapidFuzz's own Jaro-Winkler distance applies `prefix_weight` only to similar strings, unlike R's."""
    from rapidfuzz import distance, process

    def compute_distances(rows: slice) -> np.ndarray:
        jaro = process.cdist(texts[rows], texts, scorer=distance.Jaro.distance, dtype=np.float64)
        prefix_lengths = process.cdist(texts[rows], texts, scorer=distance.Prefix.similarity)
        return jaro * (1 - prefix_weight * np.minimum(prefix_lengths, _PREFIX_LENGTH))

    return compute_distances


def _make_substring_distance(texts: Sequence[str], method: str, length: int) -> DistanceFunction:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.metrics.pairwise import cosine_distances, manhattan_distances

    if max(map(len, texts)) < length:
        raise DataError(f"The option 'q' is {length}, but no level has that many characters.")
    counts = CountVectorizer(
        analyzer=lambda text: [text[start : start + length] for start in range(len(text) - length + 1)],
        binary=method == "jaccard",
        dtype=np.float64,
    ).fit_transform(texts)
    sizes = np.asarray(counts.sum(axis=1)).ravel()

    def compute_distances(rows: slice) -> np.ndarray:
        if method != "jaccard":
            return (manhattan_distances if method == "qgram" else cosine_distances)(counts[rows], counts)
        shared = (counts[rows] @ counts.T).toarray()
        return 1 - shared / np.maximum(sizes[rows, None] + sizes - shared, 1)

    return compute_distances


def cluster_strings(
    texts: Sequence[str], max_distance: float, method: str, q: int = 1, p: float = 0
) -> np.ndarray:
    """Return, for each of `texts`, the index of the first text in its cluster."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if len(texts) > MAX_CLUSTERED_STRINGS:
        raise DataError(f"It compares at most {MAX_CLUSTERED_STRINGS:,} levels, not {len(texts):,}.")
    if len(texts) < 2:
        return np.arange(len(texts))
    if method == "jw":
        compute_distances = _make_jaro_winkler_distance(texts, p)
    elif OPTIONS_BY_METHOD[method]:
        compute_distances = _make_substring_distance(texts, method, q)
    else:
        compute_distances = _make_edit_distance(texts, method)
    first_indices = np.arange(len(texts))
    for start in range(0, len(texts), _CHUNK_SIZE):
        # The margin keeps rounding errors from separating a pair at exactly `max_distance`.
        rows, columns = np.nonzero(
            compute_distances(slice(start, start + _CHUNK_SIZE)) <= max_distance + 1e-12
        )
        edges = (first_indices[rows + start], first_indices[columns])
        graph = coo_array((np.ones(len(rows), dtype=bool), edges), shape=(len(texts), len(texts)))
        labels = connected_components(graph, directed=False)[1][first_indices]
        _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
        first_indices = firsts[codes]
    return first_indices
