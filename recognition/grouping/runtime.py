"""The trained grouping network: one ONNX file, whose metadata holds its format, sources and objectness weights."""

import json
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ink.errors import InputError
from ink.scene import Stroke
from recognition.grouping.features import extract_features

SHIPPED = Path(__file__).with_name("grouping.onnx")
FORMAT = "1"


class Outputs(NamedTuple):
    """The outputs of `network.GroupingNetwork` for one window; both are (n, n)."""

    runs: NDArray[np.float32]
    same: NDArray[np.float32]


class GroupingModel:
    def __init__(self, data: bytes, source: str = "The file") -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self.data = data
        try:
            self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise InputError(f"{source} is damaged, or was not made by `sketchweb grouping`.") from error
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("sketchweb_grouping") != FORMAT:
            raise InputError(f"{source} is not a grouping network of format {FORMAT}, which this release reads.")
        self.learned_from = frozenset(metadata["learned_from"].split())
        self.objectness_weights: dict[str, float] = json.loads(metadata.get("wholeness", "{}"))

    def __call__(self, strokes: Sequence[Stroke]) -> Outputs:
        inputs = {name: array[None] for name, array in extract_features(strokes)._asdict().items()}
        return Outputs(*(output[0] for output in self._session.run(list(Outputs._fields), inputs)))


@cache
def _load(path: str | Path) -> GroupingModel:
    return GroupingModel(Path(path).read_bytes(), str(path))


def grouping_model() -> GroupingModel:
    """The network that `SKETCHWEB_GROUPING` names, or the shipped one."""
    return _load(os.environ.get("SKETCHWEB_GROUPING") or SHIPPED)
