-- A new request is granted, queued or refused. It never passes a waiter.

local function acquire(lease, id, name, no_wait)
  if access.full then return emit('full', lease.handle, id, 0) end
  local lock, request = locks.find(name), requests.new(lease.id, id, name)

  if not recovery.active and lock.waiters == 0 and grants.admits(lock) then
    grants.give(lock, request, tokens.next())
    return locks.save(lock)
  end
  if no_wait then return emit(recovery.active and 'recovering' or 'busy', lease.handle, id, 0) end
  if lock.waiters >= input.maxWaiters then return emit('crowded', lease.handle, id, 0) end

  request.arrival = tokens.next()
  queue.join(lock, request)
  requests.save(request)
  emit('queued', lease.handle, id, lock.waiters)
  grants.advance(lock)
end

-- A holder says that it has a grant which is not stored. Only a recovery explains that.
local function reclaim(lease, id, name, token)
  local lock = locks.find(name)
  -- The clock will pass such a token before the next grant anyway, so a forged one cannot push the counter ahead.
  local plausible = token <= math.max(tokens.last, recovery.ends_at * 1000)
  if not (recovery.active and plausible and grants.admits(lock)) then return emit('lost', lease.handle, id, 0) end
  tokens.raise(token)
  grants.give(lock, requests.new(lease.id, id, name), token)
  locks.save(lock)
end
