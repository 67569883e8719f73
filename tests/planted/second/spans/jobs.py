"""Small back-office jobs. The first argument names the job, and viztracer records it to the second."""

import difflib
import hashlib
import random
import sqlite3
import sys
import threading
import time
import zlib

from viztracer import VizTracer

random.seed(1)
BLOCK = random.randbytes(250_000)


def parse_order():
    total = 0
    for byte in BLOCK[:60_000]:
        total = (total * 31 + byte) % 65521
    return total


def sign_order():
    return hashlib.pbkdf2_hmac("sha256", b"order", b"salt", 9000)


def pack_order():
    return zlib.compress(BLOCK[:150_000])


def handle_order():
    parse_order()
    sign_order()
    pack_order()


def orders():
    """Healthy: three steps of a similar cost, with no waits."""
    for _ in range(120):
        handle_order()


def await_export_ready():
    time.sleep(0.5)


def export():
    """Sleeps for a fixed time after each part, although the part is ready at once."""
    for _ in range(5):
        for _ in range(5):
            handle_order()
        await_export_ready()


def find_similar_customer(name, known):
    return difflib.get_close_matches(name, known, n=1, cutoff=0.3)


def dedupe():
    """Compares every new name with every known name, by a fuzzy match from the standard library."""
    names = ["".join(random.choices("abcdefghilmnorstu ", k=60)) for _ in range(100)]
    parse_order()
    for name in names[:40]:
        find_similar_customer(name, names[40:])


def fetch_customer(database, number):
    return database.execute("select name from customer where id = ?", (number,)).fetchone()


def build_statement(database):
    rows = []
    for number in range(2000):
        rows.append(fetch_customer(database, number))
    return rows


def statements():
    """Fetches the customers one query at a time, where one query would do."""
    database = sqlite3.connect("customers.db", isolation_level=None)
    database.execute("create table customer (id integer primary key, name text)")
    database.execute(
        "with recursive n(i) as (select 0 union all select i + 1 from n where i < 2000) "
        "insert into customer select i, 'customer ' || i from n"
    )
    for _ in range(20):
        build_statement(database)
        pack_order()


def run_workers(work, shares):
    threads = [threading.Thread(target=work, args=(share,)) for share in shares]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


REGISTRY = threading.Lock()


def store_receipt():
    # The sleep stands in for a write to remote storage.
    time.sleep(0.02)


def issue_receipts(count):
    for _ in range(count):
        sign_order()
        REGISTRY.acquire()
        try:
            store_receipt()
        finally:
            REGISTRY.release()


def receipts():
    """Six workers hold one lock across their slow step, so only one makes progress at a time."""
    run_workers(issue_receipts, [18] * 6)


def seal_record():
    return hashlib.pbkdf2_hmac("sha256", b"record", b"salt", 30_000)


def seal_partition(records):
    for _ in range(records):
        seal_record()


def skewed():
    """One of four partitions has most of the records."""
    run_workers(seal_partition, [10, 12, 170, 9])


def even():
    """Healthy: the partitions are of the same size."""
    run_workers(seal_partition, [90, 90])


TARIFFS = []


def load_tariffs():
    TARIFFS.extend(sorted([(number * 7919) % 1_000_003 for number in range(2_500_000)]))


def quote_shipping():
    if not TARIFFS:
        load_tariffs()
    return TARIFFS[parse_order()]


def shipping():
    """The first request builds a table, and all later requests are quick."""
    for _ in range(60):
        quote_shipping()


def nightly():
    """Only hand-made spans are recorded, and the step between extracting and loading has none."""
    with tracer.log_event("extract"):
        for _ in range(40):
            parse_order()
    for _ in range(200):
        seal_record()
    with tracer.log_event("load"):
        for _ in range(40):
            pack_order()
    with tracer.log_event("notify"):
        sign_order()


job = globals()[sys.argv[1]]
# The fuzzy match makes millions of calls to built-in functions, which would overflow the buffer.
tracer = VizTracer(output_file=sys.argv[2], verbose=0, file_info=False, ignore_c_function=job is dedupe)
tracer.start()
if job is nightly:
    sys.setprofile(None)
job()
tracer.stop()
tracer.save()
