"""Imports orders into SQLite. BATCH is the number of rows in a transaction."""

import hashlib
import os
import sqlite3

batch = int(os.environ["BATCH"])
database = sqlite3.connect("ledger.db")
database.execute("create table entry (id integer primary key, line text, seal blob)")
with open("orders.csv", "rb") as orders:
    for number, line in zip(range(1, 301), orders):
        seal = hashlib.pbkdf2_hmac("sha256", line, b"ledger", 3000)
        database.execute("insert into entry values (?, ?, ?)", (number, line, seal))
        if number % batch == 0:
            database.commit()
database.commit()
