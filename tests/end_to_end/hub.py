"""A small Hugging Face Hub on loopback, which can be told to misbehave."""

import hashlib
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, headers=()):
        self.send_response(status)
        for name, value in ({"Content-Length": 0} | dict(headers)).items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub = self.server.hub
        hub.requests.append((self.server, self.command, self.path, self.headers))
        if self.server is hub.storage:
            return self.send_content(hub.blobs[self.path[1:]], {}, hub.faults)
        if self.server is hub.mirror:
            return self.answer(308, {"Location": address(hub.front) + self.path})
        if headers := hub.busy_headers():
            hub.turned_away += 1
            return self.answer(429, headers)
        if hub.statuses:
            return self.answer(hub.statuses.pop(0))
        if hub.token and self.headers["Authorization"] != f"Bearer {hub.token}":
            return self.answer(401)
        name, _, rest = self.path.removeprefix("http://hub.invalid").partition("/resolve/")
        if name == "/old/name":
            return self.answer(307, {"Location": f"/org/model/resolve/{rest}"})
        revision, _, path = rest.partition("/")
        commit = hub.references.get(unquote(revision), revision)
        if commit not in hub.commits:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        content, headers = hub.commits[commit].get(path), {"X-Repo-Commit": commit}
        if content is None or name != "/org/model":
            return self.answer(404, headers | {"X-Error-Code": "EntryNotFound"})
        if path.endswith(".json"):
            tag = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
            return self.send_content(content, headers | {"ETag": hub.tag or f'"{tag}"'}, [])
        tag = hashlib.sha256(content).hexdigest()
        hub.blobs[tag] = content
        headers |= {"X-Linked-ETag": f'"{tag}"', "X-Linked-Size": len(content)}
        return self.answer(302, headers | {"Location": f"{address(hub.storage)}/{tag}"})

    def send_content(self, content, headers, faults):
        fault = faults.pop(0) if faults and self.command == "GET" else None
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if fault != "no range" else 0
        if fault == "refuse":
            return self.answer(403)
        if start:
            headers = headers | {
                "Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"
            }
        body = content[start:]
        self.answer(206 if start else 200, headers | {"Content-Length": len(body)})
        if self.command == "GET":
            self.wfile.write(
                {"cut": body[: len(body) // 2], "corrupt": body[::-1]}.get(fault, body)
            )
        return None


def address(server):
    return f"{server.scheme}://{server.host}:{server.server_port}"


class Hub:
    """It has the model org/model. Large files come from a second server, as on the real one.

    A third is a mirror, which only redirects to the first.
    """

    def __init__(self, tls=None):
        self.commits, self.references, self.blobs = {}, {}, {}
        self.requests, self.statuses, self.faults = [], [], []
        self.token = self.tag = None
        self.rate_limit, self.busy_until, self.turned_away = None, None, 0
        self.front, self.storage, self.mirror = (self.serve(tls) for _ in range(3))

    def serve(self, tls):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub, server.scheme, server.host = self, "https" if tls else "http", "127.0.0.1"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    def close(self):
        for server in [self.front, self.storage, self.mirror]:
            server.shutdown()
            server.server_close()

    def commit(self, files, reference="main"):
        commit = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[commit], self.references[reference] = files, commit
        return commit

    def limit_rate(self, header, seconds):
        """From the next request on, it turns all away for that long, and says so in this form."""
        self.rate_limit = header, seconds

    def busy_headers(self):
        if not self.rate_limit:
            return None
        header, seconds = self.rate_limit
        self.busy_until = self.busy_until or int(time.time()) + seconds
        forms = {
            "seconds": {"Retry-After": seconds},
            "date": {"Retry-After": formatdate(self.busy_until, usegmt=True)},
            "RateLimit": {"RateLimit": f'"resolvers";r=0;t={seconds}'},
        }
        return forms[header] if time.time() < self.busy_until else None

    def downloads(self):
        """The Range header of each request for a large file."""
        return [
            headers["Range"] for server, _, _, headers in self.requests if server is self.storage
        ]
