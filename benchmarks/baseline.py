"""G, the yardstick for every cost: the paper's GoogLeNet at 224 px on one object and one thread."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Baseline(NamedTuple):
    eager_ms: float
    """G: eager PyTorch, as one would first deploy it."""
    onnx_ms: float
    """The same network under ONNX Runtime, its fastest fair form."""


def median_ms(work: Callable[[], object], runs: int = 30) -> float:
    """The median time of `work` after a warm-up."""
    times = []
    for _ in range(runs + 3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[3:])


def measure_baseline() -> Baseline:
    import onnxruntime
    import torch
    import torchvision

    from classifier.network import export

    torch.set_num_threads(1)
    network = torchvision.models.googlenet(num_classes=345, aux_logits=False, init_weights=True).eval()
    image = torch.rand(1, 3, 224, 224)
    bytearray(30 * 2**20)  # after this glibc keeps large blocks; page faults would otherwise add up to half to G
    with torch.inference_mode():
        eager = median_ms(lambda: network(image))

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(export(network, 224).SerializeToString(), options)
    return Baseline(eager, median_ms(lambda: session.run(None, {"images": image.numpy()})))


if __name__ == "__main__":
    baseline = measure_baseline()
    print(f"GoogLeNet, eager (G)      {baseline.eager_ms:6.1f} ms")
    print(f"GoogLeNet, ONNX Runtime   {baseline.onnx_ms:6.1f} ms")
