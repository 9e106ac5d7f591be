"""One conversation, written as each client would write it."""

import json

FORMATS = ("claude", "codex", "gemini", "chatgpt", "claude-ai")
TALK = ["How many pear trees are there?", "There are 212.", "Und Äpfel? 🍎", "None."]


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def turns(texts):
    for number, text in enumerate(texts):
        time = f"2026-03-01T09:{number // 60 % 60:02}:{number % 60:02}.000Z"
        yield f"m{number}", "assistant" if number % 2 else "user", text, time


def claude(texts, id="one"):
    yield {"type": "queue-operation", "sessionId": id}
    for message_id, role, text, time in turns(texts):
        content = (
            text
            if role == "user"
            else [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
        )
        yield {
            "type": role,
            "sessionId": id,
            "uuid": message_id,
            "timestamp": time,
            "message": {"content": content},
        }


def codex(texts, id="one"):
    yield {"type": "session_meta", "payload": {"id": id}}
    for _, role, text, time in turns(texts):
        item = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
        event = {"type": "user_message" if role == "user" else "agent_message", "message": text}
        yield {"timestamp": time, "type": "response_item", "payload": item}
        yield {"timestamp": time, "type": "event_msg", "payload": event}


def gemini(texts, id="one"):
    yield {"sessionId": id, "projectHash": "abc"}
    for message_id, role, text, time in turns(texts):
        yield {
            "id": message_id,
            "timestamp": time,
            "type": "user" if role == "user" else "gemini",
            "content": [{"text": text}],
        }


def chatgpt(texts, id="one", title="Pears"):
    mapping, parent = {"root": {"message": None, "parent": None}}, "root"
    for number, (message_id, role, text, _) in enumerate(turns(texts)):
        message = {"author": {"role": role}, "create_time": 1772355600 + number, "content": {"parts": [text]}}
        mapping[message_id], parent = {"parent": parent, "message": message}, message_id
    return {"id": id, "title": title, "current_node": parent, "mapping": mapping}


def claude_ai(texts, id="one", title="Pears"):
    messages = [
        {"uuid": message_id, "sender": "human" if role == "user" else role, "text": text, "created_at": time}
        for message_id, role, text, time in turns(texts)
    ]
    return {"uuid": id, "name": title, "chat_messages": messages}


def sample(source, texts=TALK, id="one"):
    if source in ("chatgpt", "claude-ai"):
        return json.dumps(
            [(chatgpt if source == "chatgpt" else claude_ai)(texts, id)], ensure_ascii=False, indent=1
        )
    return jsonl({"claude": claude, "codex": codex, "gemini": gemini}[source](texts, id))
