-- Reads the namespace's `meta` hash. recovery/state.lua gives the values their meaning.

local call = ...

-- The first `NUMBERS` fields are numbers. The last goes into `call`, since a steady batch needs it and loads no state.
local meta = {
  NUMBERS = 10,
  FIELDS = {
    'epoch', 'generation', 'max_ttl', 'began_at', 'ends_at', 'lost_until', 'seeds_at', 'ledger_until', 'opens_at',
    'frozen_until',
    'format', 'cause', 'outcome', 'roster', 'recovery', 'run_id', 'history', 'evicted', 'naming', 'damaged',
    'watched_until',
  },
}

function meta.read()
  local values = call.redis.call('HMGET', call.keys.meta, unpack(meta.FIELDS))
  call.watched_until = tonumber(values[#values]) or 0
  return values
end

return meta
