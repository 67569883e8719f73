"""A second set of programs, written after the rules: programs.py NAME sick|healthy."""

import json
import logging
import os
import queue
import random
import socket
import sqlite3
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

SICK = sys.argv[2] == "sick"
random.seed(1)


def on_threads(target, count):
    threads = [threading.Thread(target=target, args=(index,)) for index in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def render(rows):
    return "".join([f"<li>{row}</li>" for row in range(rows)])


def round_trip(rows=1):
    time.sleep(0.001 + rows * 0.00002)


def stock_of(_):
    round_trip()


def stocks_of(products):
    round_trip(len(products))


def show_basket(products):
    if SICK:
        for product in products:
            stock_of(product)
    else:
        stocks_of(products)
    render(200)


def shop():
    for _ in range(25):
        show_basket(range(18))


def ask_cache(connection, keys):
    connection.sendall(b"k" * keys)
    return connection.recv(4096)


def answer(connection):
    while data := connection.recv(4096):
        time.sleep(0.0005)
        connection.sendall(data)


def warm_profiles(connection):
    for _ in range(400 if SICK else 2):
        ask_cache(connection, 1 if SICK else 200)


def chatty():
    near, far = socket.socketpair()
    server = threading.Thread(target=answer, args=(far,))
    server.start()
    warm_profiles(near)
    near.close()
    server.join()
    render(5000)


def save_readings(database):
    for number in range(300):
        database.execute("insert into readings values (?)", (number,))
        if SICK:
            database.commit()
    database.commit()


def commits():
    with tempfile.TemporaryDirectory() as folder:
        database = sqlite3.connect(os.path.join(folder, "readings.db"))
        database.execute("create table readings (value)")
        save_readings(database)
    render(5000)


class SlowHandler(logging.Handler):
    def emit(self, record):
        if SICK:
            time.sleep(0.003)


def pack_order(log):
    time.sleep(random.uniform(0.001, 0.003))
    log.warning("packed")


def logs():
    log = logging.getLogger("orders")
    log.addHandler(SlowHandler())
    on_threads(lambda _: [pack_order(log) for _ in range(40)], 6)


def borrow_connection(connections):
    with connections:
        time.sleep(random.uniform(0.002, 0.008))


def semaphore():
    connections = threading.Semaphore(1 if SICK else 8)
    on_threads(lambda _: [borrow_connection(connections) for _ in range(20)], 6)


def copy_region(index):
    for _ in range(12):
        time.sleep(0.06 if SICK and index == 2 else random.uniform(0.015, 0.025))


def mirror():
    on_threads(copy_region, 5)


def await_licence(granted):
    granted.wait(1.0)


def timeout():
    granted = threading.Event()
    if not SICK:
        granted.set()
    await_licence(granted)
    for _ in range(30):
        render(2000)


def wait_for_export(done):
    if not SICK:
        done.wait()
    while not done.is_set():
        time.sleep(0.5)


def polling():
    for _ in range(3):
        done = threading.Event()
        threading.Timer(0.02, done.set).start()
        wait_for_export(done)
        render(20_000)


def parse_stamp(text):
    return datetime.strptime(text, "%Y-%m-%d %H:%M:%S") if SICK else datetime.fromisoformat(text)


def stamps():
    for second in range(3000):
        parse_stamp(f"2020-01-02 03:04:{second % 60:02}")


def read_settings(text):
    return json.loads(text)


def route(text, settings):
    return (settings or read_settings(text))["7"], render(50)


def settings():
    text = json.dumps({str(key): list(range(20)) for key in range(800)})
    kept = None if SICK else read_settings(text)
    for _ in range(300):
        route(text, kept)


def add_event(history, event):
    history.append(event)
    return json.dumps(history if SICK else event)


def journal():
    history = []
    for number in range(900):
        add_event(history, {"id": number, "kind": "click"})


def resolve_host(attempt):
    time.sleep(0.3 if SICK and attempt % 25 == 12 else 0.004)


def resolver():
    for attempt in range(80):
        resolve_host(attempt)
        render(3000)


def consume(jobs):
    while jobs.get() is not None:
        time.sleep(0.004)


def pipeline():
    jobs = queue.Queue(4)
    consumers = [threading.Thread(target=consume, args=(jobs,)) for _ in range(3)]
    for consumer in consumers:
        consumer.start()
    for job in [*range(200), None, None, None]:
        jobs.put(job)
    for consumer in consumers:
        consumer.join()


def trickle():
    with ThreadPoolExecutor(4) as pool:
        for _ in range(60):
            pool.submit(render, 1500)
            time.sleep(0.01)


def paced():
    for _ in range(45):
        render(4000)
        time.sleep(0.014)


def download(_):
    time.sleep(random.lognormvariate(-4, 0.6))


def crawl():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(download, range(150)))


def heartbeat(stop):
    while not stop.wait(0.2):
        pass


def background():
    stop = threading.Event()
    threading.Thread(target=heartbeat, args=(stop,)).start()
    for _ in range(100):
        render(15_000)
    stop.set()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
