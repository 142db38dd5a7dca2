"""Times PyTorch's Gloo all-reduce, in the format of the Java benchmarks.

usage: gloo.py RANKS BYTES,BYTES,...
"""

import json
import statistics
import sys
import tempfile
import time

import torch
import torch.distributed as dist


def batch(data: torch.Tensor, calls: int) -> float:
    dist.barrier()
    start = time.perf_counter()
    for _ in range(calls):
        dist.all_reduce(data)
    micros = torch.tensor([(time.perf_counter() - start) * 1e6 / calls])
    dist.all_reduce(micros, dist.ReduceOp.MAX)
    return micros.item()


def run(rank: int, ranks: int, sizes: list[int], store: str) -> None:
    torch.set_num_threads(1)
    dist.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=ranks)
    for size in sizes:
        data = torch.ones(size // 4)
        dist.all_reduce(data)
        assert bool((data == ranks).all())
        batches = [batch(data, 20 if size <= 1 << 20 else 2) for _ in range(11)]
        if rank == 0:
            row = {"peer": "gloo", "ranks": ranks, "work": "all_reduce_in_place", "bytes": size}
            print(json.dumps(row | {"value": statistics.median(batches[2:])}), flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    count, all_sizes = int(sys.argv[1]), [int(size) for size in sys.argv[2].split(",")]
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(run, args=(count, all_sizes, f"{folder}/store"), nprocs=count)
