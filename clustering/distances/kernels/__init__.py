"""SIMD kernels, which compare one series with several others at once."""
