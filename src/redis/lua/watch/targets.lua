-- Whether a lock is watched. Every lock of a namespace with a watch is asked about, so the targets are read only once.

local call = ...
local redis, keys = call.redis, call.keys

local targets = {}

local FEW_NAMES = 32

local names, prefixes, lengths = {}, {}, {}
local listed = redis.call('ZRANGE', keys.watched_names, '0', FEW_NAMES)
for i = 1, #listed do names[listed[i]] = true end
local has_more = #listed > FEW_NAMES

local known_lengths = {}
for _, prefix in ipairs(redis.call('ZRANGEBYSCORE', keys.watched_prefixes, string.format('%d', call.now), '+inf')) do
  if not known_lengths[#prefix] then lengths[#lengths + 1] = #prefix end
  prefixes[prefix], known_lengths[#prefix] = true, true
end

function targets.include(name)
  for i = 1, #lengths do
    if prefixes[string.sub(name, 1, lengths[i])] then return true end
  end
  if has_more and names[name] == nil then names[name] = redis.call('ZSCORE', keys.watched_names, name) end
  return names[name]
end

return targets
