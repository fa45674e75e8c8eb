"""What this process may compute on."""

import ctypes
import logging
import os
import warnings
from functools import cache

from ink.errors import InputError

log = logging.getLogger(__name__)

DEVICES = ("auto", "cpu", "cuda")


def usable_cores() -> int:
    """Those that this process may run on, which a batch system or a container can make fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def chosen_device() -> str:
    """`cpu` or `cuda`, as `SKETCHWEB_DEVICE` says. By default, a GPU if there is one that works."""
    return _resolve(_asked())


def check_device() -> None:
    """Refuses a choice that cannot be met. `auto` always can, and is not worth importing torch for."""
    if _asked() != "auto":
        chosen_device()


def _asked() -> str:
    return os.environ.get("SKETCHWEB_DEVICE", "").strip().lower() or "auto"


@cache
def _resolve(asked: str) -> str:
    if asked not in DEVICES:
        raise InputError(f'SKETCHWEB_DEVICE is "{asked}". Choose from {", ".join(DEVICES)}.')
    if asked == "cpu" or (asked == "auto" and not _has_nvidia_driver()):  # without importing torch
        return "cpu"
    try:
        _try_gpu()
    except Exception as error:  # torch raises several kinds, by driver and by build
        cause = str(error).strip().partition("\n")[0]
        if asked == "cuda":
            raise InputError(f"The device cuda was asked for, but no GPU can be used: {cause}") from error
        log.warning("Using the CPU, because the GPU cannot be used: %s", cause)
        os.environ["SKETCHWEB_DEVICE"] = "cpu"  # for the processes that this one starts
        return "cpu"
    return "cuda"


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _try_gpu() -> None:
    """Counting cards is no test: a driver may be too old for torch, or torch or cuDNN may lack code for the card."""
    import torch

    with warnings.catch_warnings(action="ignore"):
        ones = torch.ones(1, 1, 3, 3, device="cuda")
        (torch.nn.functional.conv2d(ones, ones) @ ones[..., :1, :1]).item()
