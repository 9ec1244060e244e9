-- A lock's state. It is stored only while someone holds or awaits the lock.
--
-- `holder` points at its exclusive grant. Other grants are in locks/holders.lua, and `used` sums their weights.
-- `limit` is that of a semaphore, and 0 for any other lock. While its holders' limits differ it is the lowest of them,
-- and `used_by_limit` has the weight that is held under each.

local call = ...
local redis, keys = call.redis, call.keys
local hashes = require('store.hashes')
local layouts = require('store.layouts')
local requests = require('leases.requests')

local locks = {}

local SHARED_LAYOUT, SHARED_BYTES = '<I4I4I4sc52', 65

function locks.decode(name, packed)
  local waiters, used, limit, holder = 0, 0, 0, ''
  if packed then waiters, used, limit, holder = struct.unpack('<I4I4I4s', packed) end
  local mixed = used > 0 and #packed > SHARED_BYTES
  return { name = name, holder = holder, waiters = waiters, used = used, limit = limit,
    used_by_limit = mixed and cmsgpack.unpack(string.sub(packed, SHARED_BYTES + 1)) or nil }
end

function locks.is_idle(lock)
  return lock.holder == '' and lock.waiters == 0 and lock.used == 0
end

function locks.is_awaited(packed)
  return struct.unpack(layouts.WAITERS, packed) > 0
end

local lock_hash = hashes.open(keys.locks, locks.decode, function(lock)
  if lock.holder ~= '' then
    return struct.pack(layouts.EXCLUSIVE_LOCK, lock.waiters, 0, 0, lock.holder, layouts.PADDING)
  end
  if locks.is_idle(lock) then return nil end
  return struct.pack(SHARED_LAYOUT, lock.waiters, lock.used, lock.limit, '', layouts.PADDING)
    .. (lock.used_by_limit and cmsgpack.pack(lock.used_by_limit) or '')
end)

function locks.prefetch(names)
  hashes.prefetch(lock_hash, names)
end

function locks.find(name)
  return hashes.get(lock_hash, name)
end

function locks.of(request)
  local list, also = { hashes.get(lock_hash, request.name) }, request.kind.also
  for i = 1, #also do list[i + 1] = hashes.get(lock_hash, also[i]) end
  return list
end

function locks.save(lock)
  hashes.put(lock_hash, lock.name, lock)
end

-- The names saved by this script, as a set.
function locks.changed()
  return lock_hash.changed
end

-- How a lock's entries start in a sorted set that is ordered by text. The length comes first so that no name's range
-- takes in another's.
function locks.range(name)
  return #name .. ':' .. name
end

-- Follows up to `count` entries under `start`. After its lock's range each has 16 digits, and then a reference.
function locks.follow_range(key, lock, start, count)
  local skip = #locks.range(lock.name) + #':0000000000000000:' + 1
  local found = redis.call('ZRANGEBYLEX', key, '[' .. start .. ':', '(' .. start .. ';', 'LIMIT', '0', count)
  for i = 1, #found do found[i] = requests.follow(string.sub(found[i], skip)) end
  return found
end

return locks
