"""The Transformer's layers, gradients and sampler as Numba kernels for CPUs.

Everything works on *tiles*: sixteen neighbouring tokens side by side, stored as (features, 16).
One image goes through on one thread, so its activations stay near the core and results do not
depend on the number of threads. Only `api` is meant to be called from outside.
"""
