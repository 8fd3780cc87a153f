"""The web console: a consumer of Rasid's topics, a SQLite file that it rebuilds from them, and its pages."""
