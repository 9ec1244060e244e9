-- The namespace's `meta` hash, and what it allows this call to do. docs/redis-keys.md describes the fields.

local call = ...
local redis, input, keys = call.redis, call.input, call.keys
local constants = require('constants')
local meta = require('recovery.meta')
local migration = lazy('store.migration')

local state = {
  epoch = 0, generation = 0, max_ttl = 0, began_at = 0, ends_at = 0, lost_until = 0, seeds_at = 0,
  opens_at = 0, ledger_until = 0, frozen_until = 0, cause = '', outcome = '',
  -- See recovery/roster.lua.
  roster = nil,
  -- The recovery under way, if any. See recovery/notice.lua.
  recovery = nil,

  -- These are not stored. `phase` is a `Phase` of src/coordinator/store.ts.
  phase = 'serving',
  rebuilding = false,
  paused = false,
  -- What ran out by this time may be ended.
  expiry_time = 0,
}

-- Returns the server's identity as it was last seen, or nil if the namespace is not stored.
function state.load()
  local values = meta.read()
  local format, cause, outcome, roster, recovery, run_id, history, evicted, naming, damaged =
    unpack(values, meta.NUMBERS + 1)
  if not format then return nil end
  for i = 1, meta.NUMBERS do state[meta.FIELDS[i]] = tonumber(values[i]) or 0 end
  state.cause, state.outcome = cause, outcome or ''
  state.roster = roster and cmsgpack.unpack(roster)
  state.recovery = recovery and cmsgpack.unpack(recovery)
  local known = { run_id = run_id, replication_id = history, evicted = evicted, sentinel_epoch = tonumber(naming),
    damaged = damaged }
  if format ~= constants.FORMAT then migration.run(format, known) end
  return known
end

-- Changes fields, here and in Redis.
function state.set(fields)
  local list = {}
  for field, value in pairs(fields) do
    state[field] = value
    if type(value) == 'table' then value = cmsgpack.pack(value) end
    list[#list + 1] = field
    list[#list + 1] = type(value) == 'number' and string.format('%d', value) or value
  end
  redis.call('HSET', keys.meta, unpack(list))
end

-- Has the next call begin a recovery.
function state.mark_damaged()
  redis.call('HSET', keys.meta, 'damaged', '1')
end

function state.work_out_phase()
  local member, recovery = state.roster.members[input.member], state.recovery
  state.rebuilding = recovery and recovery.rebuilding or false
  if recovery then
    state.phase = state.rebuilding and 'rebuilding' or 'asking'
  else
    state.phase = member and member.admitted and 'serving' or 'joining'
  end
  state.paused = state.phase ~= 'serving'
  -- In each of these cases a lease may have been renewed where this server does not show it.
  local frozen = input.inDoubt or state.phase == 'joining' or call.surely_past < state.frozen_until
  state.expiry_time = frozen and 0 or call.surely_past
end

return state
