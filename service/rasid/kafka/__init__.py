"""Kafka for the worker, the commands and the console: settings, connections, topics and the changelog."""
