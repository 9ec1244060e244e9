-- What Redis says of itself: which process this is, which history it continues, and what it has evicted.
-- The private Redis is not asked.

local call = ...

local function field(info, name)
  local _, last = string.find(info, '\n' .. name .. ':', 1, true)
  return last and string.match(info, '^[^\r]*', last + 1)
end

local info = call.input.durable and '' or call.redis.call('INFO', 'server', 'replication', 'stats')

return { info = info, field = field, run_id = field(info, 'run_id'), replication_id = field(info, 'master_replid'),
  evicted = field(info, 'evicted_keys') }
