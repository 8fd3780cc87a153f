"""The errors that Rasid reports to its user."""


class RasidError(Exception):
    """A fault in the input, the settings or the cluster. The message names the cause and needs no traceback."""
