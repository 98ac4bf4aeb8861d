"""Tokenization by the conventions of the Penn Treebank."""

from tidymod.core.patterns import compile_icu_pattern

_COMPOUNDS = ("can not", "d 'ye", "gon na", "got ta", "lem me", "wan na", "'t is", "'t was")

# Each rule puts spaces around what becomes a token. The order matters.
_RULES = (
    (r'(?<=^|[ (\[{<])"', " `` "),
    (r"\.\.\.|--|:(?=\D)|[,;@#$%&?!\[\](){}<>]", r" \g<0> "),
    (r"""(?<=[^.])\.(?=[\])}>"' ]*\s*$)""", " . "),  # only the final period leaves its word
    (r'"', " '' "),
    (r"(?<=[^' ])(?:'[sSmMdD]?|'ll|'LL|'re|'RE|'ve|'VE|n't|N'T)(?= |$)", r" \g<0>"),
    *(
        (rf"(?i)(?<!\w)({first})({second})\b", r" \1 \2 ")
        for first, second in (compound.split() for compound in _COMPOUNDS)
    ),
)


def split_treebank_tokens(text: str) -> list[str]:
    for pattern, replacement in _RULES:
        text = compile_icu_pattern(pattern).sub(replacement, text)
    return text.split() or [""]
