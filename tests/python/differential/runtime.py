"""ONNX Runtime without its Python wrapper, since a graph takes about ten sessions."""

import functools

from onnxruntime.capi import onnxruntime_pybind11_state as native


@functools.cache
def options(is_optimized):
    result = native.SessionOptions()
    levels = native.GraphOptimizationLevel
    result.graph_optimization_level = (
        levels.ORT_ENABLE_BASIC if is_optimized else levels.ORT_DISABLE_ALL
    )
    result.intra_op_num_threads = result.inter_op_num_threads = 1
    result.log_severity_level = 4
    result.enable_cpu_mem_arena = result.enable_mem_pattern = False
    return result


@functools.cache
def quiet():
    result = native.RunOptions()
    result.log_severity_level = 4
    return result


class Session:
    """An optimized one folds Shape nodes from the annotations, so that a false one shows."""

    def __init__(self, model, is_optimized=False):
        data = model if isinstance(model, bytes) else model.SerializeToString()
        self.session = native.InferenceSession(options(is_optimized), data, False, False)
        self.session.initialize_session(["CPUExecutionProvider"], [{}], set())

    def run(self, names, feeds):
        return self.session.run(names, feeds, quiet())
