"""fastText's prediction and nothing else, on single words, which is its default and its fastest setting.

python -m tests.benchmarks.peers.fasttext_labels MODEL BATCH FILE...
"""

import sys

import fasttext
import msgspec

from tests.benchmarks.peers.lines import batches


def train(texts, labels, path):
    examples = path.with_suffix(".txt")
    lines = (f"__label__{label} {' '.join(text.split())}\n" for text, label in zip(texts, labels, strict=True))
    examples.write_text("".join(lines), encoding="utf-8")
    # With few threads, training can stop at a NaN.
    fasttext.train_supervised(str(examples), lr=1.0, minCount=2, thread=12, verbose=0).save_model(str(path))


def main(model, batch, *files):
    model = fasttext.load_model(model)
    for lines in batches(files, int(batch)):
        labels, _ = model.predict([msgspec.json.decode(line)["text"].replace("\n", " ") for line in lines])
        print("\n".join(best for (best,) in labels), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
