import numpy as np

from obsbench_verifiers.checks.alerts.condition import Condition


def may_fire(values):
    condition = Condition.model_validate({"query": "up", "above": 1, "for": "6m"})
    return condition._course(np.array([values], float)).may_fire.any()


def test_a_pending_alert_may_outlast_a_dip_of_one_minute_but_not_of_two():
    assert may_fire([0, 2, 2, 2, 0, 2, 2, 2, 0])
    assert not may_fire([0, 2, 2, 2, 0, 0, 2, 2, 2, 0])
