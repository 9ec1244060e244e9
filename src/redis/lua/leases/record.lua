-- A lease is a key whose TTL each keepalive extends. `expiries` repeats that moment without a TTL of its own, and
-- locks are freed only by it. So if Redis evicts the key, nothing is freed early, and a resume writes it again.

local call = ...
local redis, keys, now = call.redis, call.keys, call.now
local ledger = lazy('recovery.ledger')
local state = require('recovery.state')

local leases = {}
local loaded_leases, deleted = {}, {}

-- Returns the lease, or false if its key is gone or its time is up.
function leases.find(id)
  local lease = loaded_leases[id]
  if lease == nil then
    lease = false
    local packed = redis.call('GET', keys.lease .. id)
    if packed then
      -- locks/uncontended.lua reads the first four too.
      local expiry, stream, route, handle, ttl, grace, owner, revoked = cmsgpack.unpack(packed)
      lease = expiry > now and { id = id, expiry = expiry, stream = stream, route = route, handle = handle,
        ttl = ttl, grace = grace, owner = owner, revoked = revoked }
    end
    loaded_leases[id] = lease
  end
  return lease
end

function leases.expiry(id)
  if deleted[id] then return 0 end
  local lease = leases.find(id)
  local stored = lease and lease.expiry or tonumber(redis.call('ZSCORE', keys.expiries, id)) or 0
  -- Redis may have lost a later renewal.
  return stored > 0 and state.ledger_until > 0 and math.max(stored, ledger.time_of(id)) or stored
end

-- Just after a failover, a coordinator that is joining may still renew the lease on the old primary.
function leases.from_now(ms)
  return math.max(now, state.opens_at) + ms
end

function leases.is_alive(id)
  return leases.expiry(id) > state.expiry_time
end

function leases.save(lease)
  loaded_leases[lease.id] = lease
  local expiry = string.format('%d', lease.expiry)
  local packed = cmsgpack.pack(lease.expiry, lease.stream, lease.route, lease.handle,
    lease.ttl, lease.grace, lease.owner, lease.revoked)
  redis.call('ZADD', keys.expiries, expiry, lease.id)
  redis.call('SET', keys.lease .. lease.id, packed, 'PXAT', expiry)
end

function leases.delete(id)
  loaded_leases[id], deleted[id] = false, true
  redis.call('DEL', keys.lease .. id)
end

-- A lease's entry in `expiries` is written first and removed last, so that a sweep finds whatever an error leaves.
function leases.forget(id)
  deleted[id] = nil
  redis.call('ZREM', keys.expiries, id)
end

return leases
