"""Small programs with one problem each, and their healthy twins: `programs.py NAME [healthy]`."""

import fcntl
import os
import select
import socket
import subprocess
import sys
import threading
import time

HEALTHY = sys.argv[2:] == ["healthy"]


def compute(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def background(task, *arguments):
    thread = threading.Thread(target=task, args=arguments, daemon=True)
    thread.start()
    return thread


def heartbeat():
    while True:
        time.sleep(0.1)


def server(delay):
    """Starts an echo server on loopback, and returns its address."""
    listener = socket.create_server(("127.0.0.1", 0))

    def answer(connection):
        while request := connection.recv(4096):
            time.sleep(delay)
            connection.sendall(request)

    def accept():
        while True:
            background(answer, listener.accept()[0])

    background(accept)
    return listener.getsockname()


def ask(address, count):
    with socket.create_connection(address, timeout=5) as connection:
        for _ in range(count):
            connection.sendall(b"get")
            connection.recv(4096)


def timeout():
    resolver, client = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
    resolver.bind(("127.0.0.1", 0))
    if HEALTHY:
        background(lambda: resolver.sendto(*resolver.recvfrom(99)))
    for _ in range(3):
        client.sendto(b"query", resolver.getsockname())
        if select.select([client], [], [], 0.5)[0]:
            break


def peer():
    ask(server(0 if HEALTHY else 0.15), 10)


def peer_of_workers():
    background(heartbeat)
    address = server(0 if HEALTHY else 0.2)
    for worker in [background(ask, address, 6) for _ in range(3)]:
        worker.join()


def retry():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        if HEALTHY:
            closed.listen()
        for _ in range(8):
            try:
                return socket.create_connection(closed.getsockname(), timeout=1).close()
            except ConnectionError:
                time.sleep(0.2)


def sleep():
    if HEALTHY:
        background(heartbeat)
    for _ in range(20):
        (compute if HEALTHY else time.sleep)(0.05)


def progress():
    worker = background(compute, 1.2)
    while worker.is_alive():
        time.sleep(0.1)


def idle_server():
    background(heartbeat)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for _ in range(4):
            select.select([listener], [], [], 0.3)


def lock():
    holder = open("queue.lock", "w")
    fcntl.flock(holder, fcntl.LOCK_EX)
    threading.Timer(0 if HEALTHY else 1.5, holder.close).start()
    fcntl.flock(open("queue.lock"), fcntl.LOCK_EX)


def child():
    subprocess.run(["true"])
    subprocess.check_output(["awk", f"BEGIN {{ for (i = 0; i < {1e3 if HEALTHY else 4e7}; i++) n += i }}"])


def search():
    for module in range(100):
        for folder in range(1 if HEALTHY else 60):
            os.path.exists(f"vendor/lib{folder}/module{module}.so")


def sync():
    with open("journal.log", "wb", buffering=0) as journal:
        for row in range(600):
            journal.write(b"x" * 300)
            if not HEALTHY or row == 599:
                os.fsync(journal.fileno())


def synchronous_writes():
    journal = os.open("audit.log", os.O_WRONLY | os.O_CREAT | (0 if HEALTHY else os.O_DSYNC))
    for _ in range(600):
        os.write(journal, b"x" * 300)


def tiny_writes():
    with open("rows.csv", "wb", buffering=-1 if HEALTHY else 0) as rows:
        for row in range(8000):
            rows.write(b"%d,ok\n" % row)


def busy_poll():
    reader, writer = os.pipe()
    os.set_blocking(reader, HEALTHY)
    threading.Timer(0.02 if HEALTHY else 0.7, os.write, (writer, b"x")).start()
    while True:
        try:
            return os.read(reader, 1)
        except BlockingIOError:
            pass


globals()[sys.argv[1]]()
