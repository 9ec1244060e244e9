-- What is known of the whole store: its id, since when it has surely lost nothing, which namespaces it has had, and
-- which coordinators use it. From this a namespace that is new can be told from one that was lost.
--
-- It has a namespace's place, under a name that no namespace can have. See src/redis/marker.ts.

local call = ...
local redis, input, keys, now = call.redis, call.input, call.keys, call.now
local identity = require('store.identity')
local server = require('store.server')

local marker = {}

local COORDINATOR_KEPT_MS = 3000

local FIELDS = { 'id', 'run_id', 'history', 'forgot', 'moved', 'coordinators',
  'named_at', 'naming', 'since', 'beat_at', 'replicas', 'replica_lost_at' }
local FIRST_NUMBER = 7

local function load()
  local store = {}
  for i, value in ipairs(redis.call('HMGET', keys.meta, unpack(FIELDS))) do
    store[FIELDS[i]] = i >= FIRST_NUMBER and (tonumber(value) or 0) or value
  end
  store.coordinators = store.coordinators and cmsgpack.unpack(store.coordinators) or {}
  store.same_server = store.run_id == identity.run_id and not server.named_again(store.naming)
    and (store.history == identity.replication_id or not server.was_promoted())
  return store
end

local function save(store)
  redis.call('HSET', keys.meta, 'id', store.id, 'named_at', store.named_at, 'since', store.since, 'beat_at', now,
    'run_id', identity.run_id, 'history', identity.replication_id, 'naming', server.sentinel_epoch(store.naming),
    'replicas', store.replicas, 'replica_lost_at', store.replica_lost_at,
    'coordinators', cmsgpack.pack(store.coordinators))
  if store.forgot then redis.call('HSET', keys.meta, 'forgot', '1') end
end

local function notice_loss(store)
  local known = input.beatAt > 0
  if store.same_server and store.beat_at >= input.beatAt and not (known and store.named_at > input.beatAt) then
    -- A step of the clock must not pass for time in which nothing was lost.
    local step = known and store.since > 0 and now - input.beatAt - input.awayMs or 0
    store.since = store.since + math.max(0, math.min(step, now - store.since))
    return
  end
  -- A coordinator that starts on a copy of the data cannot know that the original has stopped, so it names a new store.
  if not store.id or (not known and store.id ~= input.id) then store.id, store.named_at = input.id, now end
  store.forgot = store.forgot or input.hasServed or redis.call('EXISTS', keys.namespaces) == 1
  store.since = now + input.lateMs
end

-- For a coordinator that starts on a primary whose replica has been promoted, and so never saw that replica go.
local function count_replicas(store)
  local replicas = server.replicas()
  if not store.same_server then
    store.replica_lost_at = 0
  elseif replicas < store.replicas then
    store.replica_lost_at = now
  end
  store.replicas = replicas
end

-- Whether the caller's address now leads to a store that was another one before the caller lost touch.
local function is_foreign(store)
  return input.beatAt > 0 and store.id and store.id ~= input.id and store.named_at < now - input.awayMs
end

local function list_coordinators(store)
  local others = {}
  for id, seen_at in pairs(store.coordinators) do
    if math.abs(now - seen_at) > COORDINATOR_KEPT_MS then
      store.coordinators[id] = nil
    elseif id ~= input.coordinator then
      others[#others + 1] = id
    end
  end
  if input.coordinator then store.coordinators[input.coordinator] = now end
  return others
end

-- Notes each namespace with the epoch in which it was first seen. Returns whether they all began in the epochs given.
local function register(namespaces)
  local all_new = true
  for name, epoch in pairs(namespaces) do
    local first = redis.call('HGET', keys.namespaces, name)
    if not first then redis.call('HSET', keys.namespaces, name, epoch) end
    all_new = all_new and (not first or first == epoch)
  end
  return all_new
end

function marker.beat()
  local store = load()
  if store.moved then return { moved = true } end
  if is_foreign(store) then return { foreign = true, id = store.id } end
  notice_loss(store)
  count_replicas(store)
  local was_trusted = store.since == 0
  if input.init and not store.forgot then store.since = 0 end
  local peers, all_new = list_coordinators(store), register(input.namespaces)
  save(store)
  return { id = store.id, now = now, since = store.since, peers = peers, allNew = all_new, wasTrusted = was_trusted,
    replicaLostAgoMs = now - store.replica_lost_at }
end

return marker
