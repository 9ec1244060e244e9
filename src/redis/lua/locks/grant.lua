-- The grant rule, and the hand-off to those who wait.

local grants = {}

function grants.admits(lock)
  return lock.holder == ''
end

function grants.give(lock, request, token)
  lock.holder = requests.reference(request)
  request.token, request.since = token, now
  local lease = leases.find(request.lease_id)
  if lease and lease.route == input.route then
    if not lease.muted then emit('granted', lease.handle, request.id, token) end
  elseif lease then
    inbox.post(lease.route, request)
  end
  requests.save(request)
end

function grants.take_back(lock, request)
  lock.holder = ''
  inbox.withdraw(request)
end

-- Grants to the front of the queue for as long as the rule allows, then saves the lock.
function grants.advance(lock)
  while lock.waiters > 0 and grants.admits(lock) do
    if recovery.active then
      redis.call('SADD', keys.stalled, lock.name)
      break
    end
    local request = queue.first(lock)
    queue.leave(lock, request)
    if leases.expiry(request.lease_id) > now then
      grants.give(lock, request, tokens.next())
    else
      requests.delete(request)
      chores.spend(1)
      if chores.left <= 0 then
        redis.call('SADD', keys.stalled, lock.name)
        break
      end
    end
  end
  locks.save(lock)
end
