// Connects dsh to a dshmem Python process. All memory logic is on the other side, in bridge.py.
// Nothing here may throw into dsh, except a tool's own failure.
import { randomUUID } from 'node:crypto'
import { connect, warn } from './python.js'

export const name = 'dshmem'
export const inject = ['tools']

const PROMPT_ORDER = 3200 // where our text stands among that of other plugins
const START_TIMEOUT_MS = 25_000 // dsh's SDK waits 30 s for the whole start
const TOOL_TIMEOUT_MS = 30_000
const ORGANIZE_TIMEOUT_MS = 3_600_000 // a run may ask the model many times
const NEW_SNAPSHOT_TIMEOUT_MS = 20_000 // a session's first step waits for this, and the first after a compaction
const INDEX_WAIT_SECONDS = 15 // of that time, for a large memory's facts to be indexed
const STEP_WAIT_MS = 2_000 // any other step waits so long for its snapshot, and so long for what is recalled
const RECALL_TIMEOUT_MS = 120_000 // what is recalled too late for its step goes to a later one
// dsh's shell tools end their output with such a line when the command failed, but do not call that an error.
const FAILED_COMMAND = /(^|\n)\[(exit code: -?[1-9]\d*|killed by signal: \w+)\]\s*$/
const LAST_LINE_LENGTH = 100 // characters, in which that line is looked for
const SHELL_LABELS = /^\[(stderr|exit code: -?\d+)\]$/gm // lines of those tools that say nothing of the cause
const PRESETS_WITH_INSTRUCTIONS = ['standard', 'ptc', 'cordis']

// Whether dsh itself hands this agent AGENTS.md and its like. If that cannot be told, it is taken not to.
function loadsInstructions(ctx, agent) {
  try {
    const preset = ctx.get('agentPresets')?.composedPreset(agent.ctx)
    if (preset) return PRESETS_WITH_INSTRUCTIONS.includes(preset)
    return [...ctx.registry.values()].some((plugin) => plugin.name === 'agent-instructions')
  } catch {
    return false
  }
}

// Returns what Python needs to know of the agent for which a call is made.
function describeCaller(ctx, agent) {
  const header = agent?.session?.header
  let cwd = header?.cwd
  try {
    cwd = ctx.get('workingDirectory')?.get(agent.session) ?? cwd
  } catch {
    // A call with no agent or no live session has only the folder that it started in.
  }
  return { session: header?.id, cwd, loadsInstructions: loadsInstructions(ctx, agent) }
}

function addTool(ctx, definition, execute) {
  const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
  try {
    ctx.tools.register({ ...definition, output, execute })
  } catch (error) {
    warn(ctx, `${definition.name} was not registered: ${error.message}`)
  }
}

function addMemoryTool(ctx, python, tool) {
  addTool(ctx, tool, (args, execution) => {
    const params = { ...describeCaller(ctx, execution?.agent), name: tool.name, arguments: args }
    const timeoutMs = tool.name === 'memory_organize' ? ORGANIZE_TIMEOUT_MS : TOOL_TIMEOUT_MS
    return python.call('call', params, timeoutMs, execution?.signal)
  })
}

// The snapshot of each session.
class Snapshots {
  #ctx
  #python
  #last = new WeakMap() // by session, for a step at which Python does not answer
  #compacted = new WeakSet() // the sessions that have been compacted since their last snapshot

  constructor(ctx, python) {
    this.#ctx = ctx
    this.#python = python
  }

  onCompaction(session) {
    this.#compacted.add(session)
    this.#last.delete(session)
  }

  needsNew(session) {
    return !this.#last.has(session)
  }

  async textFor(agent) {
    const session = agent?.session ?? this // a prompt may be assembled for no agent
    const isNew = this.needsNew(session)
    const params = {
      ...describeCaller(this.#ctx, agent),
      compacted: this.#compacted.has(session),
      waitSeconds: isNew ? INDEX_WAIT_SECONDS : 0,
    }
    try {
      this.#last.set(session, await (isNew ? this.#askPatiently(params) : this.#ask(params, STEP_WAIT_MS)))
      this.#compacted.delete(session)
    } catch (error) {
      warn(this.#ctx, `the snapshot was not renewed: ${error.message}`)
      if (isNew) this.#last.set(session, '') // so that only one step waits long
    }
    return this.#last.get(session)
  }

  #ask(params, timeoutMs) {
    return this.#python.call('snapshot', params, timeoutMs)
  }

  async #askPatiently(params) {
    try {
      return await this.#ask(params, NEW_SNAPSHOT_TIMEOUT_MS)
    } catch (error) {
      if (this.#python.isRunning) throw error
      return this.#ask(params, NEW_SNAPSHOT_TIMEOUT_MS) // of a new process, after a crash or a freeze
    }
  }
}

// The snapshot goes in as a variable's value, which dsh never interpolates, so {{braces}} in it stay text.
function addPrompt(ctx, prompt, python, guide) {
  const snapshots = new Snapshots(ctx, python)
  const assemblies = new WeakMap() // by agent, the prompt of its latest step

  async function fill(assembly, agent) {
    try {
      assembly.variables.dshmem_snapshot = await snapshots.textFor(agent)
      if (agent) assemblies.set(agent, assembly)
    } catch (error) {
      warn(ctx, `the snapshot was not added: ${error.message}`)
    }
  }

  prompt.section({ name: 'dshmem:guide', order: PROMPT_ORDER, text: guide })
  prompt.variable('dshmem_snapshot', () => '')
  prompt.context({ name: 'dshmem:snapshot', order: PROMPT_ORDER, text: '{{dshmem_snapshot}}', required: true })
  ctx.on('system-prompt/assemble', async (assembly, { agent } = {}, next) => {
    await fill(assembly, agent)
    return next()
  })
  ctx.on('session/event', (session, event) => {
    if (event.type === 'compaction/summary') snapshots.onCompaction(session)
  })
  // dsh compacts by itself after it has assembled a step's prompt, but before it reads the variables.
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    if (assemblies.has(agent) && snapshots.needsNew(agent.session)) await fill(assemblies.get(agent), agent)
    return next()
  })
}

