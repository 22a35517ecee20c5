# dshmem: facts. The last entry of a history is the current value. Edit freely.
- id: "mem-1799078075322-056"
  fact: "#607805 billing"
  since: "2027-01-04"
  source: ["mcp-memory:memory.jsonl, line 1"]
  tags: ["service"]
  history:
    - date: "2027-01-04"
      value: "Deploys on Tuesdays"
      at: "2027-01-04T15:54:35.322Z"
  updated_at: "2027-01-04T15:54:35.322Z"
- id: "mem-1799078075326-057"
  fact: "#639528 billing"
  since: "2027-01-04"
  source: ["mcp-memory:memory.jsonl, line 1"]
  tags: ["service"]
  history:
    - date: "2027-01-04"
      value: "Runs version 1.10"
      at: "2027-01-04T15:54:35.326Z"
  updated_at: "2027-01-04T15:54:35.326Z"
- id: "mem-1799078075326-058"
  fact: "#355651 billing"
  since: "2027-01-04"
  source: ["mcp-memory:memory.jsonl, line 1"]
  tags: ["service"]
  history:
    - date: "2027-01-04"
      value: "Owned by the payments team"
      at: "2027-01-04T15:54:35.326Z"
  updated_at: "2027-01-04T15:54:35.326Z"
- id: "mem-1799078075327-059"
  fact: "#907629 发布分支"
  since: "2027-01-04"
  source: ["mcp-memory:memory.jsonl, line 2"]
  tags: ["约定"]
  history:
    - date: "2027-01-04"
      value: "叫 stable"
      at: "2027-01-04T15:54:35.326Z"
  updated_at: "2027-01-04T15:54:35.327Z"
- id: "mem-1799078075327-060"
  fact: "#204449 发布分支"
  since: "2027-01-04"
  source: ["mcp-memory:memory.jsonl, line 2"]
  tags: ["约定"]
  history:
    - date: "2027-01-04"
      value: "两行\n文字\u2028与 \"引号\" }{"
      at: "2027-01-04T15:54:35.327Z"
  updated_at: "2027-01-04T15:54:35.327Z"
- id: "mem-1799078075327-061"
  fact: "#218834 ledger"
  since: "2027-01-04"
  source: ["mcp-memory:memory.jsonl, line 3"]
  tags: ["service"]
  history:
    - date: "2027-01-04"
      value: "service"
      at: "2027-01-04T15:54:35.327Z"
  updated_at: "2027-01-04T15:54:35.327Z"
- id: "mem-1799078075327-062"
  fact: "#312568 billing"
  since: "2027-01-04"
  source: ["mcp-memory:memory.jsonl, line 4"]
  tags: ["relation"]
  history:
    - date: "2027-01-04"
      value: "depends_on ledger"
      at: "2027-01-04T15:54:35.327Z"
  updated_at: "2027-01-04T15:54:35.327Z"
- id: "mem-1799078075697-196"
  fact: "#9529746233 user-a"
  since: "2027-01-02"
  source: ["mem0:mem0.json, record 1, id 1018e610-61dd-4295-b4e7-a9ab1e424659"]
  tags: ["git", "发布", "user:user-a", "agent:coder"]
  history:
    - date: "2027-01-02"
      value: "发布分支叫 stable"
      at: "2027-01-02T14:39:15.828Z"
  updated_at: "2027-01-04T15:54:35.697Z"
- id: "mem-1799078075697-197"
  fact: "#8946095829 user-a"
  since: "2027-01-02"
  source: ["mem0:mem0.json, record 2, id 3609c7a7-8765-46cb-be72-5472d6da9d19"]
  tags: ["food", "user:user-a"]
  history:
    - date: "2027-01-02"
      value: "Prefers coffee"
      note: "{\"app\": \"shop\"}"
      at: "2027-01-02T14:39:15.888Z"
  updated_at: "2027-01-04T15:54:35.697Z"
- id: "mem-1799078075698-198"
  fact: "#7692887122 user-b"
  since: "2027-01-02"
  source: ["mem0:mem0.json, record 4, id 5324633e-f3c2-4a24-985d-1ec2ffd06514"]
  tags: ["user:user-b"]
  history:
    - date: "2027-01-02"
      value: "Prefers coffee"
      at: "2027-01-02T14:39:15.835Z"
  updated_at: "2027-01-04T15:54:35.698Z"
- id: "mem-1799078075889-101"
  fact: "#2657064352 mem0"
  since: "2027-01-04"
  source: ["mem0:mem0-js.json, record 1, id j1"]
  history:
    - date: "2027-01-04"
      value: "Likes green tea"
      at: "2027-01-04T15:54:35.889Z"
  updated_at: "2027-01-04T15:54:35.889Z"
- id: "mem-1799078075890-102"
  fact: "#3113099689 mem0"
  since: "2027-01-04"
  source: ["mem0:mem0-js.json, record 2, id j2"]
  history:
    - date: "2027-01-04"
      value: "喜欢骑车"
      at: "2027-01-04T15:54:35.890Z"
  updated_at: "2027-01-04T15:54:35.890Z"
- id: "mem-1799078075890-103"
  fact: "#1665643481 mem0"
  since: "2027-01-04"
  source: ["mem0:mem0-js.json, record 3, id j3"]
  history:
    - date: "2027-01-04"
      value: "Is in Oslo this week"
      at: "2027-01-04T15:54:35.890Z"
  updated_at: "2027-01-04T15:54:35.890Z"
- id: "mem-1799078076098-078"
  fact: "#087984 Build"
  since: "2027-01-04"
  source: ["claude-code:-invented-shop/MEMORY.md"]
  project: "claude-code:-invented-shop"
  history:
    - date: "2027-01-04"
      value: "Before a release:"
      at: "2027-01-04T15:54:35.025Z"
  updated_at: "2027-01-04T15:54:36.098Z"
- id: "mem-1799078076101-079"
  fact: "#809343 Build"
  since: "2027-01-04"
  source: ["claude-code:-invented-shop/MEMORY.md"]
  project: "claude-code:-invented-shop"
  history:
    - date: "2027-01-04"
      value: "Use pnpm,\n  never npm"
      at: "2027-01-04T15:54:35.025Z"
  updated_at: "2027-01-04T15:54:36.101Z"
- id: "mem-1799078076102-080"
  fact: "#704359 Build"
  since: "2027-01-04"
  source: ["claude-code:-invented-shop/MEMORY.md"]
  project: "claude-code:-invented-shop"
  history:
    - date: "2027-01-04"
      value: "测试很慢"
      at: "2027-01-04T15:54:35.025Z"
  updated_at: "2027-01-04T15:54:36.102Z"
- id: "mem-1799078076105-081"
  fact: "#391853 testing"
  since: "2026-09-01"
  source: ["claude-code:-invented-shop/testing.md"]
  tags: ["feedback"]
  project: "claude-code:-invented-shop"
  history:
    - date: "2026-09-01"
      value: "Do not mock the database in integration tests.\n\n**Why:** In this invented project, a mocked test once passed while the migration that it was meant to cover was broken.\n\n**How to apply:** Start the test database first, and keep mocks for the unit tests."
      note: "Integration tests use a real database"
      at: "2026-09-01T08:00:00.000Z"
  updated_at: "2027-01-04T15:54:36.105Z"
