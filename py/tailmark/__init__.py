"""Tailmark: is this in-browser Python or ML feature on time on the devices people have?"""

__version__ = "0.1.0"
__all__ = ["analyze", "stage", "summary"]

# A host app pays for this import at start-up, so it loads nothing: not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailmark.browser.analyze import analyze
    from tailmark.browser.stage import stage
    from tailmark.browser.summary import summary
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tailmark' has no attribute {name!r}")
        from importlib import import_module

        found = globals()[name] = getattr(import_module(f"tailmark.browser.{name}"), name)
        return found
