"""What runs inside the network namespace: the scripted model, and one command against it."""

import json
import socket
import subprocess
import sys
import threading
from pathlib import Path

from live_model import Model


def main(job_file):
    job = json.loads(job_file.read_text("utf-8"))
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This is no namespace of the test's own: it has more than a loopback interface.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    model = Model(job["port"], job["script"])
    threading.Thread(target=model.serve_forever, daemon=True).start()
    streams = {"input": job["input"], "capture_output": True, "encoding": "utf-8", "errors": "replace"}
    try:
        done = subprocess.run(job["argv"], cwd=job["cwd"], timeout=job["seconds"], check=False, **streams)
        result = {"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr}
    except subprocess.TimeoutExpired as late:
        result = {"status": None, "stdout": str(late.stdout), "stderr": f"Out of time. {late.stderr}"}
    job_file.with_suffix(".out").write_text(json.dumps(result | {"requests": model.requests}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
