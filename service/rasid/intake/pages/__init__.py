"""How an article is found in a parsed page. `rasid.intake.html` is the way in."""
