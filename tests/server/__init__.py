"""Black-box tests of `xiyi serve`. A package, so that its conftest does not hide the parent's."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["no_grpc_proxy"] = "127.0.0.1"  # noqa: SIM112
# The tests' matrices are small, and spinning threads would take the cores from the server.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
