"""The steps that fill `py/tailmark/_assets/`, one file for each kind of asset."""
