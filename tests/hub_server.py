"""A mock Hugging Face hub server on a loopback port, with fault injection."""

import hashlib
import json
import re
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

API_PATH = re.compile(r"/api/(?:model|dataset)s/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+))?")
FILE_PATH = re.compile(r"/(?:datasets/)?([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


def compute_commit(branch):
    return hashlib.sha1(branch.encode()).hexdigest()


class HubServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.repositories = {}  # name -> branch -> path -> bytes
        self.rate_limited_count = 0  # Number of API requests to reject with HTTP 429.
        self.truncated_count = 0  # Number of downloads to truncate.
        self.download_counts = Counter()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        if match := API_PATH.fullmatch(path):
            name, operation, revision, file_name = *match.groups(), None
            if self.server.rate_limited_count:
                self.server.rate_limited_count -= 1
                return self.send_body(429, b"", {"Retry-After": "7"})
        else:
            operation, (name, revision, file_name) = "resolve", FILE_PATH.fullmatch(path).groups()
        if name not in self.server.repositories:
            return self.send_body(404, b"", {"X-Error-Code": "RepoNotFound"})
        for branch, files in self.server.repositories[name].items():
            if unquote(revision or "main") in (branch, commit := compute_commit(branch)):
                if operation == "resolve":
                    return self.send_file(files, unquote(file_name), commit)
                tree = [
                    {"type": "file", "path": path, "size": len(content), "oid": hash_blob(content)}
                    for path, content in files.items()
                ]
                response_body = tree if operation == "tree" else {"id": name, "sha": commit}
                return self.send_body(200, json.dumps(response_body).encode())
        return self.send_body(404, b"", {"X-Error-Code": "RevisionNotFound"})

    do_HEAD = do_GET

    def send_file(self, files, file_name, commit):
        content = files[file_name]
        headers = {"X-Repo-Commit": commit, "ETag": f'"{hash_blob(content)}"'}
        if self.command == "HEAD":
            return self.send_body(200, content, headers, sent_byte_count=0)
        self.server.download_counts[file_name] += 1
        if self.server.truncated_count:
            self.server.truncated_count -= 1
            return self.send_body(200, content, headers, sent_byte_count=len(content) // 2)
        return self.send_body(200, content, headers)

    def send_body(self, status, body, headers=frozendict(), sent_byte_count=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:sent_byte_count])

    def log_message(self, *_):
        pass


def hash_blob(content):
    return hashlib.sha1(content).hexdigest()
