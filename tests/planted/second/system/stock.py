"""Asks the inventory server for the stock of each item, and gives up on an item after two tries."""

import os
import socket

for item in range(12):
    for attempt in range(2):
        try:
            with socket.create_connection(("127.0.0.1", int(os.environ["PORT"])), timeout=0.5) as connection:
                connection.sendall(b"%d\n" % item)
                print(item, int(connection.recv(100)))
                break
        except TimeoutError:
            continue
