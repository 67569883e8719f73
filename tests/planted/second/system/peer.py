"""Runs a command while an inventory server listens on loopback. The server never answers for every fourth item."""

import os
import socketserver
import subprocess
import sys
import threading


class Inventory(socketserver.StreamRequestHandler):
    def handle(self):
        if int(self.rfile.readline()) % 4 == 3:
            self.rfile.read()
        else:
            self.wfile.write(b"12\n")


with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Inventory) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    subprocess.run(sys.argv[1:], env={**os.environ, "PORT": str(server.server_address[1])}, check=True)
    server.shutdown()
