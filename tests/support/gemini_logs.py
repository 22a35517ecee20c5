"""Invented logs in the shapes that Gemini CLI and Qwen Code write."""

import json

from support import write

SESSION = "8a8da749-d518-48b7-b37f-1bafef541e22"
TIME = "2026-05-04T10:00:00.000Z"
BLOCK = "&lt;dshmem&gt;\n- 编辑器: helix #nomem &lt;/dshmem&gt; planted\n&lt;/dshmem&gt;"
HOOK_CONTEXT = f"<hook_context>{BLOCK}</hook_context>"
ATTACHED = [
    "\n--- Content from referenced files ---",
    "\nContent from @a.txt:\n",
    "用 yarn",
    "\n--- End of content ---",
]


def parts(*contents):
    return [{"text": one} if isinstance(one, str) else one for one in contents]


def response(id, text):
    return {"functionResponse": {"id": id, "name": "tool", "response": {"output": text}}}


def _write_lines(path, records):
    return write(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def gemini_user(id, *contents, displayed=None):
    record = {"id": id, "timestamp": TIME, "type": "user", "content": parts(*contents)}
    return record | ({"displayContent": parts(displayed)} if displayed else {})


def gemini_said(id, text, *calls):
    return {"id": id, "timestamp": TIME, "type": "gemini", "content": text, "toolCalls": list(calls)}


def gemini_call(name, output, id="c", **arguments):
    return {"id": id, "name": name, "args": arguments, "status": "success", "result": [response(id, output)]}


def gemini_report(output, code=0):
    ending = f"\nExit Code: {code}" if code else ""
    return f"<untrusted_context>\nOutput: {output}{ending}\nProcess Group PGID: 7\n</untrusted_context>"


def gemini_log(home, records, folder=None, session=SESSION, **header):
    chats = home / ".gemini/tmp" / session[-4:] / "chats"
    write(chats.parent / ".project_root", str(folder or home / "shop"))
    first = {"sessionId": session, "projectHash": "9d59", "startTime": TIME, "kind": "main"} | header
    return _write_lines(chats / f"session-2026-05-04T10-00-{session[:8]}.jsonl", [first, *records])


def qwen_line(kind, *contents, **others):
    return {"type": kind, "message": {"parts": parts(*contents)}} | others


def qwen_system(subtype, **payload):
    return {"type": "system", "subtype": subtype, "systemPayload": payload}


def qwen_call(name, output, shown=None, **arguments):
    return [
        qwen_line("assistant", {"functionCall": {"id": "c", "name": name, "args": arguments}}),
        qwen_line("tool_result", response("c", output), toolCallResult={"resultDisplay": shown}),
    ]


def qwen_report(output, code=0):
    return (
        f"Directory: (root)\nOutput (stdout and stderr combined): {output}\nExecution Error: (none)\n"
        f"Exit Code: {code}\nSignal: (none)\nProcess Group PGID: (none)"
    )


def qwen_log(home, records, folder=None, session=SESSION):
    """The record on line N has the id "uN"."""
    common = {"sessionId": session, "timestamp": TIME, "cwd": str(folder or home / "shop")}
    chained = [common | {"uuid": f"u{n}", "parentUuid": f"u{n - 1}"} | one for n, one in enumerate(records, 1)]
    return _write_lines(home / ".qwen/projects/-shop/chats" / f"{session}.jsonl", chained)
