"""Scoring without Kafka: archives, flat results and data frames."""
