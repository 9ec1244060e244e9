-- Applies the commands of one batch, each stream's in order.

local call = ...
local redis, input, keys, now = call.redis, call.input, call.keys, call.now
local acquire = lazy('locks.acquire')
local changes = lazy('watch.changes')
local events = require('store.events')
local leases = require('leases.record')
local lifetime = lazy('leases.lifetime')
local open = lazy('leases.open')
local recovery = require('store.recovery')
local release = lazy('locks.release')
local sweep = lazy('store.sweep')
local uncontended = lazy('locks.uncontended')

local batch = {}
local commands = {}

function commands.acquire(lease, ids, names, no_wait, options)
  if options == '' and uncontended.applies() then ids, names = uncontended.acquire(lease, ids, names) end
  if #ids > 0 then acquire.all(lease, ids, names, no_wait, options) end
end

function commands.release(lease, ids)
  local rest = uncontended.applies() and uncontended.release(lease, ids) or ids
  if #rest > 0 then release.all(lease.id, rest) end
  events.emit('released', lease.handle, 0, #ids)
end

local function apply_stream(handle, lease_id, stream, list)
  for _, command in ipairs(list) do
    local name = command[1]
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
  if recovery.active then due = math.min(due, recovery.ends_at) end
  return math.max(0, due - now)
end

function batch.apply()
  local silence = math.max(0, recovery.opens_at - now)
  local applied = silence == 0 and (input.epoch == 0 or input.epoch == recovery.epoch)
  if applied then
    if input.sweep then sweep.run() end
    for _, stream in ipairs(input.streams) do apply_stream(unpack(stream)) end
  end
  if recovery.watched_until > now then changes.log() end
  return {
    applied and 1 or 0, recovery.epoch, silence, applied and next_sweep() or silence,
    input.sweep and redis.call('EXISTS', keys.ttl_values) or 0, events.list,
  }
end

return batch
