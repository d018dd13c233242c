"""A line-level sampling profiler."""
