-- A lock's state. It is stored only while someone holds or awaits the lock.

local locks = {}

function locks.decode(name, packed)
  local waiters, holder = 0, ''
  if packed then waiters, holder = struct.unpack('<I4s', packed) end
  return { name = name, holder = holder, waiters = waiters }
end

local lock_hash = hashes.open(keys.locks, locks.decode, function(lock)
  if lock.holder == '' and lock.waiters == 0 then return nil end
  -- With a holder, this much padding is enough.
  return struct.pack('<I4sc34', lock.waiters, lock.holder, hashes.PADDING)
end)

function locks.prefetch(names)
  hashes.prefetch(lock_hash, names)
end

function locks.find(name)
  return hashes.get(lock_hash, name)
end

function locks.save(lock)
  hashes.put(lock_hash, lock.name, lock)
end
