"""How the bundled model is built. `python -m rasid.training.news CORPORA` builds it again."""
