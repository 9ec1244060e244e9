-- Runs a batch or an operation, after every check that Redis has forgotten nothing.

local call = ...
local input = call.input
local batch = lazy('batch')
local journal = lazy('store.journal')
local notice = require('recovery.notice')
local progress = lazy('recovery.progress')
local refusals = lazy('store.refusals')
local state = require('recovery.state')
local steady = lazy('recovery.steady')
local tokens = require('store.tokens')

local checked = {}

local function run_operation()
  journal.begin()
  call.repair = journal.undo
  local allowed = state.phase ~= 'asking' and (input.reads or state.phase ~= 'joining')
  if not allowed or input.epoch ~= state.epoch then return cjson.encode(refusals.of('RECOVERING')) end
  return cjson.encode(require(input.module)[input.action]())
end

function checked.run()
  notice.check()
  call.repair = state.mark_damaged
  local result, steady_until
  if input.module then result = run_operation() else result, steady_until = batch.apply() end
  local pause = state.paused and cjson.encode(progress.describe()) or ''
  for _, flush in ipairs(call.flushes) do flush() end
  if input.module then call.changed = not input.reads and journal.has_written() end
  tokens.flush()
  local counts = call.counts and cjson.encode(call.counts) or ''
  if input.module then journal.commit() end
  return { tokens.last, state.epoch, call.now, state.phase, pause, counts, result,
    steady_until and { steady.fingerprint(), call.now, steady_until } or {} }
end

return checked
