"""Latencies recorded elsewhere: each kind of file becomes a Recording, and those one Report."""
