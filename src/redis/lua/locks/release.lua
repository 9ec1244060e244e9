-- Ends requests, granted or waiting, and hands their locks on. An unknown id is no error.

local function release(request)
  local wanted = locks.of(request)
  local leave = request.token > 0 and holders.remove or queue.leave
  for i = 1, #wanted do leave(wanted[i], request) end
  if request.cutoff > 0 or request.kind.maxHoldMs > 0 then
    redis.call('ZREM', keys.deadlines, requests.reference(request))
  end
  inbox.withdraw(request)
  requests.delete(request)
  tally.ended(request)
  grants.advance(wanted)
  tally.ending = nil
end

local function release_all(lease_id, ids)
  local stored, names = requests.load(lease_id, ids), {}
  for i = 1, #ids do
    local request = stored[ids[i]]
    if request then names[#names + 1] = request.name end
  end
  locks.prefetch(names)
  -- Each is looked up again, because one release can end another request of a lease that has expired.
  for i = 1, #ids do
    local request = stored[ids[i]]
    if request then release(request) end
  end
end
