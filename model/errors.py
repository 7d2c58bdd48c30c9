"""Errors that a user can put right. Their messages never quote the text being parsed."""


class TwiglineError(Exception):
    """Base class; the command line prints these without a traceback."""


class InputError(TwiglineError, ValueError):
    """The input or an option is wrong."""


class LimitError(InputError):
    """The input is well formed but past a stated limit."""


class ModelError(TwiglineError):
    """A model folder is missing, damaged or from a newer release."""
