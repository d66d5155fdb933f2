"""What this process may use of its machine."""

import os
import shutil
import subprocess

SLOT_MEMORY = 2**30


def usable_slots() -> int:
    """One for each core that affinity and cgroups allow, if there is 1 GiB of memory for each."""
    from dask.system import cpu_count
    from distributed.system import memory_limit

    return max(1, min(cpu_count(), memory_limit() // SLOT_MEMORY))


def usable_gpus() -> int:
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    present = sum(line.startswith("GPU ") for line in listing.stdout.splitlines())
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None or not present:
        return present
    return sum(device not in ("", "-1") for device in visible.split(","))
