"""Parity cases for the steps of embed, and for textrecipes' step_dummy_hash."""

from tests.recipes.parity import Case
from tidymod import *

PACKAGES = ["embed", "textrecipes"]
DATA = {
    "spellings": """{
      words <- c(
        "Bergen", "Bregen", "bergen", "Berg", "Oslo", "Osloo", "Olso", "Tromsø", "Tromso",
        "Ålesund", "Alesund",
        "ca", "abc", "Москва", "Моска", "New York", "New Yrok", "York", NA
      )
      data <- tibble(city = factor(words, sort(words, method = "radix")), y = seq_along(words))
      list(train = data, new = data[c(19, 1:18), ])
    }""",
    "cities": """{
      data(Sacramento, package = "modeldata")
      set.seed(3)
      data <- slice_sample(Sacramento, n = 260)
      data <- droplevels(transmute(data, city, type, sqft, latitude, beds, price = price / 1000))
      data$size <- factor(data$sqft > 1500, labels = c("small", "large"))
      list(train = data, new = data[1:40, ])
    }""",
}
NUMERIC_COLUMNS = ["x1", "x2", "x3", "pos", "unit", "count"]
R_NUMERIC = ", ".join(NUMERIC_COLUMNS)


def make_spelling_case(distance, method, r_options="", **options):
    return Case(
        f"step_collapse_stringdist(city, distance = {distance}, method = '{method}', "
        f"options = list({r_options}))",
        lambda: step_collapse_stringdist("city", distance=distance, method=method, options=options),
        "spellings",
    )


