"""Alert rules: storing them, evaluating them, and where their notifications would go."""

from obsbench_environment.grafana.alerting.instances import Instance
from obsbench_environment.grafana.alerting.replay import Evaluation, replay_rule

__all__ = ["Evaluation", "Instance", "replay_rule"]
