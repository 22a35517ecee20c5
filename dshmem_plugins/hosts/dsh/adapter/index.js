// Connects dsh to a dshmem Python process, one JSON object a line. All memory logic is on the other side, in
// bridge.py, which describes the messages. Nothing here may throw into dsh, except a tool's own failure.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const name = 'dshmem'
export const inject = ['tools']

const PROMPT_ORDER = 3200 // where our text stands among that of other plugins
const START_TIMEOUT_MS = 15_000
const SNAPSHOT_TIMEOUT_MS = 2_000 // every turn waits for this
const AUTO_RECALL_TIMEOUT_MS = 800 // and for this
const MODEL_TIMEOUT_MS = 300_000
const NO_TIMEOUT_MS = 2 ** 31 - 1 // the longest timer; it still keeps Node running while a call waits
const MAX_LAST_WORDS = 300 // characters of standard error that explain a crash
const OPTIONAL_SERVICES = ['llm', 'systemPrompt']
// The names of environment variables that the Python process has no need to see.
const CREDENTIAL = /(KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL)S?$|API_?KEY|ACCESS_KEY/i

function warn(ctx, text) {
  ctx.logger?.warn(`dshmem: ${text}`)
}

// Returns the `command` that starts dshmem, and any `settings`. `dshmem install` leaves them in dshmem.json. If dsh
// itself added the adapter, we look for the Python installation that this file lies in.
function findLaunch() {
  const here = dirname(realpathSync(fileURLToPath(import.meta.url)))
  const launchFile = join(here, 'dshmem.json')
  if (existsSync(launchFile)) return JSON.parse(readFileSync(launchFile, 'utf8'))
  for (let folder = here; folder !== dirname(folder); folder = dirname(folder)) {
    for (const place of ['bin/dshmem', 'Scripts/dshmem.exe', '.venv/bin/dshmem']) {
      const program = join(folder, place)
      if (existsSync(program)) return { command: [program], isScript: true }
    }
  }
  return { command: ['dshmem'], isScript: true }
}

function childEnvironment(ctx, isScript) {
  const harmless = Object.entries(process.env).filter(([key]) => !CREDENTIAL.test(key))
  const environment = Object.fromEntries(harmless)
  if (isScript) {
    // A script cannot be given Python's -E, and these would put another project's packages in place of ours.
    delete environment.PYTHONPATH
    delete environment.PYTHONHOME
  }
  const home = ctx.get('dshHomePath')?.()
  if (home) environment.DSH_HOME = home
  return environment
}

// Returns the `text`, `usage` and finishing `reason` of one request to dsh's model.
async function streamAnswer(ctx, request) {
  const answer = { text: '' }
  const signal = AbortSignal.timeout(MODEL_TIMEOUT_MS)
  for await (const chunk of ctx.get('llm').stream({ ...request, signal })) {
    if (chunk.type === 'text-delta') answer.text += chunk.text
    if (chunk.type === 'usage') answer.usage = chunk.usage
    if (chunk.type === 'finish') answer.reason = chunk.reason
  }
  return answer
}

// Returns the model's answer to what Python asks, without thinking if the model allows that. A failure is an answer.
async function askModel(ctx, { system, text, maxTokens, provider, model }) {
  try {
    const selected = ctx.get('agentDefaultModel')?.currentSelection()
    const request = {
      provider: provider || selected?.provider,
      model: model || selected?.model,
      system,
      maxTokens,
      messages: [{ role: 'user', content: [{ type: 'text', text }] }],
    }
    const answer = await streamAnswer(ctx, { ...request, reasoningEffort: 'off' })
    if (answer.reason?.failure?.code !== 'UNSUPPORTED_REASONING_EFFORT') return answer
    return await streamAnswer(ctx, request)
  } catch (error) {
    return { reason: { failure: { message: String(error) } } }
  }
}

// One Python process, and the calls that wait for its replies. It exits when its standard input closes.
class BridgeProcess {
  isRunning = true
  #ctx
  #child
  #waiting = new Map() // from a call's id to the function that takes its reply
  #lastId = 0
  #unfinishedLine = ''
  #lastWords = ''

