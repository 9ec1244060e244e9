-- A lock's state. It is stored only while someone holds or awaits the lock.

local locks = {}

function locks.decode(name, packed)
  local holder, waiters = false, 0
  if packed then holder, waiters = cmsgpack.unpack(packed) end
  return { name = name, holder = holder, waiters = waiters }
end

function locks.find(name)
  return locks.decode(name, redis.call('HGET', keys.locks, name))
end

function locks.save(lock)
  if lock.holder or lock.waiters > 0 then
    redis.call('HSET', keys.locks, lock.name, cmsgpack.pack(lock.holder, lock.waiters))
  else
    redis.call('HDEL', keys.locks, lock.name)
  end
end
