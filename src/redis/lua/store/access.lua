-- Makes sure, before anything changes, that this server will take all of the script's writes. A script is not rolled
-- back, so a refusal halfway would leave half a change.

local call = ...
local redis, keys = call.redis, call.keys

local access = { full = false }

function access.check()
  -- This writes nothing, but Redis judges it as a write: a replica, a failing disk or a migrating slot refuses it.
  local reply = redis.pcall('SET', keys.absent, '', 'XX')
  if type(reply) ~= 'table' then return end
  if string.sub(reply.err, 1, 3) ~= 'OOM' then error({ unavailable = reply.err }) end
  access.full = true
  -- Once one write has passed, a full Redis lets the rest through. Keepalives and releases need that.
  redis.call('DEL', keys.absent)
end

return access
