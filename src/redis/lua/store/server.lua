-- What Redis says of itself: which process this is, which history it continues, and what it has evicted.

local call = ...
local redis, input = call.redis, call.input

local server = {}

local function info_field(info, name)
  local _, last = string.find(info, '\n' .. name .. ':', 1, true)
  return last and string.match(info, '^[^\r]*', last + 1)
end

function server.describe()
  local info = redis.call('INFO', 'server', 'replication', 'stats')
  server.run_id = info_field(info, 'run_id')
  server.replication_id = info_field(info, 'master_replid')
  server.evicted = info_field(info, 'evicted_keys')
  server.info = info
end

-- The replication id also changes when a first replica attaches or the backlog is freed. Those lose nothing, and
-- leave the previous id at zeros.
function server.was_promoted()
  return string.find(info_field(server.info, 'master_replid2'), '[^0]') ~= nil
end

function server.evicts_any_key()
  local info = redis.call('INFO', 'memory')
  return info_field(info, 'maxmemory') ~= '0' and string.find(info_field(info, 'maxmemory_policy'), '^allkeys') ~= nil
end

-- How long this server has surely been the namespace's primary, in ms.
function server.term()
  -- A script can arrive late, after the term that its coordinator saw has ended and another has begun.
  local witnessed = input.replicationId == server.replication_id and input.termMs or 0
  local never_replica = not server.was_promoted() and info_field(server.info, 'total_net_repl_input_bytes') == '0'
  local in_cluster = info_field(redis.call('INFO', 'cluster'), 'cluster_enabled') == '1'
  if in_cluster or input.sentinelEpoch > 0 or not never_replica then return witnessed end
  -- Uptime is a difference of whole seconds, so it can be almost one too high.
  return math.max(witnessed, (info_field(server.info, 'uptime_in_seconds') - 1) * 1000)
end

return server
