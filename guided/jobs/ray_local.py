"""A Ray on this machine that talks to nothing but loopback."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from guided.backends.cores import usable_cores
from guided.errors import requires_extra

_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",  # or Ray Data also polls a Prometheus server
    # Despite its name, this is what keeps Ray from swapping 127.0.0.1 for the machine's outward address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@contextmanager
def local_ray(**settings: Any) -> Iterator[None]:
    """Run a private Ray for the length of the block. `settings` go to `ray.init`."""
    with requires_extra("ray"):
        import ray
    defaults = {
        "num_cpus": usable_cores(),
        "resources": {"TPU": 0},  # on finding one, Ray asks Google's metadata server about it
        "logging_level": logging.ERROR,
        "log_to_driver": False,
    }
    with ExitStack() as stack:
        # Two of these reach into Ray. If it renames them, `patch` fails, and nothing has been started.
        stack.enter_context(patch.dict(os.environ, _ENVIRONMENT))
        stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        # With the dashboard and the statistics off, Ray still starts the dashboard's process, which probes
        # the cloud metadata addresses and reports that the statistics are off. No option prevents it.
        with patch("ray._private.node.Node.start_api_server"):
            ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", **defaults | settings)
        stack.callback(ray.shutdown)
        yield
