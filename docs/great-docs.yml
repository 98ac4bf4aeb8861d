# `python -m docs.build` adds the reference's sections to these settings, and builds in build/manual.
display_name: tidymod
parser: numpy
dynamic: false # docs/reference.py has already read the objects
callable_signatures: { wrap: width }

user_guide:
  - section: Get started
    contents:
      - docs/getting-started.md
      - docs/coming-from-r.md
      - docs/language.md
  - section: Translate a script
    contents:
      - docs/translating.md
  - section: Prepare data
    contents:
      - docs/resampling.md
      - docs/recipes.md
      - docs/encoding.md
      - docs/extraction-and-imputation.md
      - docs/text.md
      - docs/sparse.md
      - docs/simulation.md
  - section: Model
    contents:
      - docs/models.md
      - docs/workflows.md
      - docs/metrics.md
      - docs/statistical-models.md
      - docs/ensembles-and-networks.md
      - docs/survival.md
      - docs/quantile-regression.md
      - docs/clustering.md
  - section: Tune
    contents:
      - docs/tuning.md
      - docs/grids.md
      - docs/searches.md
  - section: Compare
    contents:
      - docs/comparison.md
      - docs/stacks.md
      - docs/inference.md
  - section: Explain
    contents:
      - docs/explaining.md
      - docs/trust.md
  - section: Deploy
    contents:
      - docs/saving.md
      - docs/deployment.md
      - docs/sql.md
      - docs/scikit-learn.md
  - section: Extend
    contents:
      - docs/extending.md
      - docs/plan.md
  - section: Vignettes
    contents:
      - vignettes/first-model.qmd
      - vignettes/resampling.qmd
      - vignettes/feature-engineering.qmd
      - vignettes/dimensionality-reduction.qmd
      - vignettes/text.qmd
      - vignettes/models.qmd
      - vignettes/searching.qmd
      - vignettes/chicago.qmd
      - vignettes/screening.qmd
      - vignettes/comparing-models.qmd
      - vignettes/stacking.qmd
      - vignettes/survival.qmd
      - vignettes/clustering.qmd
      - vignettes/explaining.qmd
      - vignettes/trusting-predictions.qmd
      - vignettes/inference.qmd
      - vignettes/deployment.qmd
  - section: Reference tables
    contents:
      - docs/differences-from-r.md
      - docs/agreement.md
      - docs/steps.md
      - docs/engines.md
      - docs/alternatives.md
      - docs/datasets.md
      - docs/limits.md
      - docs/speed.md
      - docs/changelog.md
  - section: Contribute
    contents:
      - docs/architecture.md

quarto:
  format:
    html:
      api-reference: false # Quarto's filters would otherwise traverse the list of all exports for each page
      from: markdown-smart # curly quotes would make string values invalid Python when copied
      warning: false
      code-overflow: wrap
      fig-width: 6.5
      fig-height: 4

# At the theme's sizes, most lines of code would wrap and wide tables would scroll.
wide_layout: { default: wide, min_viewport: 1400 }
include_in_header:
  - |
    <style>
    main pre, main pre.sourceCode, main pre code { font-size: 12px !important; }
    main table { font-size: 0.8rem; }
    main table.dataframe { font-size: 0.7rem !important; }
    main .cell { margin-bottom: 1rem; }
    main .cell-output img { max-width: 100% !important; height: auto; }
    main .table > :not(caption) > * > * { padding: 0.35rem 0.25rem !important; }
    main .table a:not(.gdls-link) { font: inherit; text-decoration: underline; }
    main .table a.gdls-link { font-weight: normal; text-decoration-thickness: 1px; }
    main dt code, main dt code span { white-space: normal !important; }
    </style>

# These features query PyPI or a repository host, or publish files that the manual does not need.
pypi: false
package_info_page: false
show_release_badge: false
markdown_pages: false
changelog: { enabled: false }
source: { enabled: false }
mcp: { enabled: false }
skill: { enabled: false }
llms_txt: { enabled: false }
