import pytest

from rasid.worker.monitoring.health import Health


class Clock:
    now = 0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


def test_a_worker_that_expects_nothing_is_never_stuck(clock):
    health = Health(10, clock)
    health.phase = "running"
    clock.now = 10_000
    assert (health.stuck(), health.unready()) == (None, None)


def test_a_long_recovery_is_healthy_but_not_ready_for_as_long_as_it_gets_on(clock):
    health = Health(10, clock)
    health.phase = "recovering"
    health.expect("recovery", "no progress")
    for clock.now in range(0, 1000, 9):
        assert (health.stuck(), health.unready()) == (None, "recovering")
        health.progress("recovery")
    clock.now += 11
    assert health.stuck() == health.unready() == "no progress for 11 s"
    health.done("recovery")
    assert health.stuck() is None


def test_expecting_a_thing_again_does_not_restart_its_time(clock):
    health = Health(10, clock)
    for clock.now in range(12):
        health.expect("lag", "lag")
    assert health.stuck() == "lag for 11 s"
