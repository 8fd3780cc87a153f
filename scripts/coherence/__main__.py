"""Rebuild the model of the title and passage checks, in about a minute. It needs the `train` extra.

    python -m scripts.coherence CORPORA

CORPORA is a folder with `news/` and `outliers/`. A new model gives other scores, so raise both checks' versions.
"""

import sys
from pathlib import Path

import numpy as np

import rasid.checks.coherence
from rasid.checks.coherence.model import MODEL_FILE
from rasid.checks.coherence.words import Words, slots_of
from scripts.coherence.corpus import read_news, read_other_writing, stems_of
from scripts.coherence.genre import fit_genre, fit_openings
from scripts.coherence.networks import fit_passage_network, fit_title_network
from scripts.coherence.topics import fit_vectors, list_stems

folder = Path(sys.argv[1])
for_words, for_networks = read_news(folder)
corpus = stems_of(for_words)
stems, rarity = list_stems(corpus)
vectors = fit_vectors(corpus, [article.origin for article in for_words], stems, rarity)
words = Words(
    slots_of(stems), rarity, vectors, fit_genre(for_words, read_other_writing(folder)), fit_openings(for_words)
)
title, passage = fit_title_network(for_networks, words), fit_passage_network(for_networks, words)
np.savez(
    Path(rasid.checks.coherence.__file__).with_name(MODEL_FILE),
    stems=stems,
    rarity=rarity,
    vectors=vectors,
    genre=words.genre,
    openings=words.openings,
    title_hidden=title.hidden,
    title_output=title.output,
    passage_hidden=passage.hidden,
    passage_output=passage.output,
)
