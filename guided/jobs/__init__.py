"""Files of requests, answered on this machine or on Ray."""

from guided.jobs.batch import Progress, run_batch
from guided.jobs.ray_data import Generate
from guided.jobs.ray_local import local_ray
from guided.jobs.ray_runner import OnRay
from guided.jobs.task import Task

__all__ = ["Generate", "OnRay", "Progress", "Task", "local_ray", "run_batch"]
