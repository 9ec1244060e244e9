-- Every lock's waiters, in one sorted set that is ordered by text: name, then arrival.
--
-- Arrivals are numbered across the namespace, so any two requests stand in the same order in every queue.

local queue = {}

-- The length comes first so that no name's range takes in another's.
local function queue_prefix(name)
  return #name .. ':' .. name
end

local function queue_entry(lock, request)
  return queue_prefix(lock.name) .. string.format(':%016d:', request.arrival) .. requests.reference(request)
end

function queue.join(lock, request)
  redis.call('ZADD', keys.queue, '0', queue_entry(lock, request))
  lock.waiters = lock.waiters + 1
end

function queue.leave(lock, request)
  redis.call('ZREM', keys.queue, queue_entry(lock, request))
  lock.waiters = lock.waiters - 1
end

function queue.first(lock)
  local start = queue_prefix(lock.name)
  local entries = redis.call('ZRANGEBYLEX', keys.queue, '[' .. start .. ':', '(' .. start .. ';', 'LIMIT', '0', '1')
  return requests.follow(entries[1], #start + #':0000000000000000:' + 1)
end

function queue.position(lock, request)
  return redis.call('ZLEXCOUNT', keys.queue, '[' .. queue_prefix(lock.name) .. ':', '[' .. queue_entry(lock, request))
end
