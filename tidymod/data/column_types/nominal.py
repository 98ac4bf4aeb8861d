"""Factors and text, whose values are integer codes into `Column.levels`, with -1 where missing."""

from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.data.column import FREE_TEXT, Column, warn_similar_levels
from tidymod.data.column_types.base import ColumnType
from tidymod.data.factor_levels import (
    factorize,
    factorize_spellings,
    format_level,
    index_numeric_levels,
    merge_equal_texts,
)
from tidymod.data.pandas_interop import STRING_DTYPE
from tidymod.data.storage import expand_levels, get_dtype_name, restore_dtype
from tidymod.data.type_diagnostics import describe_text_type, infer_text_type, looks_like_documents


def _cast_numbers_to_codes(factor: Column, trained: Column) -> Column | None:
    """Match numbers to codes such as "01", which a CSV reader parses, or return None if one is ambiguous."""
    code_by_number = index_numeric_levels(trained.levels)
    if not code_by_number.keys() >= set(factor.levels):
        return None
    codes = np.array([*map(code_by_number.get, factor.levels), -1], dtype=np.int32)
    return trained.holding(codes[factor.values])


def _make_text_dtype(levels: tuple[str, ...], is_ordered: bool) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(levels, dtype=STRING_DTYPE), is_ordered)


# pandas validates the categories, which takes longer than a small prediction.
_get_cached_text_dtype, _MAX_CACHED_LEVELS = lru_cache(maxsize=64)(_make_text_dtype), 100


class NominalType(ColumnType):
    is_nominal = True

    def _make_column(self, codes: np.ndarray, categories: Any, has_inferred_levels: bool) -> Column:
        """Return a column whose levels are `categories` as text. Other categories become its `labels`."""
        if (types := set(map(type, categories))) <= {str}:
            return Column(codes, self.name, (), tuple(categories), None, has_inferred_levels)
        texts = tuple(map(repr if types == {int} else format_level, categories))
        column = Column(codes, self.name, (), texts, categories, has_inferred_levels)
        levels = tuple(dict.fromkeys(texts))  # 1 and "1" are one level
        return column if levels == texts else column.replace(values=column.recode(levels), levels=levels)

    def find_missing(self, column: Column) -> np.ndarray:
        return column.values < 0

    def make_missing(self, template: Column, row_count: int) -> Column:
        return template.holding(np.full(row_count, -1, dtype=np.int32))

    def concat_columns(self, first: Column, second: Column) -> Column:
        levels = (*second.levels, *first.find_novel_levels(second.levels))
        return second.replace(values=np.concatenate([first.recode(levels), second.values]), levels=levels)

    def cast_column(self, name: str, column: Column, trained: Column) -> Column | None:
        if trained.text_type == FREE_TEXT and column.is_nominal:
            return trained.replace(values=column.values, levels=column.levels)
        if column.levels == trained.levels and column.is_nominal:
            return trained.holding(column.values)
        factor = column.as_factor()
        if column.kind == "string" and column.exact is not None:
            # A saved model may have a level for each spelling.
            codes, spellings = factorize_spellings(column.exact)
            if all(isinstance(spelling, str) for spelling in spellings):
                factor = Column(codes, "factor", levels=tuple(spellings))
        novel_levels = tuple(factor.find_novel_levels(trained.levels))
        if novel_levels and not column.is_nominal and trained.labels is None:
            return _cast_numbers_to_codes(factor, trained)
        levels = trained.levels + novel_levels
        is_model_variable = not {"predictor", "outcome"}.isdisjoint(trained.roles)
        if novel_levels and is_model_variable and not looks_like_documents(levels):
            warn_similar_levels(name, levels, len(trained.levels))
        return trained.replace(values=factor.recode(levels), levels=levels)

    def describe_column(self, column: Column) -> str:
        is_text = column.has_inferred_levels
        if is_text and column.labels is None and (text_type := infer_text_type(column.levels)):
            return describe_text_type(column.levels, text_type)
        example = f" (such as {column.levels[0]!r})" if column.levels else ""
        return ("text" if is_text else self.description) + example


class FactorType(NominalType):
    name, description, glimpse_label = "factor", "categories", "fct"
    selector_types = ("factor", "unordered", "nominal")
    r_classes: ClassVar[tuple[str, ...]] = ("factor",)
    template_dtype: ClassVar[Any] = "category"
    is_ordered = False

    def matches(self, array: Any) -> bool:
        return isinstance(array.dtype, pd.CategoricalDtype) and bool(array.dtype.ordered) == self.is_ordered

    def read_array(self, array: Any) -> Column:
        codes, categories = factorize(array)
        return self._make_column(codes, categories, not isinstance(array, pd.Categorical))

    def to_standard_array(self, column: Column) -> Any:
        levels, labels = column.levels, column.labels
        if labels is None and len(set(levels)) == len(levels):
            make_dtype = _get_cached_text_dtype if len(levels) <= _MAX_CACHED_LEVELS else _make_text_dtype
            dtype = make_dtype(tuple(levels), self.is_ordered)
        else:
            dtype = pd.CategoricalDtype(list(levels if labels is None else labels), self.is_ordered)
        return pd.Categorical.from_codes(column.values, dtype=dtype, validate=False)

    def to_array(self, column: Column) -> Any:
        return self.to_standard_array(column)  # text that a recipe treats as a factor still has its `dtype`

    def to_factor(self, column: Column) -> Column:
        return column


class OrderedType(FactorType):
    name, description, glimpse_label = "ordered", "ordered categories", "ord"
    selector_types, r_classes = ("factor", "ordered", "nominal"), ("ordered", "factor")
    template_dtype = pd.CategoricalDtype(ordered=True)
    is_ordered = True


class StringType(NominalType):
    name, description, glimpse_label = "string", "text", "chr"
    selector_types, r_classes = ("string", "unordered", "nominal"), ("character",)
    inferred_dtypes = ("string",)
    template_dtype = "string"

    def matches(self, array: Any) -> bool:
        return array.dtype.kind == "U" or isinstance(array.dtype, pd.StringDtype)

    def read_array(self, array: Any) -> Column:
        spelling_codes, spellings = factorize_spellings(array)
        codes, categories = merge_equal_texts(spelling_codes, spellings)
        column = self._make_column(codes, categories, True)
        if len(column.levels) < len(spellings) or column.labels is not None:
            column.exact, column.labels = expand_levels(spellings, spelling_codes), None
        column.dtype = get_dtype_name(array.dtype)
        return column

    def to_standard_array(self, column: Column) -> Any:
        return pd.array(column.levels, dtype=STRING_DTYPE).take(column.values, allow_fill=True)

    def to_array(self, column: Column) -> Any:
        if column.exact is None or not column.exact.dtype.hasobject:
            return super().to_array(column)
        if column.dtype == "object":
            return column.exact
        return restore_dtype(pd.array(column.exact, dtype=STRING_DTYPE), column.dtype)

    def to_factor(self, column: Column) -> Column:
        return column.replace(kind="factor")

    def cast_column(self, name: str, column: Column, trained: Column) -> Column | None:
        result = super().cast_column(name, column, trained)
        if result is not None and column.type is self:  # text that passes through keeps its spelling
            result.exact = column.exact
            has_known_spellings = column.levels == result.levels or set(column.levels).issubset(result.levels)
            if column.exact is None and not has_known_spellings:
                result.exact = expand_levels(column.levels, column.values)
        return result

    def format_cell(self, value: Any) -> str:
        return f'"{value}"'
