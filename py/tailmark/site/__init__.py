"""Assembles the page, runtimes and models for a plan; `serve`, `run` and `build` all use it."""
