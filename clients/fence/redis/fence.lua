-- Runs commands in one step with the check of a token.
--
-- KEYS  the fence's hash, and then every key that the commands use
-- ARGV  the token; a count and that many resource names; then for each command, a count and that many words
--
-- Returns { 1, the commands' replies }, or { 0, the resource, its highest token } having changed nothing.

local token, names = ARGV[1], tonumber(ARGV[2])

for i = 3, 2 + names do
  local known = redis.call('HMGET', KEYS[1], 'fence:' .. ARGV[i], 'fence-floor')
  local highest = string.match(known[1] or known[2] or '0', '^%d+')
  if tonumber(token) < tonumber(highest) then return { 0, ARGV[i], highest } end
end
for i = 3, 2 + names do redis.call('HSET', KEYS[1], 'fence:' .. ARGV[i], token .. ' ' .. redis.call('TIME')[1]) end

local replies, at = {}, 3 + names
while ARGV[at] do
  local words = tonumber(ARGV[at])
  replies[#replies + 1] = redis.call(unpack(ARGV, at + 1, at + words))
  at = at + words + 1
end
return { 1, replies }
