"""Drives the page in a headless browser."""
