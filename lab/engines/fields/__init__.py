"""Kernels for smooth fields on a torus, in single precision. The families in `merge/families` give them genes."""
