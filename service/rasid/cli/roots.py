"""`rasid roots`."""

import io
import sys

import click

from rasid.arabic.roots import root
from rasid.cli.terminal import CLOSED_PIPE, safe, write_output
from rasid.errors import RasidError

_PUNCTUATION = "،؛؟.,:;!?()[]{}«»\"'“”‘’…-–—"


@click.command()
def roots() -> None:
    """Print each word on standard input with its root, as `word TAB root`.

    Words are separated by white space, and punctuation around them is dropped. A hamza in a root is written as
    the bare letter. A loanword gives its stem, and a word that is not Arabic gives itself.
    """
    try:
        for line in io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig"):
            words = filter(None, (word.strip(_PUNCTUATION) for word in safe(line).split()))
            if not write_output("".join(f"{word}\t{root(word)}\n" for word in words).encode()):
                sys.exit(CLOSED_PIPE)
    except UnicodeDecodeError as error:
        raise RasidError("The input is not UTF-8 text. Save it as UTF-8 and try again.") from error
