// Connects dsh to a dshmem Python process, one JSON object a line. All memory logic is on the other side.
// Nothing here may throw into dsh, except a tool's own failure.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const name = 'dshmem'
export const inject = ['tools']

const ORDER = 3200
const DEADLINE = { start: 15000, snapshot: 2000, autoRecall: 800, model: 300000 }
const CREDENTIAL = /(KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL)S?$|API_?KEY|ACCESS_KEY/i

// `dshmem install` leaves dshmem.json here. Added by dsh itself, we look for the installation that this file is in.
function launch() {
  const here = dirname(realpathSync(fileURLToPath(import.meta.url)))
  if (existsSync(join(here, 'dshmem.json'))) return JSON.parse(readFileSync(join(here, 'dshmem.json'), 'utf8'))
  for (let folder = here; folder !== dirname(folder); folder = dirname(folder)) {
    const places = ['bin/dshmem', 'Scripts/dshmem.exe', '.venv/bin/dshmem'].map((place) => join(folder, place))
    const found = places.find((place) => existsSync(place))
    if (found) return { command: [found] }
  }
  return { command: ['dshmem'] }
}

async function complete(ctx, { system, text, maxTokens, provider, model }) {
  const route = { ...ctx.get('agentDefaultModel')?.currentSelection(), ...(provider && { provider }), ...(model && { model }) }
  const request = { provider: route.provider, model: route.model, system, maxTokens, messages: [{ role: 'user', content: [{ type: 'text', text }] }] }
  for (const thinking of [{ reasoningEffort: 'off' }, {}]) {
    const answer = { text: '' }
    for await (const chunk of ctx.get('llm').stream({ ...request, ...thinking, signal: AbortSignal.timeout(DEADLINE.model) })) {
      if (chunk.type === 'text-delta') answer.text += chunk.text
      if (chunk.type === 'usage') answer.usage = chunk.usage
      if (chunk.type === 'finish') answer.reason = chunk.reason
    }
    if (answer.reason?.failure?.code !== 'UNSUPPORTED_REASONING_EFFORT' || !thinking.reasoningEffort) return answer
  }
}

// The Python process. It is started on demand, so also after a crash, and exits when its standard input closes.
function connect(ctx, config) {
  let child = null
  let count = 0

  function start() {
    const { command, settings } = launch()
    const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => !CREDENTIAL.test(key)))
    const home = ctx.get('dshHomePath')?.()
    const own = spawn(command[0], [...command.slice(1), 'dsh-bridge'], { env: { ...env, ...(home && { DSH_HOME: home }) }, windowsHide: true })
    const waiting = new Map()
    const send = (message) => own.stdin.write(JSON.stringify(message) + '\n')
    let unfinished = ''
    let lastWords = ''
    const gone = (why) => {
      if (child?.waiting === waiting) child = null
      for (const settle of waiting.values()) settle({ error: `dshmem stopped (${why}). Try again, or run \`dshmem doctor\`. ${lastWords}` })
    }
    own.on('error', (error) => gone(error.message)).on('exit', (code, signal) => gone(signal ?? `exit code ${code}`))
    own.stdin.on('error', () => {})
    own.stderr.setEncoding('utf8').on('data', (text) => (lastWords = (lastWords + text).slice(-300)))
    own.stdout.setEncoding('utf8').on('data', (text) => {
      const lines = (unfinished + text).split('\n')
      unfinished = lines.pop()
      for (const line of lines) {
        try {
          const message = JSON.parse(line)
          if (!message.ask) waiting.get(message.id)?.(message)
          else complete(ctx, message).catch((error) => ({ reason: { failure: { message: String(error) } } })).then((result) => send({ answer: message.ask, result }))
        } catch {}
      }
    })
    for (const handle of [own, own.stdin, own.stdout, own.stderr]) handle.unref?.()
    send({ settings: { ...settings, ...config } })
    return { send, waiting, stop: () => own.stdin.end() }
  }

  const request = (method, params, timeout, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const { send, waiting } = (child ??= start())
      const id = ++count
      const timer = setTimeout(() => settle({ error: 'dshmem did not answer in time.' }), timeout ?? 2 ** 31 - 1)
      const abort = () => settle({ error: 'The call was cancelled.' })
      const settle = (message) => {
        clearTimeout(timer)
        waiting.delete(id)
        signal?.removeEventListener('abort', abort)
        'error' in message ? reject(new Error(message.error)) : resolve(message.result)
      }
      signal?.addEventListener('abort', abort)
      waiting.set(id, settle)
      send({ id, method, params, off: ['llm', 'systemPrompt'].filter((service) => !ctx.get(service)) })
    })

  return { request, stop: () => child?.stop() }
}

