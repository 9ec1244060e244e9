-- The three things that move a lease's end: a keepalive, a drop, and the end itself.

local function keep_alive(lease, number)
  lease.expiry = math.max(lease.expiry, now + lease.ttl)
  if #lease.revoked > 0 then revocations.remind(lease) end
  leases.save(lease)
  emit('renewed', lease.handle, number, 0)
end

local function drop(lease)
  lease.expiry = math.min(lease.expiry, now + lease.grace)
  leases.save(lease)
  requests.set_header(lease.id, recovery.epoch, lease.stream, true)
end

local function end_lease(id)
  -- First, so that its locks are not handed to its own waiters.
  leases.delete(id)
  chores.spend(2)
  if requests.header(id) == recovery.epoch then
    local ids = requests.ids(id)
    chores.spend(#ids)
    release_all(id, ids)
  end
  requests.discard(id)
end
