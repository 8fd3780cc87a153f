"""Model-written streams for the engine's tests."""

from itertools import count
from random import Random

from rasid import Article, Engine, Policy, sample


class Feed:
    """One source that is fed to an engine. Every text gets a new id, and all incidents are kept."""

    def __init__(self, seed=0, desk="economy", warm=600, **policy):
        self.rng, self.desk = Random(seed), desk
        self.engine = Engine(Policy(**policy))
        self.incidents = []
        self._ids = count()
        self.send(self.news(warm))

    def news(self, how_many, desk=None):
        return [sample.article(self.rng, desk or self.desk) for _ in range(how_many)]

    def passages(self, kind, how_many):
        return [sample.passage(self.rng, kind, self.rng.randint(120, 260)) for _ in range(how_many)]

    def articles(self, texts):
        return [Article(f"a{next(self._ids)}", "example.com", text) for text in texts]

    def send(self, texts):
        return self.send_articles(self.articles(texts))

    def send_articles(self, articles):
        verdicts, incidents = self.engine.process(articles)
        self.incidents += incidents
        return verdicts

    @property
    def events(self):
        return [event.cause if event.event == "opened" else event.resolution for event in self.incidents]

    @property
    def health(self):
        return self.engine.judge.health("example.com")


def interleaved(usual, planted):
    """`planted` spread evenly through `usual`, and where each lies."""
    step = len(usual) // len(planted)
    texts = [text for n, odd in enumerate(planted) for text in (*usual[n * step : (n + 1) * step], odd)]
    return texts, slice(step, None, step + 1)


def flag_rate(verdicts):
    return sum(verdict.flagged for verdict in verdicts) / len(verdicts)
