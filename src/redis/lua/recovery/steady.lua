-- Spares most batches the work of notice.lua and roster.lua. A batch that has passed those is given a fingerprint of
-- all that they read. While the fingerprint stays the same, they would pass again and have nothing to do.

local call = ...
local input, now = call.input, call.now
local identity = require('store.identity')
local meta = require('recovery.meta')
local tokens = require('store.tokens')

local steady = {}

function steady.fingerprint()
  local values = meta.read()
  for i = 1, #values do values[i] = values[i] or '' end
  local server = input.durable and input.lineage or identity.run_id .. identity.replication_id .. identity.evicted
  return call.redis.sha1hex(table.concat(values, '\n') .. server .. input.sentinelEpoch)
end

-- `from` and `to` are the times between which the caller's entry on the roster needs no writing.
function steady.holds(fingerprint, from, to)
  return now >= from and now < to and tokens.load() and tokens.last >= input.lastToken
    and steady.fingerprint() == fingerprint
end

return steady
