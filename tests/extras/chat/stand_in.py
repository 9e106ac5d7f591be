"""A fake claude, codex or gemini, chosen by the name it is run as. It logs each call beside itself."""

# pathlib would double its time to start.
# ruff: noqa: PTH109, PTH123
import json
import os
import sys
import time

folder, name = os.path.split(sys.argv[0])
text, args = sys.stdin.buffer.read().decode(), sys.argv[1:]
resumes = "--resume" in args or "resume" in args
if name == "codex":
    session = args[-2] if resumes else os.urandom(8).hex()
else:
    session = args[args.index("--resume" if resumes else "--session-id") + 1]
call = {"args": args, "text": text, "cwd": os.getcwd(), "session": session, "resumes": resumes}
with open(folder + "/calls", "a") as calls:
    print(json.dumps(call | {"key": os.environ.get("THREADBOOK_API_KEY"), "pid": os.getpid()}), file=calls)

last_line = text.rpartition("\n")[2]
if last_line == "hang":
    time.sleep(60)
error = (
    "Not logged in" if last_line == "fail" else "No such session" if resumes and last_line == "pruned" else ""
)
reply = f"Heard {last_line}"
if name == "claude":
    print(json.dumps({"result": error or reply, "is_error": bool(error), "session_id": session}))
elif name == "gemini":
    print("Loaded cached credentials.")
    print(json.dumps({"error": {"message": error}} if error else {"response": reply}, indent=2))
else:
    print(json.dumps({"type": "thread.started", "thread_id": session}))
    print(json.dumps({"type": "error", "message": "Reconnecting"}))
    print(json.dumps({"type": "item.completed", "item": {"type": "agent_message", "text": reply}}))
    print(
        json.dumps(
            {"type": "turn.failed", "error": {"message": error}} if error else {"type": "turn.completed"}
        )
    )
