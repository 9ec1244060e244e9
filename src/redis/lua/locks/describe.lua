-- A lock as others see it: a `LockState` of src/coordinator/lock-state.ts, ready for cjson.

local function describe_request(request)
  local lease, kind = leases.find(request.lease_id), request.kind
  return {
    token = string.format('%d', request.token), leaseId = request.lease_id, owner = lease and lease.owner or nil,
    ageMs = now - request.since, timeLeftMs = math.max(0, (request.cutoff > 0 and request.cutoff or
      leases.expiry(request.lease_id)) - now),
    weight = kind.weight, value = kind.value, revoked = request.cutoff > 0,
  }
end

local function describe_all(list)
  for i = 1, #list do list[i] = describe_request(list[i]) end
  return list
end

local function describe_lock(lock, most_holders)
  return { name = lock.name, limit = locks.is_idle(lock) and 0 or lock.limit, waiters = lock.waiters,
    holderCount = holders.count(lock), holders = describe_all(holders.list(lock, most_holders)) }
end
