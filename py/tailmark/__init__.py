"""Tailmark: is this in-browser Python or ML feature on time on the devices people have?"""

__version__ = "0.1.0"
