"""The stored fields of the text steps and of the records that they hold."""

from tidymod.serialization.schemas.base import RecordSchema

TEXT_RECORD_SCHEMAS = [
    RecordSchema("token_lists", "data.token_lists:TokenLists", ["offsets", "codes", "vocabulary"]),
    RecordSchema("text_counter", "recipes.text.counters:TextCounter", ["name"]),
    RecordSchema("embeddings", "recipes.steps.token_vectors:Embeddings",
        ["tokens", "dimension_names", "vectors", "row_count"]),
]  # fmt: skip

_COUNTING_FIELDS = ["keep_original_cols", "prefix", "sparse"]

# The name, location and fields of each step.
TEXT_STEPS = [
    ("step_clean_levels", "text_cleaning:CleanLevels", []),
    ("step_clean_names", "text_cleaning:CleanNames", []),
    ("step_ngram", "token_filters:Ngram", ["num_tokens", "min_num_tokens", "delim"]),
    ("step_sequence_onehot", "token_vectors:SequenceOnehot",
        ["keep_original_cols", "sequence_length", "padding", "truncating", "vocabulary", "prefix"]),
    ("step_stem", "token_filters:Stem", ["options", "custom_stemmer"]),
    ("step_stopwords", "token_filters:Stopwords",
        ["language", "keep", "stopword_source", "custom_stopword_source"]),
    ("step_text_normalization", "text_cleaning:TextNormalization", ["normalization_form"]),
    ("step_textfeature", "text_features:TextFeature", ["keep_original_cols", "extract_functions", "prefix"]),
    ("step_texthash", "token_counts:TextHash", [*_COUNTING_FIELDS, "signed", "num_terms"]),
    ("step_tf", "token_counts:TermFrequency", [*_COUNTING_FIELDS, "weight_scheme", "weight", "vocabulary"]),
    ("step_tfidf", "token_counts:TfIdf",
        [*_COUNTING_FIELDS, "vocabulary", "smooth_idf", "norm", "sublinear_tf"]),
    ("step_tokenfilter", "token_filters:TokenFilter",
        ["max_times", "min_times", "percentage", "max_tokens", "filter_fun"]),
    ("step_tokenize", "tokenizing:Tokenize", ["options", "token", "engine", "custom_token"]),
    ("step_tokenmerge", "tokenizing:TokenMerge", ["prefix", "keep_original_cols"]),
    ("step_untokenize", "tokenizing:Untokenize", ["sep"]),
    ("step_word_embeddings", "token_vectors:WordEmbeddings",
        ["keep_original_cols", "embeddings", "aggregation", "aggregation_default", "prefix"]),
]  # fmt: skip
