-- Tells coordinators that a log has news, so that they need not poll it. A `topic` is one of src/coordinator/news.ts.
--
-- Whoever reads the log asks for a hint, and the next change uses that request up. So there are no more hints than
-- reads, however fast the log grows.

local call = ...
local redis, input, keys = call.redis, call.input, call.keys
local hints = lazy('store.hints')
local state = require('recovery.state')

local news = {}

local function field(topic)
  return 'hint_' .. topic
end

local function is_wanted(topic)
  return redis.call('HGET', keys.meta, field(topic))
end

-- An idle read must write nothing, since the private Redis syncs every write.
function news.request(topic)
  if not is_wanted(topic) then redis.call('HSET', keys.meta, field(topic), '1') end
end

function news.withdraw(topic)
  redis.call('HDEL', keys.meta, field(topic))
end

function news.announce(topic)
  if not is_wanted(topic) then return end
  news.withdraw(topic)
  for id in pairs(state.roster.members) do hints.publish(id, input.namespace .. ' ' .. topic) end
end

return news
