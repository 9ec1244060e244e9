-- Reads the namespace's `meta` hash. recovery/state.lua gives the values their meaning.

local call = ...

-- The first `NUMBERS` fields are numbers.
local meta = {
  NUMBERS = 11,
  FIELDS = {
    'epoch', 'generation', 'max_ttl', 'watched_until', 'began_at', 'ends_at', 'lost_until', 'seeds_at', 'ledger_until',
    'opens_at', 'frozen_until',
    'format', 'cause', 'outcome', 'roster', 'recovery', 'run_id', 'history', 'evicted', 'naming', 'damaged',
  },
}

function meta.read()
  local values = call.redis.call('HMGET', call.keys.meta, unpack(meta.FIELDS))
  call.watched_until = tonumber(values[4]) or 0
  return values
end

return meta
