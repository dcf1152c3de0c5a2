"""A result or a comparison, written for people and for CI."""
