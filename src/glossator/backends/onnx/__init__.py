"""Back ends that run exported networks with ONNX Runtime."""

import os

# ONNX Runtime starts its telemetry on import, before any call could disable it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
