"""Small programs with one planted problem each: programs.py NAME sick|healthy."""

import asyncio
import copy
import hashlib
import json
import multiprocessing
import re
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

SICK = sys.argv[2] == "sick"
LOCK = threading.Lock()


def crunch(rounds):
    total = 0
    for number in range(rounds):
        total += number * number % 7
    return total


def in_pool(task, items, workers=4):
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(task, items))


def call_backend():
    time.sleep(0.006)


def refresh_entry(_):
    if SICK:
        with LOCK:
            call_backend()
    else:
        call_backend()
        with LOCK:
            crunch(20)


def lock():
    in_pool(refresh_entry, range(120))


def book_seat(_):
    if not SICK:
        call_backend()
    LOCK.acquire()
    if SICK:
        call_backend()
    LOCK.release()


def acquire():
    in_pool(book_seat, range(120), 3)


def score_block(_):
    return crunch(600_000)


def gil():
    if SICK:
        in_pool(score_block, range(16))
    else:
        with multiprocessing.Pool(2) as pool:
            pool.map(score_block, range(16), 1)
            pool.close()
            pool.join()


def author_of(database, post):
    return database.execute("select name from authors where id = ?", (post,)).fetchone()


def list_posts(database):
    if SICK:
        return [author_of(database, post) for post in range(1500)]
    return database.execute("select name from authors").fetchall()


def queries():
    database = sqlite3.connect(":memory:")
    database.execute("create table authors (id, name)")
    database.executemany("insert into authors values (?, ?)", [(it, str(it)) for it in range(1500)])
    list_posts(database)
    crunch(300_000)


def is_banned(line, pattern):
    return (pattern or re.compile(rf"\b{line[:6]}[a-z]+\d*")).search(line)


def regex():
    pattern = None if SICK else re.compile(r"\b[a-z]+\d*")
    for number in range(300):
        is_banned(f"{number:06} some words", pattern)
        crunch(500)


def append_row(path, row):
    with open(path, "a") as file:
        file.write(row)


def files():
    with tempfile.NamedTemporaryFile("w") as file:
        for number in range(4000):
            if SICK:
                append_row(file.name, f"{number}\n")
            else:
                file.write(f"{number}\n")
    crunch(100_000)


def price_cart(catalog):
    own = copy.deepcopy(catalog) if SICK else catalog
    return len(json.dumps(own)) + crunch(2000)


def library():
    catalog = {str(it): [it, {"price": it}] for it in range(15)}
    for _ in range(100):
        price_cart(catalog)


def connect_with_retries():
    for attempt in range(3 if SICK else 0):
        time.sleep(0.1 * 2**attempt)


def backoff():
    connect_with_retries()
    for _ in range(20):
        crunch(100_000)


def read_version():
    subprocess.run(["sleep", "0.8" if SICK else "0"], capture_output=True, check=True)


def child():
    read_version()
    for _ in range(20):
        crunch(100_000)


def upload_part(part):
    time.sleep(0.9 if SICK and part == 9 else 0.02)


def slow_task():
    in_pool(upload_part, range(24))


def index_shard(size):
    for _ in range(size):
        crunch(100_000)


def skew():
    sizes = [60, 3, 3, 3] if SICK else [16] * 4
    workers = [multiprocessing.Process(target=index_shard, args=(size,)) for size in sizes]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def build_vocabulary():
    return crunch(6_000_000 if SICK else 1000)


def classify(cache):
    if not cache:
        cache.append(build_vocabulary())
    return crunch(30_000)


def warm_up():
    cache = []
    for _ in range(100):
        classify(cache)


async def geocode(_):
    if SICK:
        time.sleep(0.02)
    else:
        await asyncio.sleep(0.02)


async def geocode_all():
    await asyncio.gather(*map(geocode, range(30)))
    await asyncio.sleep(0.3 * (not SICK))


def blocked_loop():
    asyncio.run(geocode_all())


async def get_quote(number):
    await asyncio.sleep(0.015 + number % 7 / 1000)


async def get_quotes():
    if SICK:
        for number in range(40):
            await get_quote(number)
    else:
        for _ in range(15):
            await asyncio.gather(*map(get_quote, range(8)))


def awaits():
    asyncio.run(get_quotes())


def remember(seen, key):
    if key not in seen:
        seen.append(key) if SICK else seen.add(key)
    return crunch(100)


def growth():
    seen = [] if SICK else set()
    for number in range(6000):
        remember(seen, number)


def load_model():
    return crunch(8_000_000 if SICK else 1000)


def start_up():
    load_model()
    for _ in range(50):
        crunch(20_000)


def checksum(block):
    return hashlib.sha256(block).digest()


def hashing():
    in_pool(checksum, [bytes(8_000_000)] * 60)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
