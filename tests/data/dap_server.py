"""As much of an OPeNDAP (DAP2) server as the netCDF library needs, on loopback."""

import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = unquote(self.path).partition("?")
        name, _, kind = path.lstrip("/").rpartition(".")
        self.server.asked.append(path)
        dataset = self.server.datasets.get(name)
        if dataset is None:
            self.send_error(404)
            return
        variables = dict(dataset.variables) if not query else dict(self._selected(dataset, query))
        if kind == "das":
            body = f"Attributes {{\n{''.join(attributes(*each) for each in variables.items())}}}\n".encode()
        else:
            body = f"Dataset {{\n{''.join(declaration(*each) for each in variables.items())}}} served;\n".encode()
        if kind == "dods":
            body += b"Data:\n"
            for each, variable in variables.items():
                self.server.sent[each] = self.server.sent.get(each, 0) + variable.size
                body += np.array([variable.size] * 2, ">i4").tobytes() + variable.values.astype(">f8").tobytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _selected(self, dataset, query):
        for part in query.split(","):
            ranges = [[int(n) for n in each.split(":")] for each in re.findall(r"\[(.*?)\]", part)]
            name = part.partition("[")[0]
            index = tuple(slice(r[0], r[-1] + 1, r[1] if len(r) == 3 else 1) for r in ranges)
            yield name, dataset.variables[name][index]

    def log_message(self, *_):
        pass


def declaration(name, variable):
    return f"  Float64 {name}{''.join(f'[{dim} = {size}]' for dim, size in variable.sizes.items())};\n"


def attributes(name, variable):
    lines = "".join(f'    String {key} "{value}";\n' for key, value in variable.attrs.items())
    return f"  {name} {{\n{lines}  }}\n"


@contextmanager
def serving(datasets):
    """`datasets` are by name, and all numeric. The server's `sent` counts the values of each variable that it sent."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.datasets, server.asked, server.sent = datasets, [], {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
