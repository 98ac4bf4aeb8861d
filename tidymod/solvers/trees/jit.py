"""Numba decorators for the tree kernels."""

from tidymod.core.jit import compile_cached, compile_inner

compile_tree_kernel = compile_cached(nogil=True, error_model="numpy")
compile_inner_kernel = compile_inner(error_model="numpy")
# For the steps that run in every node, where passing the arrays would cost more than the work.
compile_inlined = compile_inner(error_model="numpy", forceinline=True)
# For a function that has one call site and calls other kernels. numba would compile those again for it.
compile_in_caller = compile_inner(inline="always")
