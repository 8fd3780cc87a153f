from tests.support.kafka_fixtures import deploy, kafka  # noqa: F401
