//! Turns acc IR into runtime calls, kernels and objects.
