"""ONNX Runtime, set up to use exactly the calling thread."""

from collections.abc import Sequence

import onnxruntime

from twigline.model.arrays import Array


class Session:
    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # By default it spins a thread for each of the host's cores, whatever a container's quota.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Patterns are kept for each shape of input, and ours hardly ever repeat.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [value.name for value in self._session.get_inputs()]
        self._outputs = [value.name for value in self._session.get_outputs()]

    def __call__(self, *inputs: Array) -> Sequence[Array]:
        outputs: list[Array] = self._session.run(
            self._outputs, dict(zip(self._inputs, inputs, strict=True))
        )
        return outputs
