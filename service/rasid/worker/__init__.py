"""The Kafka edge: the only package that imports Faust. `docs/delivery.md` gives the design."""
