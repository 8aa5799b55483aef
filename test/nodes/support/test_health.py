from visattn_ros.nodes.support.health import Health


def test_a_stream_is_behind_if_a_frame_came_while_the_last_was_worked_on():
    health = Health()
    first = health.arrived()
    assert not health.is_behind
    second = health.arrived()
    health.done(first, {})
    assert health.is_behind
    health.done(second, {})
    health.arrived()
    assert not health.is_behind