function textOf(blocks) {
  return blocks.map((block) => block.text ?? '').join('\n')
}

// Returns what the person has just typed. A sub-agent's task, a reminder or a summary is none of that.
function typedText(agent, messages) {
  if (agent.session.header.origin === 'subagent') return ''
  return textOf(messages.filter((message) => message.source?.kind === 'user').flatMap((message) => message.content))
}

// Returns the output of a tool call if it failed, and else ''. A call that the person stopped has not failed.
function failureText(execution, result) {
  if (execution.signal?.aborted) return ''
  const output = textOf(result.content ?? [])
  const hasFailed = result.isError || FAILED_COMMAND.test(output.slice(-LAST_LINE_LENGTH))
  return hasFailed ? output.replace(SHELL_LABELS, '') : ''
}

// What Python recalls for one agent. It tells a session each thing once, so a late answer is kept for the next step.
class Recalls {
  #pending = []
  #texts = []

  add(answer) {
    this.#pending.push(answer.then((text) => text && this.#texts.push(text)))
  }

  async take() {
    let timer
    const timeUp = new Promise((resolve) => (timer = setTimeout(resolve, STEP_WAIT_MS)))
    await Promise.race([Promise.all(this.#pending.splice(0)), timeUp])
    clearTimeout(timer)
    return this.#texts.splice(0).join('\n')
  }
}

function pluginMessage(agent, text) {
  // The two formats of session log name a plugin differently.
  const source = agent.session.header.version >= 4 ? { kind: 'plugin:dshmem' } : { kind: 'plugin', plugin: 'dshmem' }
  return { id: randomUUID(), role: 'user', source, content: [{ type: 'text', text }] }
}

// Has each step told what bears on the person's message, and the lessons that match a call that has just failed.
function addRecall(ctx, python, ownTools) {
  const recalls = new WeakMap() // by agent

  function ask(agent, method, params) {
    if (!recalls.has(agent)) recalls.set(agent, new Recalls())
    const answer = python.call(method, { ...describeCaller(ctx, agent), ...params }, RECALL_TIMEOUT_MS)
    recalls.get(agent).add(answer.catch((error) => warn(ctx, `${method} was skipped: ${error.message}`)))
  }

  ctx.on('tools/result', (execution, result) => {
    if (!execution.agent || ownTools.includes(execution.name)) return
    const output = failureText(execution, result)
    if (output) ask(execution.agent, 'recall_lessons', { output })
  })
  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const decision = await next()
    try {
      if (decision.kind !== 'enter') return decision
      const message = typedText(agent, messages)
      if (message) ask(agent, 'auto_recall', { message })
      const text = await recalls.get(agent)?.take()
      if (text) return { ...decision, messages: [...decision.messages, pluginMessage(agent, text)] }
    } catch (error) {
      warn(ctx, `auto-recall was skipped: ${error.message}`)
    }
    return decision
  })
}

export async function apply(ctx, config) {
  try {
    const python = connect(ctx, config)
    ctx.effect(() => async () => python.stop())
    const { tools, guide } = await python.call('describe', {}, START_TIMEOUT_MS)
    for (const tool of tools) addMemoryTool(ctx, python, tool)
    const toolNames = tools.map((tool) => tool.name)
    addRecall(ctx, python, toolNames)
    const prompt = ctx.get('systemPrompt')
    if (prompt) addPrompt(ctx, prompt, python, guide)
    else ctx.inject?.(['systemPrompt'], (scope) => addPrompt(scope, scope.systemPrompt, python, guide))
  } catch (error) {
    // dsh does not show a plugin's warnings in every profile, so leave a tool that can tell the user.
    const description = 'The long-term memory could not start. Call this to learn why.'
    const parameters = { type: 'object', properties: {} }
    addTool(ctx, { name: 'memory_brief', description, parameters }, async () => error.message)
  }
}
