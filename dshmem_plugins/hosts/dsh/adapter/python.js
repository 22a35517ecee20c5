// The dshmem Python process that the adapter talks to, one JSON object a line: starting it, calling it, lending it
// dsh's model, and ending it if it freezes. bridge.py describes the messages.
import { spawn } from 'node:child_process'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const MODEL_TIMEOUT_MS = 300_000
const PING_INTERVAL_MS = 1_000
// A busy process answers pings between its calls, and a frozen one does not. Pings are counted, not seconds, so that
// a machine that slept does not make it look frozen.
const MAX_MISSED_PINGS = 10
const MAX_MISSED_PINGS_AT_START = 20
const MAX_LAST_WORDS = 300 // characters of standard error that explain a crash
const OPTIONAL_SERVICES = ['llm', 'systemPrompt']
// The names of environment variables that the Python process has no need to see.
const CREDENTIAL = /(KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL)S?$|API_?KEY|ACCESS_KEY/i

export function warn(ctx, text) {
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
  #pinging
  #missedPings = 0
  #maxMissedPings = MAX_MISSED_PINGS_AT_START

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
    this.#pinging = setInterval(() => this.#ping(), PING_INTERVAL_MS)
    // An idle process must not keep dsh from exiting.
    for (const handle of [child, child.stdin, child.stdout, child.stderr, this.#pinging]) handle.unref?.()
    this.#send({ settings: { ...settings, ...config } })
  }

  call(method, params, timeoutMs, signal) {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId
      const tooLate = `dshmem did not answer within ${timeoutMs / 1000} s, and may still finish. Try again later.`
      const timer = setTimeout(() => settle({ error: tooLate }), timeoutMs)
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

  #ping() {
    if (this.#waiting.size === 0 && this.#missedPings === 0) return
    if (this.#missedPings < this.#maxMissedPings) {
      this.#missedPings += 1
      this.#send({ ping: true })
    } else {
      this.#child.kill('SIGKILL') // a write that is cut off is safe
      this.#onGone('it froze and was ended')
    }
  }

  #onOutput(text) {
    this.#missedPings = 0
    this.#maxMissedPings = MAX_MISSED_PINGS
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
      this.#waiting.get(message.id)?.(message) // nobody waits for a pong, or for a call that timed out
    }
  }

  #onComplaint(text) {
    this.#lastWords = (this.#lastWords + text).slice(-MAX_LAST_WORDS)
    warn(this.#ctx, text.trimEnd())
  }

  #onGone(why) {
    this.isRunning = false
    clearInterval(this.#pinging)
    const error = `dshmem stopped (${why}). Try again, or run \`dshmem doctor\`. ${this.#lastWords}`
    for (const settle of this.#waiting.values()) settle({ error })
  }
}

// Returns the way to call Python. The process is started on demand, so also after a crash or a freeze.
export function connect(ctx, config) {
  let bridge = null
  return {
    async call(method, params, timeoutMs, signal) {
      signal?.throwIfAborted()
      if (!bridge?.isRunning) bridge = new BridgeProcess(ctx, config)
      return bridge.call(method, params, timeoutMs, signal)
    },
    get isRunning() {
      return Boolean(bridge?.isRunning)
    },
    stop() {
      bridge?.stop()
    },
  }
}
