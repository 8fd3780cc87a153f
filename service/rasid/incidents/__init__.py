"""One incident mechanism for all checks: evidence, scope and summary."""