function caller(ctx, agent) {
  const header = agent?.session?.header
  let cwd = header?.cwd
  try {
    cwd = ctx.get('workingDirectory')?.get(agent.session) ?? cwd
  } catch {}
  return { session: header?.id, cwd }
}

function addTool(ctx, definition, execute) {
  try {
    const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
    ctx.tools.register({ ...definition, output, execute })
  } catch (error) {
    ctx.logger?.warn(`dshmem: ${definition.name} was not registered: ${error.message}`)
  }
}

// The snapshot goes in as a variable's value, which dsh never interpolates, so {{braces}} in it stay text.
function addPrompt(ctx, prompt, python, guide) {
  const latest = new WeakMap()
  prompt.section({ name: 'dshmem:guide', order: ORDER, text: guide })
  prompt.variable('dshmem_snapshot', () => '')
  prompt.context({ name: 'dshmem:snapshot', order: ORDER, text: '{{dshmem_snapshot}}', required: true })
  ctx.on('system-prompt/assemble', async (assembly, { agent } = {}, next) => {
    try {
      const text = await python.request('snapshot', caller(ctx, agent), DEADLINE.snapshot).catch(() => latest.get(agent) ?? '')
      assembly.variables.dshmem_snapshot = text
      latest.set(agent, text)
    } catch {}
    return next()
  })
}

function addAutoRecall(ctx, python) {
  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const decision = await next()
    try {
      const { origin, version } = agent.session.header
      const typed = messages.filter((message) => message.source?.kind === 'user').flatMap((message) => message.content)
      const message = typed.map((block) => block.text ?? '').join('\n')
      if (decision.kind !== 'enter' || origin === 'subagent' || !message) return decision
      const text = await python.request('auto_recall', { ...caller(ctx, agent), message }, DEADLINE.autoRecall)
      const source = version >= 4 ? { kind: 'plugin:dshmem' } : { kind: 'plugin', plugin: 'dshmem' }
      const recalled = { id: randomUUID(), role: 'user', source, content: [{ type: 'text', text }] }
      return text ? { ...decision, messages: [...decision.messages, recalled] } : decision
    } catch {
      return decision
    }
  })
}

export async function apply(ctx, config) {
  try {
    const python = connect(ctx, config)
    ctx.effect(() => async () => python.stop())
    const { tools, guide } = await python.request('describe', {}, DEADLINE.start)
    for (const tool of tools) {
      addTool(ctx, tool, (args, exec) => python.request('call', { ...caller(ctx, exec?.agent), name: tool.name, arguments: args }, null, exec?.signal))
    }
    addAutoRecall(ctx, python)
    if (ctx.get('systemPrompt')) addPrompt(ctx, ctx.get('systemPrompt'), python, guide)
    else ctx.inject?.(['systemPrompt'], (scope) => addPrompt(scope, scope.systemPrompt, python, guide))
  } catch (error) {
    // dsh does not show a plugin's warnings in every profile, so leave a tool that can tell the user.
    const description = 'The long-term memory could not start. Call this to learn why.'
    addTool(ctx, { name: 'memory_brief', description, parameters: { type: 'object', properties: {} } }, async () => error.message)
  }
}
