"""The forms' targets. A correction is previewed as a dry run, and only the one that was previewed can be sent."""

import secrets
import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import cast, get_args

from aiohttp import web
from msgspec.structs import replace

from rasid.console.decisions import Dismissal
from rasid.console.pages import Visit, link
from rasid.control.corrections import has_effect
from rasid.policy import WARM_UP
from rasid.records import Action, Correction

_PREVIEWS_KEPT = 256


@dataclass
class Preview:
    """`notice` is what became of it, once it is sent. So a second click on the button sends nothing."""

    correction: Correction
    notice: str | None = None
    sending: threading.Lock = field(default_factory=threading.Lock)


class Actions:
    """Keeps the latest previews."""

    def __init__(self) -> None:
        self._previews: OrderedDict[str, Preview] = OrderedDict()

    def preview(self, visit: Visit) -> web.Response:
        if visit["action"] not in get_args(Action):
            visit.refuse(web.HTTPBadRequest, "no_page")
        action, source = cast(Action, visit["action"]), visit.source()
        correction = Correction(action, source, visit["id"] or None, visit["incident"] or None)
        receipt = visit.backend.correct(replace(correction, dry_run=True), visit.user)
        if receipt is None:
            visit.refuse(web.HTTPGatewayTimeout, "no_worker")
        token = secrets.token_urlsafe()
        self._previews[token] = Preview(correction)
        if len(self._previews) > _PREVIEWS_KEPT:
            self._previews.popitem(last=False)
        return visit.show(
            "preview.html",
            receipt=receipt,
            effective=has_effect(receipt),
            closing=[row for id in receipt.closed for row in visit.db.incidents(source, id=id)],
            token=token,
            back=_page_of(correction),
            warm_up=WARM_UP,
        )

    def decide(self, visit: Visit) -> web.Response:
        preview = self._previews.get(visit["token"])
        if preview is None:
            visit.refuse(web.HTTPConflict, "no_preview")
        with preview.sending:
            if preview.notice is None:
                receipt = visit.backend.correct(preview.correction, visit.user)
                preview.notice = "queued" if receipt is None else preview.correction.action
                if receipt and not has_effect(receipt):
                    preview.notice = "nothing"
        raise web.HTTPSeeOther(_page_of(preview.correction, preview.notice))


def dismiss(visit: Visit) -> web.Response:
    """Take an article's flags or an incident's out of the queue, or put them back."""
    source, action, back = visit.source(), visit["action"], visit["back"]
    if action not in ("dismiss", "restore") or not (visit["id"] or visit["incident"]):
        visit.refuse(web.HTTPBadRequest, "no_page")
    dismissal = Dismissal(
        secrets.token_hex(8),
        "dismiss" if action == "dismiss" else "restore",
        source,
        visit.db.latest_flag(source),
        visit["id"] or None,
        visit["incident"] or None,
    )
    visit.backend.dismiss(dismissal, visit.user)
    is_queue = back.isascii() and back.isprintable() and back.partition("?")[0] == link("flags")
    raise web.HTTPSeeOther(
        f"{back}{'&' if '?' in back else '?'}notice={action}" if is_queue else _page_of(dismissal, action)
    )


def _page_of(decision: Correction | Dismissal, notice: str | None = None) -> str:
    if decision.incident:
        return link("incident", source=decision.source, id=decision.incident, notice=notice)
    if decision.id:
        return link("flag", source=decision.source, id=decision.id, notice=notice)
    return link("source", name=decision.source, notice=notice)
