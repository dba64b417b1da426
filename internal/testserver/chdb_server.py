"""The current ClickHouse engine, from chdb, behind as much of ClickHouse's HTTP interface as sqlgloss uses.

Usage: chdb_server.py PORT. The accounts are those of clickhouse.go. Their profiles are the engine's own settings.
"""
import base64
import functools
import http.server
import re
import sys
import tempfile
import urllib.parse

import chdb

PROFILES = {"default:": None, "reader:secret": "readonly = 1", "shipper:secret": "allow_ddl = 0"}
HTTP_ONLY = {"query", "wait_end_of_query"}
FORMAT = re.compile(r"\sFORMAT\s+(\w+)\s*$")
INSERT = re.compile(rb"(INSERT INTO .*?) FORMAT (\w+)(?:\n|$)(.*)", re.S)
DENIED = b"Code: 516. DB::Exception: Authentication failed: password is incorrect, or there is no user with such name."


@functools.cache
def connect(*settings):
    connection = chdb.connect("data")
    for setting in filter(None, settings):
        connection.query("SET " + setting)
    return connection


def run(profile, params, body):
    connection = connect(profile, *(f"{name} = {value}" for name, value in params.items() if name not in HTTP_ONLY))
    if "query" in params:
        body = params["query"].encode() + b"\n" + body
    insert = INSERT.match(body)
    if insert:
        with tempfile.NamedTemporaryFile(dir=".") as rows:
            rows.write(insert[3])
            rows.flush()
            connection.query(f"{insert[1].decode()} FROM INFILE '{rows.name}' FORMAT {insert[2].decode()}")
        return b""
    query = body.decode()
    named = FORMAT.search(query)
    result = connection.query(FORMAT.sub("", query), named[1] if named else "TabSeparated")
    return result.bytes() if result is not None else b""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        params = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode() or "default:"
        if login not in PROFILES:
            return self.reply(403, DENIED)
        try:
            self.reply(200, run(PROFILES[login], params, body))
        except RuntimeError as error:
            self.reply(500, str(error).encode())

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


connect()  # the engine runs for as long as one connection is open
http.server.HTTPServer.request_queue_size = 128
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
