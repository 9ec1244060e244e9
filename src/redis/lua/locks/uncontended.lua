-- A short cut for the commonest requests: plain exclusive locks that nobody else wants. It has the same effect as
-- acquire.lua and release.lua, at half the cost, by building no records. So it leaves alone whatever this script has
-- in memory, and returns the requests that must go the long way.

local call = ...
local redis, keys, now = call.redis, call.keys, call.now
local access = require('store.access')
local events = require('store.events')
local hashes = require('store.hashes')
local locks = require('locks.record')
local requests = require('leases.requests')
local state = require('recovery.state')
local targets = lazy('watch.targets')
local tokens = require('store.tokens')

local uncontended = {}

-- Only the long way logs a change.
local is_watched = state.watched_until > now and targets.include

function uncontended.applies()
  return not (state.paused or access.full)
end

function uncontended.acquire(lease, ids, names)
  local request_hash, in_memory = requests.hash_of(lease.id), locks.in_memory
  local stored = redis.call('HMGET', keys.locks, unpack(names))
  local lock_fields, request_fields, taken, n = {}, {}, {}, 0
  local other_ids, other_names = {}, {}
  for i = 1, #ids do
    local id, name = ids[i], names[i]
    if stored[i] or taken[name] or in_memory[name] or request_hash.records[id] ~= nil
      or is_watched and is_watched(name) then
      other_ids[#other_ids + 1], other_names[#other_names + 1] = id, name
    else
      local token = tokens.next()
      lock_fields[n + 1], lock_fields[n + 2] = name, locks.pack_held(lease.id .. ':' .. id)
      request_fields[n + 1], request_fields[n + 2] = id, requests.pack_plain_grant(name, token)
      n = n + 2
      events.emit('granted', lease.handle, id, token)
    end
    taken[name] = true
  end
  hashes.call_in_chunks('HSET', keys.locks, lock_fields)
  hashes.call_in_chunks('HSET', request_hash.key, request_fields)
  return other_ids, other_names
end

function uncontended.release(lease, ids)
  local request_hash, in_memory = requests.hash_of(lease.id), locks.in_memory
  local stored, names = redis.call('HMGET', request_hash.key, unpack(ids)), {}
  for i = 1, #ids do
    -- No lock has the empty name.
    names[i] = stored[i] and request_hash.records[ids[i]] == nil and requests.name_of_plain_grant(stored[i]) or ''
  end
  local held = redis.call('HMGET', keys.locks, unpack(names))
  local freed_ids, freed_names, other_ids, n = {}, {}, {}, 0
  for i = 1, #ids do
    if held[i] and not in_memory[names[i]] and not locks.is_awaited(held[i])
      and not (is_watched and is_watched(names[i])) then
      n = n + 1
      freed_ids[n], freed_names[n] = ids[i], names[i]
    else
      other_ids[#other_ids + 1] = ids[i]
    end
  end
  hashes.call_in_chunks('HDEL', keys.locks, freed_names)
  hashes.call_in_chunks('HDEL', request_hash.key, freed_ids)
  return other_ids
end

return uncontended
