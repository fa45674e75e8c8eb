import os
import subprocess
import sys

import pytest

from classifier import devices
from ink.errors import InputError


@pytest.fixture
def broken_gpu():
    """A driver is installed, and the real test operation fails, as it does when the driver is too old."""
    program = "from classifier import devices; devices._has_nvidia_driver = lambda: True; "

    def run(then, device="auto"):
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "SKETCHWEB_DEVICE": device}
        return subprocess.run([sys.executable, "-c", program + then], env=environment, capture_output=True, text=True)

    return run


def test_a_gpu_that_fails_gives_way_to_the_cpu_and_says_why_once(broken_gpu):
    done = broken_gpu(
        "from classifier.model import Model; from tests.shapes import sun; models = Model.load(), Model.load(); "
        "print([(m.device, m.categories[m.logits([sun()]).argmax()]) for m in models])"
    )
    assert done.stdout == "[('cpu', 'sun'), ('cpu', 'sun')]\n"
    assert done.stderr.count("Using the CPU, because the GPU cannot be used: ") == 1


def test_a_gpu_that_was_asked_for_is_not_replaced(broken_gpu):
    assert "The device cuda was asked for, but no GPU" in broken_gpu("devices.chosen_device()", "cuda").stderr


def test_the_cpu_can_be_chosen_without_touching_torch(broken_gpu):
    done = broken_gpu("import sys; print(devices.chosen_device(), 'torch' in sys.modules)", " CPU")
    assert (done.stdout, done.stderr) == ("cpu False\n", "")


def test_an_unknown_device_is_refused(monkeypatch):
    monkeypatch.setenv("SKETCHWEB_DEVICE", "gpu0")
    with pytest.raises(InputError, match="auto, cpu, cuda"):
        devices.check_device()


def test_threads_follow_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {3, 4, 5}, raising=False)
    assert devices.usable_cores() == 3
