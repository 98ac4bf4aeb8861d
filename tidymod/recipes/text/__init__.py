"""The text algorithms of the text steps: tokenizers, n-grams, word lists and counts."""
