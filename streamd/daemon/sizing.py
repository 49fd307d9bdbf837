"""How many workers a machine gets, and on which devices."""

import math
from collections.abc import Sequence

CORES_A_CPU_WORKER = 8
"""A worker's Python runs on one core at a time, which is enough to keep this many encoding."""

CORES_A_GPU_WORKER = 2
"""With a GPU the work is reading sockets, and one process reads some 150 of them."""

GPU_BYTES_A_WORKER = 3 * 2**30


def devices(device: str, workers: int | None, cores: int, gpu_bytes: Sequence[int]) -> list[str]:
    """One for each worker. `gpu_bytes` has the memory of each GPU that the machine has."""
    if device == "cpu" or (device == "auto" and not gpu_bytes):
        return ["cpu"] * (math.ceil(cores / CORES_A_CPU_WORKER) if workers is None else workers)
    gpus = [int(device.partition(":")[2])] if ":" in device else list(range(len(gpu_bytes) or 1))
    if workers is None:
        smallest = min(gpu_bytes[gpu] if gpu < len(gpu_bytes) else 0 for gpu in gpus)
        each = min(cores // CORES_A_GPU_WORKER // len(gpus), smallest // GPU_BYTES_A_WORKER)
        workers = len(gpus) * max(1, each)
    return [f"cuda:{gpus[number % len(gpus)]}" for number in range(workers)]
