"""The stages of Jindal (2016): roots, fuzzy and Markov clustering of them, and a belief network for each cluster."""
