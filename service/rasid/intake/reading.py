"""The one way in which commands read files. A record that cannot be read is named, and the rest are read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import cast

from rasid.errors import RasidError
from rasid.intake.decoding import Value
from rasid.intake.files import STDIN, Line, name_of
from rasid.intake.filetypes.opening import File, Wanted, open_files
from rasid.intake.fitting import Fields, Fit, wanted_by
from rasid.intake.limits import BadRecord
from rasid.intake.pool import Outcome, Pool
from rasid.intake.reader import Reader
from rasid.intake.rewriting import Rewriter
from rasid.records import Article

# So many messages are shown for each cause of bad records, and for files as a whole.
_NAMED_ALIKE = 10
_STRAY = "Such records get the source {}; --source gives all records one source."
Paths = Sequence[str | Path]


class Reading:
    """Reads files of any type in the format of `reader`, as changed by `fields`, and counts their records.

    `warn` gets each message that does not stop the reading. With more than one of `jobs`, pages are extracted in
    other processes, which import the program's main module again.
    """

    def __init__(
        self, reader: Reader, fields: Fields | None = None, warn: Callable[[str], None] = lambda _: None, jobs: int = 1
    ) -> None:
        self._reader = reader
        self._fields = fields or Fields()
        self._tell = warn
        self._jobs = jobs
        self._causes: Counter[str] = Counter()
        self.wanted = wanted_by(self._fields.applied_to(reader.mapping))
        self.good = self.bad = 0

    def articles(self, paths: Paths) -> Iterator[list[Article]]:
        """The articles of files and folders, in order and in batches. `-` is standard input."""
        return self.articles_of(open_files(paths, self.wanted, self._warn))

    def articles_of(self, files: Iterable[File]) -> Iterator[list[Article]]:
        for outcomes in self.outcomes_of(files):
            if articles := [each for each in outcomes if isinstance(each, Article)]:
                yield articles

    def outcomes_of(self, files: Iterable[File]) -> Iterator[list[Outcome]]:
        """For each record its article, or the reason why it has none."""
        with Pool(self._jobs) as pool:
            for file, fit in self.fitted(files):
                fit.check(self._warn)
                stray = fit.reader.default_source if fit.names_sources else None
                for batch, outcomes in pool.read(fit.reader, file.batches, file.pipe):
                    for record, outcome in zip(batch, outcomes, strict=True):
                        if isinstance(outcome, BadRecord):
                            self._refuse(record.place, outcome)
                        else:
                            self.good += 1
                            if outcome.source == stray and not fit.reader.has_source(cast(Value, record.value)):
                                self._warn(f"{record.place} has no source or URL. {_STRAY.format(stray)}")
                                stray = None
                    yield outcomes

    def lines(self, paths: Paths) -> Iterator[Line]:
        """The records as JSON for Kafka, in which a worker with the same reader finds what `articles` does."""
        for file, fit in self.fitted(open_files(paths, Wanted(self.wanted.text), self._warn)):
            rewriter = Rewriter(fit.reader, self._reader)
            try:
                fit.check(self._warn)
            except RasidError as error:
                # The workers may know a format that these settings do not, and JSON Lines need no change for it.
                if not fit.is_json_lines or self._fields != Fields():
                    raise
                self._warn(f"{error}. Its lines are sent as they stand.")
                rewriter = Rewriter(self._reader, self._reader)
            for number, record in enumerate(chain.from_iterable(file.batches), 1):
                try:
                    value = rewriter.encode(record.value)
                except BadRecord as error:
                    self._refuse(record.place, error)
                    continue
                self.good += 1
                yield Line(file.name, record.number if isinstance(record, Line) else number, value)

    def fitted(self, files: Iterable[File]) -> Iterator[tuple[File, Fit]]:
        """Each file that has records, with the format fitted to the first of them."""
        for file in files:
            if first := next(file.batches, None):
                fit = Fit(file, first, self._reader, self._fields)
                yield file._replace(batches=chain([first], file.batches)), fit
            elif file.name != name_of(STDIN):
                self._warn(f"{file.name} has no records")

    def finish(self) -> None:
        """Raise `RasidError` if any record could not be read."""
        if self.bad:
            raise RasidError(f"{self.bad:,} of {self.good + self.bad:,} records could not be read")

    def _refuse(self, place: str, error: BadRecord) -> None:
        self.bad += 1
        self._warn(f"{place}: {error}", error.code)

    def _warn(self, message: str, cause: str = "file") -> None:
        self._causes[cause] += 1
        if (count := self._causes[cause]) <= _NAMED_ALIKE:
            self._tell(message + "; no more like this are shown" * (count == _NAMED_ALIKE))
