-- Forgets one page of unused resources, and raises the floor that any unknown resource answers to.
--
-- KEYS  the fence's hash
-- ARGV  for how many seconds a resource has been unused; a cursor, which starts and ends as 0
--
-- Returns { the next cursor, how many were forgotten }.

local cutoff = redis.call('TIME')[1] - ARGV[1]
local cursor, fields = unpack(redis.call('HSCAN', KEYS[1], ARGV[2], 'MATCH', 'fence:*', 'COUNT', '500'))
local floor, count = tonumber(redis.call('HGET', KEYS[1], 'fence-floor')) or 0, 0
for i = 1, #fields, 2 do
  local token, used_at = string.match(fields[i + 1], '^(%d+) (%d+)$')
  -- Tokens follow the clock in microseconds. One that is far ahead is a mistake, and must not lift the floor.
  if token and tonumber(used_at) <= cutoff and tonumber(token) < (cutoff + 1) * 1000000 then
    floor, count = math.max(floor, tonumber(token)), count + 1
    redis.call('HSET', KEYS[1], 'fence-floor', string.format('%d', floor))
    redis.call('HDEL', KEYS[1], fields[i])
  end
end
return { cursor, count }
