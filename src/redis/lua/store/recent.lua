-- Lists of the latest events of one kind. Nothing depends on them, so it does no harm if Redis evicts one.

local call = ...
local redis = call.redis
local access = require('store.access')

local recent = {}

-- Returns a table. What is added to it joins the list at the end of the call, unless Redis is full.
function recent.list(key, most, kept_ms)
  local entries = {}
  table.insert(call.flushes, function()
    if #entries == 0 or access.full then return end
    redis.call('RPUSH', key, unpack(entries))
    redis.call('LTRIM', key, -most, '-1')
    redis.call('PEXPIRE', key, kept_ms)
  end)
  return entries
end

return recent
