// dshmem's plugin for OpenCode.
// `dshmem install opencode` writes this file, and `dshmem uninstall opencode` removes it.
// It hands OpenCode's events to `dshmem hook` and the answers to the model, and holds no memory logic.

import { execFile } from "node:child_process";

const [PROGRAM, ...ARGUMENTS] = DSHMEM_HOOK;
const TIMEOUT_MS = 10_000;

/** Resolves to the hook's answer, or to "" if anything goes wrong: a turn must never fail because of us. */
function ask(occasion, event) {
  return new Promise((resolve) => {
    const words = [...ARGUMENTS, "--on", occasion, "--plain"];
    const done = (error, answer) => resolve(error ? "" : answer.trim());
    const child = execFile(PROGRAM, words, { timeout: TIMEOUT_MS, windowsHide: true }, done);
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  }).catch(() => "");
}

/** Asks the hook on behalf of sessions. `lookUp` resolves an id to that session's `parentID` and `directory`. */
class Sessions {
  #snapshots = new Map();

  constructor(lookUp, directory) {
    this.lookUp = lookUp;
    this.directory = directory;
  }

  /** Resolves to the fields that name a session. A sub-agent's goes by the one that the person has. */
  async #about(id) {
    const session = await this.lookUp(id).catch(() => null);
    if (session?.parentID) return { ...(await this.#about(session.parentID)), agent_id: id };
    return { session_id: id, cwd: session?.directory ?? this.directory };
  }

  start(id, source) {
    const snapshot = this.#about(id).then((about) => (about.agent_id ? "" : ask("start", { ...about, source })));
    this.#snapshots.set(id, snapshot);
    return snapshot;
  }

  snapshot(id) {
    return this.#snapshots.get(id) ?? this.start(id, "resume");
  }

  async recall(id, prompt) {
    await this.snapshot(id); // first, so that nothing comes twice
    return ask("prompt", { ...(await this.#about(id)), prompt });
  }

  async lessons(id, error) {
    return ask("failure", { ...(await this.#about(id)), error });
  }
}

const isPrompt = (part) => part.type === "text" && !part.synthetic && !part.ignored;

/** The entry point of OpenCode 1. */
async function server({ client, directory }) {
  const sessions = new Sessions(async (id) => (await client.session.get({ path: { id } })).data, directory);
  return {
    async event({ event }) {
      if (event.type === "session.compacted") sessions.start(event.properties.sessionID, "compact");
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const snapshot = sessionID && (await sessions.snapshot(sessionID));
      if (snapshot) system.push(snapshot);
    },

    // OpenCode stores a command's template as if the person had typed it.
    async "command.execute.before"({ command, arguments: words }, { parts }) {
      for (const part of parts.filter(isPrompt)) {
        part.metadata = { ...part.metadata, dshmemTyped: `/${command} ${words}`.trim() };
      }
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const prompt = parts.filter(isPrompt).map((part) => part.metadata?.dshmemTyped ?? part.text).join("\n");
      const text = prompt && (await sessions.recall(sessionID, prompt));
      if (!text) return;
      const id = `${parts.at(-1).id}m`; // parts are sorted by id
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    async "tool.execute.after"({ tool, sessionID }, result) {
      if (tool !== "bash" || !result?.metadata?.exit) return;
      const text = await sessions.lessons(sessionID, result.output);
      if (text) result.output += `\n\n${text}`;
    },
  };
}

/** The entry point of OpenCode 2. */
async function setup({ session, tool, location }) {
  if (!session?.hook) return; // OpenCode 1 may call this too, without what it needs
  const lookUp = async (sessionID) => {
    const found = await session.get({ sessionID });
    return { parentID: found.parentID, directory: found.location?.directory };
  };
  const sessions = new Sessions(lookUp, location.directory);

  // What a prompt recalls is stored beside it, and joins it in each request.
  await session.hook("prompt", async (event) => {
    const text = await sessions.recall(event.sessionID, event.prompt.text);
    if (text) event.metadata = { ...event.metadata, dshmem: text };
  });

  await session.hook("context", async ({ sessionID, system, messages }) => {
    const snapshot = await sessions.snapshot(sessionID);
    if (snapshot) system.push({ type: "text", text: snapshot });
    for (const [index, message] of messages.entries()) {
      const text = message.metadata?.dshmem;
      if (text) messages[index] = { ...message, content: [...message.content, { type: "text", text }] };
    }
  });

  await session.hook("compaction", async ({ sessionID }) => {
    await sessions.start(sessionID, "compact");
  });

  await tool.hook("execute.after", async (event) => {
    const { result } = event;
    if (event.tool !== "shell" || !result?.metadata?.exit || !Array.isArray(result.content)) return;
    const text = await sessions.lessons(event.sessionID, result.output?.output);
    if (text) event.result = { ...result, content: [...result.content, { type: "text", text }] };
  });
}

export default { id: "dshmem", server, setup };
