"""The bundled model's classes, and which labels go with each topic."""

from typing import get_args

import numpy as np

from rasid.records import Genre, Topic

LABELS = ("politics", "economy", "sport", "culture", "technology", "health", "religion", "society")
TOPICS: tuple[Topic, ...] = get_args(Topic)
GENRES: tuple[Genre, ...] = get_args(Genre)

# The labels that go with each topic, the usual one first. No other pair is ever given. A topic that has no section of
# its own in a newspaper is printed in several.
LABELS_OF: dict[Topic, tuple[str, ...]] = {
    "arts": ("culture",),
    "conflict": ("politics",),
    "crime": ("society", "politics", "economy"),
    "disaster": ("society", "politics"),
    "economy": ("economy",),
    "education": ("society", "culture", "technology"),
    "environment": ("society", "technology", "economy"),
    "health": ("health",),
    "human_interest": ("society", "culture"),
    "labour": ("economy", "society", "politics"),
    "lifestyle": ("society", "culture", "economy"),
    "politics": ("politics",),
    "religion": ("religion",),
    "science": ("technology",),
    "society": ("society", "politics"),
    "sport": ("sport",),
    "weather": ("society",),
}
AGREES = np.array([[label in LABELS_OF[topic] for label in LABELS] for topic in TOPICS])

# Genres that raise a topic's score, so that a poem on a war is arts. Many words of another topic still win.
TOPIC_OF_GENRE: dict[Genre, Topic] = {"verse": "arts", "fiction": "arts", "religious": "religion"}
