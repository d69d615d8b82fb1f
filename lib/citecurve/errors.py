"""Errors whose message is meant for the user, and so is shown without a traceback."""


class CitecurveError(Exception):
    """The base of every error that citecurve raises on purpose."""


class InputError(CitecurveError, ValueError):
    """A file, table or setting cannot be used as given."""


class DownloadError(CitecurveError):
    """A source is out of reach."""


class HashError(CitecurveError):
    """A published file is not the one that the manifest pins."""


class ConvergenceError(CitecurveError):
    """A fit has not converged, so it is no result."""


class NotebookError(CitecurveError):
    """A notebook stopped before its end."""
