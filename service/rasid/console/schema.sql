-- Times are seconds since 1970. `arrival` numbers verdicts as they are read, so it orders those of one source.
-- A verdict is named by its source, its input's offset and a digest of its JSON: a repeated delivery changes nothing.

-- How far each of Rasid's topics has been read.
CREATE TABLE offsets (topic TEXT, part INT, topic_id TEXT, next INT, PRIMARY KEY (topic, part));
CREATE TABLE counter (arrivals INT);
INSERT INTO counter VALUES (0);

-- All after `search` comes from the source's latest SourceHealth, and is NULL without one.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, search BLOB,
    warm INT, records INT, flag_rate REAL, last_article REAL, silent_from REAL, slow INT
);
CREATE TABLE health (source INTEGER PRIMARY KEY, json BLOB);

-- What the charts need of each verdict, and where its article lies. `path` is the start of the URL's path.
CREATE TABLE verdicts (
    source INT, offset INT, digest INT, arrival INT, time REAL, outcome INT, p_value REAL,
    label TEXT, topic TEXT, genre TEXT, input TEXT, part INT, path TEXT, cited INT,
    PRIMARY KEY (source, offset, digest)
) WITHOUT ROWID;

-- `codes` has a comma on each side of each reason's code, and of each field that a reason names.
CREATE TABLE flags (
    source INT, offset INT, digest INT, arrival INT, time REAL, article TEXT, path TEXT,
    state TEXT, codes TEXT, topic TEXT, genre TEXT, search BLOB, json BLOB,
    UNIQUE (source, offset, digest)
);
-- The queue is filtered and searched in this index alone.
CREATE INDEX queue ON flags (time, offset, digest, state, source, codes, topic, genre, search);
CREATE INDEX flags_of_article ON flags (source, article);
CREATE INDEX flags_in_order ON flags (source, arrival);
CREATE INDEX flags_in_state ON flags (source, state);

-- `json` is the latest event, of the time `reported`. `first` and `began` are the first record's arrival and time.
-- `last` is the arrival at which it closed, where that is known. Its cases are complete up to the arrival `linked`.
-- An incident that an undo opens again has a new id and the same `origin`.
CREATE TABLE incidents (
    source INT, id TEXT, cause TEXT, origin TEXT, open INT, opened REAL, closed REAL, reported REAL DEFAULT 0,
    first INT, began REAL, last INT, linked INT DEFAULT 0, json BLOB,
    PRIMARY KEY (source, id)
);
CREATE INDEX open_incidents ON incidents (open, source, cause);

-- The articles of an incident: its list to crawl again. `inferred` is the time of one that does not cite it.
CREATE TABLE cases (
    source INT, incident TEXT, offset INT, digest INT, arrival INT, inferred REAL, json BLOB,
    UNIQUE (source, incident, offset, digest)
);
CREATE INDEX cases_in_order ON cases (source, incident, arrival);

-- `json` is a Receipt or a Dismissal. A signature names who decided.
CREATE TABLE decisions (source INT, key TEXT, time REAL, action TEXT, json BLOB, UNIQUE (source, key));
CREATE INDEX decisions_in_order ON decisions (time, key);
CREATE TABLE signatures (source INT, key TEXT, user TEXT, PRIMARY KEY (source, key));

-- What decisions mean for flags that are no newer than `until`; '' matches any. The latest rule that matches holds.
CREATE TABLE rules (source INT, article TEXT, incident TEXT, until REAL, state TEXT);
CREATE INDEX rules_of_flag ON rules (source, article, incident);
