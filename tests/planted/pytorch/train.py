"""Profiles a small training loop: `python train.py OUT_FOLDER`. The words in a case's name are its options."""

import os
import sys
import time
from contextlib import nullcontext

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile, record_function, schedule
from torch.utils.data import DataLoader, Dataset

CASES = """healthy healthy-unmarked healthy-labels-stack healthy-workers healthy-inference healthy-item
slow slow-workers slow-unmarked-stack slow-inference transforms own-labels
optimizer python python-labels python-stack python-unmarked scalars checkpoint-stack tiny tiny-stack
warmup-unmarked pause-stack""".split()
RANKED_CASES = ["ranks-late"]
STEPS = 8


class Images(Dataset):
    def __init__(self, options):
        self.options, self.images = options, torch.randn(64, 3, 48, 48)

    def __len__(self):
        return 16 * (STEPS + 2)

    def __getitem__(self, index):
        image = self.images[index % 64]
        if "slow" in self.options:
            time.sleep(0.04)
        if "transforms" in self.options:
            image = nn.functional.interpolate(image[None], size=400, mode="bicubic")[0, :, :48, :48]
        return image, index % 10


def update_metrics():
    end = time.perf_counter() + 0.1
    while time.perf_counter() < end:
        pass


def make_model(options):
    if "optimizer" in options or "checkpoint" in options:
        return nn.Sequential(nn.Flatten(), nn.Linear(3 * 48 * 48, 1000), nn.ReLU(), nn.Linear(1000, 10))
    if "tiny" in options:
        layers = [layer for _ in range(100) for layer in (nn.Linear(10, 10), nn.ReLU())]
        return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 10), *layers)
    layers = [nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 48, 3), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(48, 10))


def record(case, path, rank=0):
    options = case.split("-")
    model = make_model(options)
    if "ranks" in options:
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = (torch.optim.Adam if "optimizer" in options else torch.optim.SGD)(model.parameters(), lr=0.01)
    loader = DataLoader(Images(options), batch_size=16, num_workers=int("workers" in options))
    batches = iter(list(loader) if "own" in options else loader)
    label = record_function if "labels" in options else lambda _: nullcontext()

    def step(number):
        with label("load_batch"):
            images, targets = next(batches)
            if "own" in options:
                time.sleep(0.1)
        with label("forward"), torch.set_grad_enabled("inference" not in options):
            output = model(images)
            loss = nn.functional.cross_entropy(output, targets)
        if "inference" not in options:
            with label("backward"):
                optimizer.zero_grad()
                loss.backward()
            optimizer.step()
        if "item" in options:
            loss.item()
        if "scalars" in options:
            sum(value.item() for value in images.flatten()[:8000])
        if "checkpoint" in options:
            torch.save([model.state_dict(), torch.empty(20_000_000)], path + ".pt")
            os.remove(path + ".pt")
        if "python" in options:
            with label("metrics"):
                update_metrics()
        if ("warmup" in options and number == 0) or ("pause" in options and number == 5):
            time.sleep(3)
        if "late" in options:
            time.sleep(0.15 * rank)
            torch.distributed.all_reduce(loss.detach())

    step(-1)
    plan = None if "unmarked" in options else schedule(wait=0, warmup=1, active=STEPS, repeat=1)
    with profile(activities=[ProfilerActivity.CPU], schedule=plan, with_stack="stack" in options) as profiler:
        for number in range(STEPS + 1):
            step(number)
            if plan:
                profiler.step()
    profiler.export_chrome_trace(path)


def record_rank(rank, case, folder):
    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", f"file://{folder}/{case}.store", rank=rank, world_size=2)
    os.makedirs(f"{folder}/torch-{case}", exist_ok=True)
    record(case, f"{folder}/torch-{case}/rank-{rank}.json", rank)
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    torch.set_num_threads(1)
    out = os.path.abspath(sys.argv[1])
    for name in CASES:
        record(name, f"{out}/torch-{name}.json")
    for name in RANKED_CASES:
        torch.multiprocessing.start_processes(record_rank, (name, out), nprocs=2, start_method="spawn")
