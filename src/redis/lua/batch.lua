-- Applies the commands of one batch, each stream's in order.

local call = ...
local redis, input, keys, now = call.redis, call.input, call.keys, call.now
local access = require('store.access')
local acquire = lazy('locks.acquire')
local changes = lazy('watch.changes')
local events = require('store.events')
local hints = lazy('store.hints')
local leases = require('leases.record')
local lifetime = lazy('leases.lifetime')
local open = lazy('leases.open')
local progress = lazy('recovery.progress')
local release = lazy('locks.release')
local reports = lazy('recovery.reports')
local roster = require('recovery.roster')
local state = require('recovery.state')
local sweep = lazy('store.sweep')
local uncontended = lazy('locks.uncontended')

local batch = {}
local commands = {}

-- How soon to look again while nothing may expire.
local FROZEN_SWEEP_MS = 250

-- Through a function, so that a batch with no acquire does not load the module.
function commands.acquire(...)
  acquire.all(...)
end

function commands.release(lease, ids)
  release.all(lease.id, ids)
  events.emit('released', lease.handle, 0, #ids)
end

local function apply_stream(handle, lease_id, stream, list)
  for _, command in ipairs(list) do
    local name = command[1]
    if name ~= 'keep_alive' then call.changed = true end
    if name == 'open' then
      open.lease(handle, lease_id, stream, unpack(command, 2))
    else
      local lease = leases.find(lease_id)
      if not lease then return events.emit('expired', handle, 0, 0) end
      -- The route and the handle tell apart two streams that were given one number.
      if lease.stream ~= stream or lease.handle ~= handle or lease.route ~= input.route then
        return events.emit('superseded', handle, 0, 0)
      end
      local apply = commands[name] or lifetime[name]
      apply(lease, unpack(command, 2))
    end
  end
end

-- In how many ms a sweep will have work, or -1 if the namespace has no leases.
local function next_sweep()
  if call.budget <= 0 then return 0 end
  local due = tonumber(redis.call('ZRANGE', keys.expiries, '0', '0', 'WITHSCORES')[2])
  if not due then return -1 end
  due = math.min(due, tonumber(redis.call('ZRANGE', keys.deadlines, '0', '0', 'WITHSCORES')[2]) or due)
  if state.expiry_time == 0 or state.phase == 'asking' then return math.max(FROZEN_SWEEP_MS, due - now) end
  return math.max(0, due - now)
end

local function apply_commands()
  if input.sweep then sweep.run() end
  for _, stream in ipairs(input.streams) do apply_stream(unpack(stream)) end
  -- The last holder may just have come back.
  if state.rebuilding then
    progress.advance()
    state.work_out_phase()
  end
end

-- Also returns until when the next batches may count as steady, if they may.
function batch.apply()
  local current = input.epoch == state.epoch
  local plain = current and not (state.paused or access.full or input.report)
  if plain and input.streams[1] and not call.short_cut_taken then uncontended.apply() end
  roster.attend()
  if current and input.report then reports.take(input.report) end
  if current and state.recovery then progress.advance() end
  local present = state.roster.members[input.member] ~= nil
  if present and not state.recovery then roster.tend() end
  state.work_out_phase()
  if input.invite then hints.wake(input.invite) end

  -- In doubt, the members may have gone to another primary, where nobody knows of a newcomer's renewals.
  local applied = current and present and state.phase ~= 'asking' and not (state.phase == 'joining' and input.inDoubt)
  -- Before any open in this batch, which the coordinator's question knows nothing of.
  local settled = applied and input.unsettled and not state.recovery and reports.settled(input.unsettled) or {}
  if applied then apply_commands() end
  if call.watched_until > now then changes.log() end
  local normal = present and not state.recovery
  return {
    applied and 1 or 0, next_sweep(), input.sweep and redis.call('EXISTS', keys.ttl_values) or 0, state.outcome,
    state.cause, normal and roster.standing() or {}, settled, events.list,
  }, applied and call.changed and not state.paused and roster.next_beat()
end

return batch
