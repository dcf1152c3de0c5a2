"""Set-up, build and code generation for a checkout. Not part of the installed package."""
