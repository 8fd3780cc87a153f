"""Files that hold one article each, as plain text or as a page, and folders of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rasid.intake.files import Row, naming
from rasid.intake.limits import MAX_RECORD_BYTES, BadRecord, too_large

_CLUTTER = {"__MACOSX", "Thumbs.db", "desktop.ini"}


def row(name: str, identifier: str, data: Iterable[bytes], is_page: bool) -> Row:
    """The one record of a file. A page stays bytes, since it names its own charset."""
    whole = bytearray()
    for chunk in data:
        whole += chunk
        if len(whole) > MAX_RECORD_BYTES:
            return Row(name, too_large())
    if is_page:
        return Row(name, {"id": identifier, "html": bytes(whole)}, len(whole))
    try:
        text = whole.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n").strip()
    except UnicodeDecodeError:
        return Row(name, BadRecord("not_utf8", "the file is not UTF-8; save it as UTF-8"))
    return Row(name, {"id": identifier, "text": text}, len(whole))


def entries(folder: Path) -> list[Path]:
    """What a folder holds, by name, less what is hidden and what desktops and Excel leave there."""
    with naming(str(folder)):
        found = (each for each in folder.iterdir() if not each.name.startswith((".", "~$")))
        return sorted(each for each in found if each.name not in _CLUTTER)


def files_under(folder: Path) -> Iterator[Path]:
    """The files of a folder and of the folders in it. Links to folders are not followed, since they can loop."""
    for entry in entries(folder):
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():
            yield from files_under(entry)
