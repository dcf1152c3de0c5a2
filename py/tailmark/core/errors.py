"""Errors that are the user's to fix. They are shown as a message, never as a traceback."""


class TailmarkError(Exception):
    """The message names the cause and the remedy."""


class PlanError(TailmarkError):
    """A plan, flag or URL parameter is wrong."""


class ReportError(TailmarkError):
    """A report is malformed, past a limit or contradicts itself."""
