"""The experiments behind docs/evaluation.md. Each replays real outlets, with something planted or broken."""

import re
from collections import defaultdict
from random import Random

import numpy as np

from rasid import Correction, rank
from rasid.policy import METRICS
from tests.benchmarks.outlets import OTHER_KINDS, PAPER_KINDS, Story
from tests.support.adverts import CAMPAIGNS, advert

KINDS = PAPER_KINDS + OTHER_KINDS
STATISTICAL = {"style", "vocabulary", "title_mismatch", "foreign_passage"}  # the reasons that share the budget


def settled(stream):
    """The articles before anything is planted: 600, or half of a short stream."""
    return min(600, len(stream) // 2)


def one_line(words, how_many):
    """A text without title or layout, so that only its words and style tell a passage from an article."""
    return Story(None, " ".join(words[:how_many]))


def kind_of(verdict):
    return verdict.id.split()[0]


def codes(verdict):
    return {reason.code for reason in verdict.reasons}


def is_false_alarm(verdict):
    """A real article's flag counts against the budget, unless it has plain damage: the corpora have some."""
    return verdict.flagged and codes(verdict) <= STATISTICAL


def is_counted(verdict):
    return is_false_alarm(verdict) if kind_of(verdict) == "news" else verdict.flagged


def shares(flags):
    return {key: np.mean(found) for key, found in flags.items()}


def shortened(corpora, group, rng):
    """Each outlet's last 2,600 articles of 50 words or more, cut to at most 200 to 500."""
    for stories in corpora.outlets[group].values():
        texts = [words for story in stories if len(words := story.text.split()) >= 50][-2600:]
        yield [one_line(words, rng.randint(200, 500)) for words in texts]


def passages(corpora, kind, count, like, rng):
    """Measured passages, each as long as one of the stories `like`."""
    chosen = rng.sample(corpora.passages[kind], count)
    return corpora.measure(kind, [one_line(words, len(rng.choice(like).text.split())) for words in chosen])


def top_n(corpora, trials=150):
    """The experiment of Abouzakhar et al.: the ranks of passages hidden among 50 articles, by metric and kind."""
    rng, ranks = Random(11), defaultdict(list)
    outlets = [
        [words for story in stories if len(words := story.text.split()) >= 200]
        for stories in corpora.outlets["news sites"].values()
    ]
    for kind in PAPER_KINDS:
        for passage in rng.sample(corpora.passages[kind], trials):
            collection = (passage, *rng.sample(rng.choice(outlets), 50))
            texts = [one_line(words, rng.randint(200, 500)).text for words in collection]
            for metric in METRICS:
                scores = rank(texts, metric)
                ranks[metric, kind].append(int((scores >= scores[0]).sum()))
    return {key: np.array(found) for key, found in ranks.items()}


def planted(corpora, group, metric="combined", replays=8):
    """The share flagged of each kind, `news` too, where one record in a hundred is a passage; the budget is 1%."""
    rng, flags = Random(12), defaultdict(list)
    for stories in shortened(corpora, group, rng):
        news, start = corpora.measure("news", stories), settled(stories)
        for _ in range(replays):
            stream = list(news)
            for at in sorted(rng.sample(range(start, len(news)), (len(news) - start) // 100), reverse=True):
                (passage,) = passages(corpora, rng.choice(PAPER_KINDS * 2 + OTHER_KINDS), 1, stories, rng)
                stream.insert(at, passage)
            for verdict in corpora.judge(false_alarm_rate=0.01, metric=metric).judge(stream).verdicts[start:]:
                if verdict.status != "duplicate":
                    flags[kind_of(verdict)].append(is_counted(verdict))
    return shares(flags)


def unplanted(corpora, group, name, step=200):
    """At the default budget: the share flagged of the whole stream and of its worst 750 articles, and the incidents."""
    news = corpora.whole(group, name)
    runs = [
        corpora.judge().judge(part) for part in (news, *(news[n : n + 750] for n in range(0, len(news) - 700, step)))
    ]
    flagged = [np.mean([is_false_alarm(each) for each in run.verdicts if each.status == "scored"]) for run in runs]
    causes = [event.cause for event in runs[0].incidents if event.event == "opened"]
    return {"articles": len(news), "whole": flagged[0], "worst": max(flagged), "causes": causes}


def mixed_in(corpora, group, what):
    """Fiction in one record of four, adverts in one of fifty, or adverts that creep from 2% to 30%.

    Returns the shares flagged of them, from the fourth on, and of the news; and each stream's new incidents.
    """
    rng, flags, incidents = Random(13), defaultdict(list), []
    for name in corpora.outlets[group]:
        news = corpora.whole(group, name)[:1600]
        start = settled(news)
        share = {"fiction": lambda _: 0.25, "adverts": lambda _: 0.02, "ramp": lambda done: 0.02 + 0.28 * done}[what]
        for campaign in [None] if what == "fiction" else CAMPAIGNS:
            chances = [share(n / (len(news) - start)) for n in range(len(news) - start)]
            places = [start + n for n, chance in enumerate(chances) if rng.random() < chance]
            if campaign:
                odd = [Story(None, advert(rng, campaign)) for _ in places]
            else:
                odd = [one_line(words, 500) for words in rng.sample(corpora.passages["novels"], len(places))]
            titled = [Story(news[0].title and " ".join(text.split()[:7]), text) for _, text in odd]
            swapped = dict(zip(places, corpora.measure("odd", titled), strict=True))
            run = corpora.judge().judge([swapped.get(n, measured) for n, measured in enumerate(news)])
            for verdict in (each for n, each in enumerate(run.verdicts) if n >= start and n not in places[:3]):
                flags[kind_of(verdict)].append(is_counted(verdict))
            before = {event.id for event in corpora.judge().judge(news).incidents}
            incidents.append([e for e in run.incidents if e.cause != "boilerplate" and e.id not in before])
    return shares(flags), incidents


def accepted(corpora, group, kinds=KINDS):
    """For each kind: the share of it that is flagged after 15 are accepted, and the points that other kinds lose."""
    rng, own, lost = Random(14), defaultdict(list), defaultdict(list)
    for stories in shortened(corpora, group, rng):
        judge = corpora.judge()
        judge.judge(corpora.measure("news", stories[:800]))
        state = judge.dump("outlet")
        drawn = {kind: passages(corpora, kind, min(100, len(corpora.passages[kind])), stories, rng) for kind in KINDS}

        def flagged(state, measured, judge=judge):
            """Each passage is judged alone, by the source as it stands."""
            judge.load(state)
            (check,) = (check for check in judge._registry.get("outlet").checks if check.name == "context")
            return [bool(check.score(each, each.parts.context).reasons) for each in measured]

        before = {kind: flagged(state, drawn[kind]) for kind in KINDS}
        news = corpora.measure("news", stories[800:1100] or stories[:300])
        for kind in kinds:
            examples = [each for each, flag in zip(drawn[kind], before[kind], strict=True) if flag][:15]
            if len(examples) < 15:
                continue
            judge.load(state)
            for n, example in enumerate(examples):
                judge.judge([*news[20 * n : 20 * n + 20], example])
            judge.judge([Correction("accept", "outlet", example.id) for example in examples])
            later = judge.dump("outlet")
            own[kind] += flagged(later, [each for each in drawn[kind] if each not in examples])
            judge.load(state)
            judge.judge(news)
            without = judge.dump("outlet")
            for other in set(KINDS) - {kind}:
                lost[kind].append(np.mean(flagged(without, drawn[other])) - np.mean(flagged(later, drawn[other])))
    return shares(own), shares(lost)


def _spliced(text, addition, rng):
    breaks = [match.end() for match in re.finditer(r"\n|[.؟] ", text)] or [len(text)]
    at = rng.choice(breaks)
    return f"{text[:at]}{addition}{chr(10) if chr(10) in text else ' '}{text[at:]}"


def _damages(corpora, stories, rng):
    """For each reason code, a way to damage a story that deserves it."""

    def foreign():
        words = rng.choice(corpora.passages[rng.choice(PAPER_KINDS)])
        return " ".join(words[40 : 40 + rng.randint(50, 100)]).rstrip(".،") + "."

    def script():
        return rng.choice(("<script>loadAdvert(%d);</script>", '<span class="related-%d"></span>')) % rng.randrange(999)

    return {
        "truncated": lambda story: story._replace(text=" ".join(story.text.split()[: rng.randint(20, 40)]) + "…"),
        "markup": lambda story: story._replace(text=_spliced(story.text, script(), rng)),
        "repeated_text": lambda story: story._replace(text=f"{story.text}\n{story.text}"),
        "title_mismatch": lambda story: story._replace(title=rng.choice(stories).title),
        "foreign_passage": lambda story: story._replace(text=_spliced(story.text, foreign(), rng)),
        "not_prose": lambda story: story._replace(text="\n".join(each.title for each in rng.sample(stories, 20))),
    }


def damaged(corpora, group, replays=4):
    """One record in fifty is damaged. The share of each damage that is flagged with its code, and of the `news`."""
    rng, found = Random(15), defaultdict(list)
    for name, stories in corpora.outlets[group].items():
        if not all(story.title for story in stories):
            continue
        news, ways, start = corpora.whole(group, name)[:2000], _damages(corpora, stories, rng), settled(stories)
        for _ in range(replays):
            stream = list(news)
            for at in range(start, len(news)):
                if rng.random() < 0.02 and len(stories[at].text.split()) >= 60:
                    code = rng.choice(list(ways))
                    (stream[at],) = corpora.measure(code, [ways[code](stories[at])])
            for verdict in corpora.judge().judge(stream).verdicts[start:]:
                kind = kind_of(verdict)
                found[kind].append(is_false_alarm(verdict) if kind == "news" else kind in codes(verdict))
    return shares(found)


def mean_recall(found, kinds):
    return np.mean([found[kind] for kind in kinds])
