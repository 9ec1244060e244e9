-- What follows from the server's identity, and how much memory it has left.

local call = ...
local redis, input = call.redis, call.input
local identity = require('store.identity')

local server = {}

local info_field = identity.field
local SHORT_OF_MEMORY = 0.7

-- The replication id also changes when a first replica attaches or the backlog is freed. Those lose nothing, and
-- leave the previous id at zeros.
function server.was_promoted()
  return string.find(info_field(identity.info, 'master_replid2'), '[^0]') ~= nil
end

-- A caller with a plain address knows no Sentinel epoch, and leaves the stored one as it is.
function server.sentinel_epoch(stored)
  return input.sentinelEpoch > 0 and input.sentinelEpoch or stored or 0
end

function server.named_again(stored)
  return server.sentinel_epoch(stored) ~= stored
end

-- How many replicas keep up. Each answers once a second.
function server.replicas()
  local count = 0
  for lag in string.gmatch(identity.info, 'state=online,offset=%d+,lag=(%-?%d+)') do
    if tonumber(lag) <= 2 then count = count + 1 end
  end
  return count
end

function server.evicts_any_key()
  local info = redis.call('INFO', 'memory')
  return info_field(info, 'maxmemory') ~= '0' and string.find(info_field(info, 'maxmemory_policy'), '^allkeys') ~= nil
end

-- Whether so little is left under `maxmemory` that what is not essential must go unwritten.
function server.is_short_of_memory()
  if server.short == nil then
    local info = redis.call('INFO', 'memory')
    local limit = tonumber(info_field(info, 'maxmemory')) or 0
    server.short = limit > 0 and tonumber(info_field(info, 'used_memory')) > limit * SHORT_OF_MEMORY
  end
  return server.short
end

-- How long this server has surely been the namespace's primary, in ms. Its uptime says nothing of that, since an
-- address can move to a server that has long been up.
function server.term()
  -- A script can arrive late, after the term that its coordinator saw has ended and another has begun.
  return input.replicationId == identity.replication_id and input.termMs or 0
end

return server
