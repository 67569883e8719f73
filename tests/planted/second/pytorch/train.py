"""Trains a small classifier. With the argument `decode`, each sample is decoded and filtered when it is asked for."""

import sys

import numpy
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Scans(Dataset):
    def __init__(self, decode):
        self.decode = decode
        self.ready = torch.randn(2048, 3, 32, 32)

    def __len__(self):
        return len(self.ready)

    def __getitem__(self, index):
        if not self.decode:
            return self.ready[index], index % 10
        frames = numpy.random.default_rng(index).random((15, 3, 32, 32), dtype="float32")
        return torch.from_numpy(numpy.median(frames, axis=0)), index % 10


torch.set_num_threads(1)
model = nn.Sequential(
    nn.Flatten(), nn.Linear(3 * 32 * 32, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10)
)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
with torch.profiler.profile(
    schedule=torch.profiler.schedule(wait=1, warmup=2, active=12, repeat=1),
    on_trace_ready=lambda done: done.export_chrome_trace(sys.argv[2]),
) as profiler:
    for images, labels in DataLoader(Scans(sys.argv[1] == "decode"), batch_size=128):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        profiler.step()
