"""Programs that use libraries in place of plain calls: `more_programs.py NAME [healthy]`."""

import asyncio
import concurrent.futures
import http.client
import http.server
import json
import multiprocessing
import os
import queue
import sqlite3
import subprocess
import sys
import threading
import time
import urllib.request

HEALTHY = sys.argv[2:] == ["healthy"]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0 if HEALTHY else 0.4)
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def web_server():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"


def http_pool():
    url, opener = web_server(), urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: opener.open(url).read(), range(10)))


def keep_alive():
    class TwoWrites(Handler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = HEALTHY

        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"ok")

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), TwoWrites)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
    for _ in range(50):
        connection.request("GET", "/")
        connection.getresponse().read()


def curl():
    url = web_server()
    for _ in range(5):
        subprocess.run(["curl", "-s", "--noproxy", "*", url])


def asyncio_sleep():
    async def main():
        for _ in range(10):
            await asyncio.sleep(0 if HEALTHY else 0.2)

    asyncio.run(main())


def queue_timeout():
    jobs = queue.Queue()
    if HEALTHY:
        jobs.put(1)
    try:
        jobs.get(timeout=2)
    except queue.Empty:
        pass


def reread():
    with open("settings.json", "w") as file:
        json.dump({"level": 1}, file)
    for _ in range(1 if HEALTHY else 1500):
        with open("settings.json") as file:
            json.load(file)


def wait_for_file():
    name = f"ready-{os.getpid()}"
    threading.Timer(0 if HEALTHY else 2, lambda: open(name, "w").close()).start()
    while not os.path.exists(name):
        time.sleep(0.05)


def locked_database():
    holder = sqlite3.connect("shop.db", check_same_thread=False)
    holder.execute("begin exclusive")
    threading.Timer(0 if HEALTHY else 2.5, holder.rollback).start()
    subprocess.run([sys.executable, "-S", "-c", "import sqlite3; sqlite3.connect('shop.db').execute('begin exclusive')"])


def descriptor_leak():
    import resource

    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    for _ in range(100):
        try:
            descriptor = os.open(__file__, os.O_RDONLY)
        except OSError:
            continue
        if HEALTHY:
            os.close(descriptor)


def process_pool():
    with multiprocessing.Pool(2) as pool:
        pool.map(sum, [range(10_000_000)] * 6)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
