"""An archive on loopback that can be told to misbehave."""

import hashlib
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

CATALOGUE = "coco_archive_definition.txt"


def catalogue_of(files):
    return repr([(path, hashlib.sha256(data).hexdigest(), len(data) // 1000) for path, data in files.items()]).encode()


class Archive(ThreadingHTTPServer):
    """`faults[path]` lists what the next requests get: a status, or silent, busy, stall, cut, whole or encoded."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests, self.closing = {}, defaultdict(list), [], threading.Event()
        self.retry_after = 50
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, files):
        self.files = files | {CATALOGUE: catalogue_of(files)}

    def ranges(self, path):
        return [start for asked, start in self.requests if asked == path]

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *message):
        pass

    def do_GET(self):
        path, archive = unquote(self.path[1:]), self.server
        start = int(re.search(r"\d+", self.headers.get("Range", "0"))[0])
        archive.requests.append((path, start))
        fault = archive.faults[path].pop(0) if archive.faults[path] else None
        if isinstance(fault, int) or path not in archive.files:
            return self.send_error(fault or 404)
        if fault == "silent":
            return archive.closing.wait(60)
        if fault == "busy":
            self.send_response(503)
            self.send_header("Retry-After", str(archive.retry_after))
            return self.end_headers()
        start *= fault != "whole"
        body = archive.files[path][start:]
        if start and not body:
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        if fault == "encoded":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault in ("cut", "stall") else body)
        if fault == "stall":
            archive.closing.wait(60)
        return None
