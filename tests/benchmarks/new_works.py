"""`accept`, measured on writing that its model of kinds was not fitted to. It needs the `train` extra."""

from collections import defaultdict
from copy import copy
from unittest.mock import patch
from zlib import crc32

from scripts.fit_kinds import fit_kinds, read_news_sample
from tests.benchmarks import replays

FOLDS = 3


def on_new_works(corpora, group):
    """Each third of the works is accepted and judged with a model of the other two thirds."""
    news, own, lost = read_news_sample(corpora.folder), defaultdict(list), defaultdict(list)
    for fold in range(FOLDS):
        fitted, tested = _parted(corpora, fold)
        model = fit_kinds(news, list(fitted.values()))
        for all_folds, found in zip((own, lost), _accepted(tested, group, model, replays.KINDS), strict=True):
            for kind, share in found.items():
                all_folds[kind].append(share)
    return replays.shares(own), replays.shares(lost)


def on_new_kinds(corpora, group):
    """The same for one third, with a model that lacks the accepted kind altogether."""
    news, (fitted, tested), own, lost = read_news_sample(corpora.folder), _parted(corpora, 1), {}, {}
    for kind in replays.KINDS:
        model = fit_kinds(news, [texts for other, texts in fitted.items() if other != kind])
        found = _accepted(tested, group, model, [kind])
        own, lost = own | found[0], lost | found[1]
    return own, lost


def _parted(corpora, fold):
    """The texts of each kind outside a fold, and the corpora with only the fold's passages."""
    fitted, tested = defaultdict(list), copy(corpora)
    tested.passages = defaultdict(list)
    for kind, passages in corpora.passages.items():
        for words, work in zip(passages, corpora.works[kind], strict=True):
            if crc32(work.encode()) % FOLDS == fold:
                tested.passages[kind].append(words)
            else:
                fitted[kind].append(" ".join(words))
    return fitted, tested


def _accepted(corpora, group, model, kinds):
    with patch("rasid.baseline.accepted.kind_model", lambda: model):
        return replays.accepted(corpora, group, kinds)
