-- Small values that expire: the counters of sequences, and when commands last began. They are fields of one hash, with
-- their ends in a sorted set, because a key with a TTL could be evicted early and unnoticed.

local call = ...
local redis, keys, now = call.redis, call.keys, call.now

local ttl_hash = {}

function ttl_hash.get(field)
  local ends_at = tonumber(redis.call('ZSCORE', keys.ttl_ends, field))
  return ends_at and ends_at > now and redis.call('HGET', keys.ttl_values, field)
end

function ttl_hash.keep(field, for_ms)
  redis.call('ZADD', keys.ttl_ends, now + for_ms, field)
end

function ttl_hash.set(field, value, for_ms)
  redis.call('HSET', keys.ttl_values, field, value)
  ttl_hash.keep(field, for_ms)
end

function ttl_hash.have_room(field, most)
  return redis.call('ZSCORE', keys.ttl_ends, field) or redis.call('ZCARD', keys.ttl_ends) < most
end

function ttl_hash.sweep()
  local lapsed = redis.call('ZRANGEBYSCORE', keys.ttl_ends, '-inf', now, 'LIMIT', '0', '1000')
  if #lapsed == 0 then return end
  call.budget = call.budget - #lapsed
  redis.call('HDEL', keys.ttl_values, unpack(lapsed))
  redis.call('ZREM', keys.ttl_ends, unpack(lapsed))
end

return ttl_hash