  constructor(ctx, config) {
    const { command, settings, isScript } = findLaunch()
    const [program, ...args] = command
    const child = spawn(program, [...args, 'dsh-bridge'], { env: childEnvironment(ctx, isScript), windowsHide: true })
    this.#ctx = ctx
    this.#child = child
    child.on('error', (error) => this.#onGone(error.message))
    child.on('exit', (code, signal) => this.#onGone(signal ?? `exit code ${code}`))
    child.stdin.on('error', () => {}) // the process has gone, which the two above report
    child.stdout.setEncoding('utf8').on('data', (text) => this.#onOutput(text))
    child.stderr.setEncoding('utf8').on('data', (text) => this.#onComplaint(text))
    // An idle process must not keep dsh from exiting.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) handle.unref?.()
    this.#send({ settings: { ...settings, ...config } })
  }

  call(method, params, timeoutMs, signal) {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId
      const timer = setTimeout(() => settle({ error: 'dshmem did not answer in time.' }), timeoutMs)
      const onAbort = () => settle({ error: 'The call was cancelled.' })
      const settle = (reply) => {
        clearTimeout(timer)
        signal?.removeEventListener('abort', onAbort)
        this.#waiting.delete(id)
        if ('error' in reply) reject(new Error(reply.error))
        else resolve(reply.result)
      }
      signal?.addEventListener('abort', onAbort)
      this.#waiting.set(id, settle)
      const off = OPTIONAL_SERVICES.filter((service) => !this.#ctx.get(service))
      this.#send({ id, method, params, off })
    })
  }

  stop() {
    this.#child.stdin.end()
  }

  #send(message) {
    this.#child.stdin.write(JSON.stringify(message) + '\n')
  }

  #onOutput(text) {
    const lines = (this.#unfinishedLine + text).split('\n')
    this.#unfinishedLine = lines.pop()
    for (const line of lines) {
      this.#onLine(line).catch((error) => warn(this.#ctx, `a line of output was ignored: ${error.message}`))
    }
  }

  async #onLine(line) {
    const message = JSON.parse(line)
    if (message.ask) {
      const result = await askModel(this.#ctx, message)
      this.#send({ answer: message.ask, result })
    } else {
      this.#waiting.get(message.id)?.(message) // nobody waits for a call that timed out
    }
  }

  #onComplaint(text) {
    this.#lastWords = (this.#lastWords + text).slice(-MAX_LAST_WORDS)
    warn(this.#ctx, text.trimEnd())
  }

  #onGone(why) {
    this.isRunning = false
    const error = `dshmem stopped (${why}). Try again, or run \`dshmem doctor\`. ${this.#lastWords}`
    for (const settle of this.#waiting.values()) settle({ error })
  }
}

// Returns the way to call Python. The process is started on demand, so also after a crash.
function connect(ctx, config) {
  let bridge = null
  return {
    async call(method, params, timeoutMs, signal) {
      signal?.throwIfAborted()
      if (!bridge?.isRunning) bridge = new BridgeProcess(ctx, config)
      return bridge.call(method, params, timeoutMs, signal)
    },
    stop() {
      bridge?.stop()
    },
  }
}

// Returns the `session` and `cwd` of the agent for which a call is made.
function describeCaller(ctx, agent) {
  const header = agent?.session?.header
  let cwd = header?.cwd
  try {
    cwd = ctx.get('workingDirectory')?.get(agent.session) ?? cwd
  } catch {
    // A call with no agent or no live session has only the folder that it started in.
  }
  return { session: header?.id, cwd }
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
    return python.call('call', params, NO_TIMEOUT_MS, execution?.signal)
  })
}

// The snapshot goes in as a variable's value, which dsh never interpolates, so {{braces}} in it stay text.
function addPrompt(ctx, prompt, python, guide) {
  const lastSnapshots = new WeakMap() // by agent, for a turn at which Python does not answer

  async function snapshotFor(agent) {
    try {
      const text = await python.call('snapshot', describeCaller(ctx, agent), SNAPSHOT_TIMEOUT_MS)
      if (agent) lastSnapshots.set(agent, text)
      return text
    } catch (error) {
      warn(ctx, `the snapshot was not renewed: ${error.message}`)
      return lastSnapshots.get(agent) ?? ''
    }
  }

  prompt.section({ name: 'dshmem:guide', order: PROMPT_ORDER, text: guide })
  prompt.variable('dshmem_snapshot', () => '')
  prompt.context({ name: 'dshmem:snapshot', order: PROMPT_ORDER, text: '{{dshmem_snapshot}}', required: true })
  ctx.on('system-prompt/assemble', async (assembly, { agent } = {}, next) => {
    try {
      assembly.variables.dshmem_snapshot = await snapshotFor(agent)
    } catch (error) {
      warn(ctx, `the snapshot was not added: ${error.message}`)
    }
    return next()
  })
}

// Returns a message with the facts that bear on what the person just typed, or null if there are none.
async function recallFor(ctx, python, agent, messages) {
  const { origin, version } = agent.session.header
  const typed = messages.filter((message) => message.source?.kind === 'user')
  const blocks = typed.flatMap((message) => message.content)
  const message = blocks.map((block) => block.text ?? '').join('\n')
  if (origin === 'subagent' || !message) return null
  const text = await python.call('auto_recall', { ...describeCaller(ctx, agent), message }, AUTO_RECALL_TIMEOUT_MS)
  if (!text) return null
  // The two formats of session log name a plugin differently.
  const source = version >= 4 ? { kind: 'plugin:dshmem' } : { kind: 'plugin', plugin: 'dshmem' }
  return { id: randomUUID(), role: 'user', source, content: [{ type: 'text', text }] }
}

function addAutoRecall(ctx, python) {
  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const decision = await next()
    try {
      if (decision.kind !== 'enter') return decision
      const recalled = await recallFor(ctx, python, agent, messages)
      if (recalled) return { ...decision, messages: [...decision.messages, recalled] }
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
    addAutoRecall(ctx, python)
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
