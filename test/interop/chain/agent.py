"""An A2A 0.3 agent on the standard library alone. All it knows of Belay is to pass one header on.

It hands each task to a peer, then works until it is cancelled. It prints what it sees, one JSON line each.
The proxy's outbound URL is its first line of input, because the proxy starts after it.
"""

import json
import sys
import threading
import urllib.error
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

tasks = {}
cancelled = {}


def say(**event):
    sys.stdout.write(json.dumps(event) + "\n")
    sys.stdout.flush()


def post(path, run, body):
    headers = {"Content-Type": "application/json", "Belay-Run": run}
    request = urllib.request.Request(outbound + path, json.dumps(body).encode(), headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)
    except urllib.error.HTTPError as refusal:
        return json.load(refusal)


def delegate(run, text):
    parts = [{"kind": "text", "text": text}]
    message = {"kind": "message", "messageId": str(uuid.uuid4()), "role": "user", "parts": parts}
    params = {"message": message, "configuration": {"blocking": False}}
    return post("/peers/archiver", run, {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": params})


def work(task_id, run):
    say(saw="check", reply=post("/v1/checks", run, {"scope": "files:read:/legal/a"}))
    say(saw="delegation", reply=delegate(run, "Work on the archive"))
    cancelled[task_id].wait()
    say(saw="late check", reply=post("/v1/checks", run, {"scope": "files:read:/legal/a"}))
    say(saw="late delegation", reply=delegate(run, "Work on one more"))


class Agent(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply({"name": "Collector", "url": url, "protocolVersion": "0.3.0", "capabilities": {}})

    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        task_id = call["params"].get("id")
        if call["method"] == "message/send":
            task_id = str(uuid.uuid4())
            status = {"state": "working"}
            tasks[task_id] = {"kind": "task", "id": task_id, "contextId": str(uuid.uuid4()), "status": status}
            cancelled[task_id] = threading.Event()
            say(saw="task", taskId=task_id, grant=self.headers["Belay-Grant"])
            threading.Thread(target=work, args=(task_id, self.headers["Belay-Run"]), daemon=True).start()
        elif task_id not in tasks:
            error = {"code": -32001, "message": "Task not found"}
            return self.reply({"jsonrpc": "2.0", "id": call["id"], "error": error})
        elif call["method"] == "tasks/cancel":
            tasks[task_id]["status"] = {"state": "canceled"}
            say(saw="cancel", taskId=task_id)
            cancelled[task_id].set()
        self.reply({"jsonrpc": "2.0", "id": call["id"], "result": tasks[task_id]})

    def reply(self, value):
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Agent)
url = f"http://127.0.0.1:{server.server_port}"
say(url=url)
outbound = sys.stdin.readline().strip()
server.serve_forever()
