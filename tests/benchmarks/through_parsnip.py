"""R's fit through parsnip, for engines whose extension package (discrim, poissonreg, censored) is absent."""

from dataclasses import replace

_R_REGISTER_ENGINE = """
    if (!"timed" %in% show_engines("{model}")$engine) {{
      set_model_engine("{model}", "{mode}", "timed")
      set_dependency("{model}", "timed", "{package}")
      set_fit("{model}", "{mode}", "timed", list(
        interface = "formula", protect = c("formula", "data"),
        func = c(pkg = "{package}", fun = "{function}"), defaults = list({defaults})))
      set_encoding("{model}", "{mode}", "timed", list(
        predictor_indicators = "traditional", compute_intercept = TRUE, remove_intercept = TRUE,
        allow_sparse_x = FALSE))
    }}
    spec <- {model}(engine = "timed")
"""


def make_direct_and_parsnip_workloads(workload, formula, call_count, model, mode, function, defaults=""):
    """Return `workload` against the direct engine call, with a target of 1, and against parsnip's `fit`."""
    package, function = function.split("::")
    setup = _R_REGISTER_ENGINE.format(
        model=model, mode=mode, package=package, function=function, defaults=defaults
    )
    return [
        replace(workload, name=f"{workload.name}_bare", target=1),
        replace(
            workload,
            r_setup=workload.r_setup + setup,
            r=f"for (i in 1:{call_count}) fit(spec, {formula}, data)",
        ),
    ]
