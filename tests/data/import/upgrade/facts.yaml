# dshmem: facts. The last entry of a history is the current value. Edit freely.
- id: "mem-1799086523892-014"
  fact: "#966597 Memory"
  since: "2025-03-01"
  source: ["claude-code:.claude/MEMORY.md"]
  project: "claude-code:.claude"
  history:
    - date: "2025-03-01"
      value: "发布分支叫 stable"
      at: "2025-03-01T10:00:00.000Z"
  updated_at: "2025-04-01T18:15:23.892Z"
- id: "mem-1799086523893-015"
  fact: "#808186 Memory"
  since: "2025-03-01"
  source: ["claude-code:.claude/MEMORY.md"]
  project: "claude-code:.claude"
  history:
    - date: "2025-03-01"
      value: "The shop is an invented one"
      at: "2025-03-01T10:00:00.000Z"
  updated_at: "2025-04-01T18:15:23.893Z"
- id: "mem-1799086523893-016"
  fact: "#018477 deploy"
  since: "2025-03-01"
  source: ["claude-code:.claude/deploy.md"]
  tags: ["project"]
  project: "claude-code:.claude"
  history:
    - date: "2025-03-01"
      value: "Releases go out on Tuesdays, after the warehouse has closed for the night.\n\nA canary takes a tenth of the orders for an hour, and then the rest follow.\n\n**Why:** a release in the spring broke the checkout while the warehouse was still packing."
      note: "How the shop is released"
      at: "2025-03-01T10:00:00.000Z"
  updated_at: "2025-04-01T18:15:23.893Z"
- id: "mem-1799086523896-017"
  fact: "#044321 upload"
  since: "2025-03-01"
  source: ["claude-code:.claude/upload.md"]
  tags: ["reference"]
  project: "claude-code:.claude"
  history:
    - date: "2025-03-01"
      value: "**OAuth credentials:** `[secret]` in the tools folder"
      note: "How product videos are uploaded"
      at: "2025-03-01T10:00:00.000Z"
  updated_at: "2025-04-01T18:15:23.896Z"
- id: "mem-1799086524024-077"
  fact: "#377920 Memory"
  since: "2025-03-01"
  source: ["claude-code:.claude/MEMORY.md"]
  project: "claude-code:.claude"
  history:
    - date: "2025-03-01"
      value: "The blog is built with Hugo"
      at: "2025-03-01T10:00:00.000Z"
  updated_at: "2025-04-01T18:15:24.024Z"
- id: "mem-1799086524135-102"
  fact: "#595336 后端"
  since: "2025-04-01"
  source: ["mcp-memory:memory.jsonl, line 1"]
  tags: ["service"]
  history:
    - date: "2025-04-01"
      value: "监听 8002"
      at: "2025-04-01T18:15:24.135Z"
  updated_at: "2025-04-01T18:15:24.135Z"
- id: "mem-1799086524137-103"
  fact: "#264873 OAuth credentials"
  since: "2025-04-01"
  source: ["mcp-memory:memory.jsonl, line 2"]
  tags: ["file"]
  history:
    - date: "2025-04-01"
      value: "[secret]"
      at: "2025-04-01T18:15:24.136Z"
  updated_at: "2025-04-01T18:15:24.137Z"
- id: "mem-1799086524137-104"
  fact: "#706610 credentials: [secret]"
  since: "2025-04-01"
  source: ["mcp-memory:memory.jsonl, line 3"]
  tags: ["file"]
  history:
    - date: "2025-04-01"
      value: "Lies in tools"
      at: "2025-04-01T18:15:24.137Z"
  updated_at: "2025-04-01T18:15:24.137Z"
