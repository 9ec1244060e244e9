-- Small values that lapse: the counters of sequences, and when commands last began. They are fields of one hash, with
-- their ends in a sorted set, because a key with a TTL could be evicted early and unnoticed.

local memos = {}

function memos.get(field)
  local ends_at = tonumber(redis.call('ZSCORE', keys.memo_ends, field))
  return ends_at and ends_at > now and redis.call('HGET', keys.memos, field)
end

function memos.keep(field, for_ms)
  redis.call('ZADD', keys.memo_ends, now + for_ms, field)
end

function memos.set(field, value, for_ms)
  redis.call('HSET', keys.memos, field, value)
  memos.keep(field, for_ms)
end

function memos.have_room(field, most)
  return redis.call('ZSCORE', keys.memo_ends, field) or redis.call('ZCARD', keys.memo_ends) < most
end

function memos.sweep()
  local lapsed = redis.call('ZRANGEBYSCORE', keys.memo_ends, '-inf', now, 'LIMIT', '0', '1000')
  if #lapsed == 0 then return end
  chores.spend(#lapsed)
  redis.call('HDEL', keys.memos, unpack(lapsed))
  redis.call('ZREM', keys.memo_ends, unpack(lapsed))
end