CASES = [
    Case("step_dummy_hash(shop, word)", lambda: step_dummy_hash("shop", "word")),
    Case(
        "step_dummy_hash(colour, signed = FALSE, num_terms = 3)",
        lambda: step_dummy_hash("colour", signed=False, num_terms=3),
    ),
    Case(
        "step_dummy_hash(shop, colour, collapse = TRUE, num_terms = 4)",
        lambda: step_dummy_hash("shop", "colour", collapse=True, num_terms=4),
    ),
    Case(
        "step_lencode_glm(shop, colour, outcome = vars(y))",
        lambda: step_lencode_glm("shop", "colour", outcome="y"),
    ),
    Case(
        "step_lencode_glm(shop, outcome = vars(y))",
        lambda: step_lencode_glm("shop", outcome="y"),
        "importance",
    ),
    Case(
        "step_lencode_glm(word, outcome = vars(class))",
        lambda: step_lencode_glm("word", outcome="class"),
        formula="class ~ .",
    ),
    Case(
        "step_lencode_mixed(shop, colour, outcome = vars(y))",
        lambda: step_lencode_mixed("shop", "colour", outcome="y"),
        tolerance=1e-5,
    ),
    Case(
        "step_lencode_mixed(city, outcome = vars(price))",
        lambda: step_lencode_mixed("city", outcome="price"),
        "cities",
        "price ~ .",
        tolerance=1e-5,
    ),
    Case(
        "step_lencode_mixed(word, outcome = vars(class))",
        lambda: step_lencode_mixed("word", outcome="class"),
        formula="class ~ .",
        tolerance=1e-4,
    ),
    Case(
        "step_lencode(shop, word, outcome = vars(y))",
        lambda: step_lencode("shop", "word", outcome="y"),
        note="a level with one row or a constant outcome gets the overall mean, where R's value is missing. "
        "A level without the first class gets negative log odds, where R's are positive",
    ),
    Case(
        "step_lencode(colour, outcome = vars(y))",
        lambda: step_lencode("colour", outcome="y"),
        differs={"tidy": "R also lists a value for missing levels, which it never uses"},
    ),
    Case(
        "step_lencode(city, outcome = vars(price), smooth = FALSE)",
        lambda: step_lencode("city", outcome="price", smooth=False),
        "cities",
        "price ~ .",
    ),
    Case(
        "step_lencode(word, outcome = vars(class), smooth = FALSE)",
        lambda: step_lencode("word", outcome="class", smooth=False),
        "importance",
        "class ~ .",
    ),
    Case(
        "step_woe(shop, colour, outcome = vars(class))",
        lambda: step_woe("shop", "colour", outcome="class"),
        formula="class ~ .",
        note="`Laplace` is applied as in R's `dictionary`, whereas R's step ignores it",
    ),
    Case(
        "step_woe(shop, outcome = vars(class), prefix = 'w')",
        lambda: step_woe("shop", outcome="class", prefix="w"),
        formula="class ~ .",
    ),
    Case(
        "step_discretize_cart(x1, x2, outcome = 'y')", lambda: step_discretize_cart("x1", "x2", outcome="y")
    ),
    Case(
        "step_discretize_cart(x1, x3, outcome = 'y')",
        lambda: step_discretize_cart("x1", "x3", outcome="y"),
        "importance",
    ),
    Case(
        "step_discretize_cart(sqft, latitude, outcome = 'price', cost_complexity = 0.002, tree_depth = 3)",
        lambda: step_discretize_cart(
            "sqft", "latitude", outcome="price", cost_complexity=0.002, tree_depth=3
        ),
        "cities",
        "price ~ .",
    ),
    Case(
        "step_discretize_cart(x2, gappy, outcome = 'class', min_n = 8)",
        lambda: step_discretize_cart("x2", "gappy", outcome="class", min_n=8),
        formula="class ~ .",
    ),
    Case(
        "step_collapse_cart(city, outcome = vars(price))",
        lambda: step_collapse_cart("city", outcome="price"),
        "cities",
        "price ~ .",
        note="a level that contains a comma is kept, where R makes it missing",
    ),
    Case(
        "step_collapse_cart(city, outcome = vars(price), cost_complexity = 0.001, min_n = 30)",
        lambda: step_collapse_cart("city", outcome="price", cost_complexity=0.001, min_n=30),
        "cities",
        "price ~ .",
    ),
    Case(
        "step_collapse_cart(shop, size, colour, outcome = vars(y), cost_complexity = 0.004)",
        lambda: step_collapse_cart("shop", "size", "colour", outcome="y", cost_complexity=0.004),
    ),
    Case(
        "step_collapse_cart(city, outcome = vars(size))",
        lambda: step_collapse_cart("city", outcome="size"),
        "cities",
        "size ~ .",
    ),
    make_spelling_case(1, "osa"),
    *(make_spelling_case(2, method) for method in ("osa", "lv", "dl", "hamming", "lcs", "qgram")),
    make_spelling_case(0.2, "cosine"),
    make_spelling_case(0.45, "jaccard", "q = 2", q=2),
    make_spelling_case(0.1, "jw"),
    make_spelling_case(0.06, "jw", "p = 0.1", p=0.1),
    Case(
        f"step_pca_truncated({R_NUMERIC}, num_comp = 2)",
        lambda: step_pca_truncated(NUMERIC_COLUMNS, num_comp=2),
        signs=True,
    ),
    Case(
        f"step_pca_truncated({R_NUMERIC}, num_comp = 2)",
        lambda: step_pca_truncated(NUMERIC_COLUMNS, num_comp=2),
        "frequency",
        differs={"tidy": "with frequency weights, R also lists the components that it does not return"},
        signs=True,
    ),
    Case(
        f"step_pca_truncated({R_NUMERIC}, num_comp = 2, options = list(center = TRUE, scale. = TRUE))",
        lambda: step_pca_truncated(NUMERIC_COLUMNS, num_comp=2, options={"center": True, "scale.": True}),
        signs=True,
        differs=dict.fromkeys(
            ("new", "training"),
            "R uses `center` and `scale` to find the components, but does not apply them to the data",
        ),
    ),
    Case(
        f"step_pca_sparse({R_NUMERIC}, num_comp = 2, predictor_prop = 0.5)",
        lambda: step_pca_sparse(NUMERIC_COLUMNS, num_comp=2, predictor_prop=0.5),
        signs=True,
    ),
    Case(
        f"step_pca_sparse({R_NUMERIC}, num_comp = 2)",
        lambda: step_pca_sparse(NUMERIC_COLUMNS, num_comp=2),
        signs=True,
    ),
    Case(
        f"step_normalize({R_NUMERIC}, id = 'z') |> "
        f"step_pca_sparse({R_NUMERIC}, num_comp = 3, predictor_prop = 0.55)",
        lambda: (
            step_normalize(NUMERIC_COLUMNS, id="z")
            >> step_pca_sparse(NUMERIC_COLUMNS, num_comp=3, predictor_prop=0.55)
        ),
        signs=True,
    ),
]
