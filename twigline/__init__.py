"""A fast constituency parser: English text in, Penn Treebank trees out."""

import os

# ONNX Runtime uploads telemetry unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
