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

const isPrompt = (part) => part.type === "text" && !part.synthetic && !part.ignored;

async function server({ client, directory }) {
  const snapshots = new Map(); // by session

  /** Resolves to the fields that name a session. A sub-agent's goes by the one that the person has. */
  async function about(id) {
    const session = (await client.session.get({ path: { id } }).catch(() => null))?.data;
    if (session?.parentID) return { ...(await about(session.parentID)), agent_id: id };
    return { session_id: id, cwd: session?.directory ?? directory };
  }

  function start(id, source) {
    const snapshot = about(id).then((session) => (session.agent_id ? "" : ask("start", { ...session, source })));
    snapshots.set(id, snapshot);
    return snapshot;
  }

  const snapshotOf = (id) => snapshots.get(id) ?? start(id, "resume");

  return {
    async event({ event }) {
      if (event.type === "session.compacted") start(event.properties.sessionID, "compact");
      if (event.type === "session.deleted") snapshots.delete(event.properties.info.id);
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const snapshot = sessionID && (await snapshotOf(sessionID));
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
      if (!prompt) return;
      await snapshotOf(sessionID); // first, so that nothing comes twice
      const text = await ask("prompt", { ...(await about(sessionID)), prompt });
      const id = `${parts.at(-1).id}m`; // parts are sorted by id
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    async "tool.execute.after"({ tool, sessionID }, result) {
      if (tool !== "bash" || !result?.metadata?.exit) return;
      const text = await ask("failure", { ...(await about(sessionID)), tool_name: tool, error: result.output });
      if (text) result.output += `\n\n${text}`;
    },
  };
}

export default { id: "dshmem", server };
