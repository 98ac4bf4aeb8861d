"""Text that the docstrings of the text steps share."""

FRAGMENTS: dict[str, str] = {
    "text_columns": """
        {recipes.recipe}
        *columns : str, selector or list
            The text or factor columns.
            {recipes.selectors}
        """,
    "token_columns": """
        {recipes.recipe}
        *columns : str, selector or list
            The token columns, which `step_tokenize` creates.
            {recipes.selectors}
        """,
    "vocabulary": """
        vocabulary : list of str or None, default {default}
            The tokens to use, in order. None uses every token of the training rows, sorted.
        """,
    "last_arguments": """
        {recipes.keep_original_cols}
        {recipes.skip}
        {recipes.id}
        """,
}
