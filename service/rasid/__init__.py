"""Rasid: a streaming monitor for scraped Arabic articles."""
