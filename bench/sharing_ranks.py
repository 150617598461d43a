"""Real NCCL ranks that share one GPU: each has a host id of its own, and talks through sockets."""

import atexit
import os
import subprocess
import sys
import tempfile


def join(size: int) -> "list[subprocess.Popen[str]]":
    """Rank 0 starts the others as copies of this program, and gives them."""
    import torch.distributed

    others = []
    rank = int(os.environ.setdefault("RANK", "0"))
    if rank == 0:
        os.environ |= {"MEETING": f"{tempfile.mkdtemp()}/meeting", "WORLD_SIZE": str(size)}
        others = [subprocess.Popen([sys.executable, *sys.argv], text=True,
                                   env={**os.environ, "RANK": str(other)},
                                   stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
                  for other in range(1, size)]
    for other in others:
        atexit.register(other.communicate)
    os.environ |= {"NCCL_HOSTID": f"host{rank}", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
    torch.distributed.init_process_group("nccl", f"file://{os.environ['MEETING']}", rank=rank,
                                         world_size=size)
    atexit.register(torch.distributed.destroy_process_group)
    return others
