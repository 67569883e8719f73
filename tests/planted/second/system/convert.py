"""Converts orders from CSV to JSON lines. READ and WRITE are the sizes of the two buffers, and 0 means no buffer."""

import json
import os

with open("orders.csv", "rb", buffering=int(os.environ["READ"])) as source:
    with open("orders.jsonl", "wb", buffering=int(os.environ["WRITE"])) as target:
        for _, line in zip(range(int(os.environ["ROWS"])), source):
            for piece in json.JSONEncoder().iterencode(line.decode().strip().split(",")):
                target.write(piece.encode())
            target.write(b"\n")
