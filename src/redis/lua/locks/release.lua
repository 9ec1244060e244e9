-- Ends requests, granted or waiting, and hands their locks on. An unknown id is no error.

local function release(request)
  local lock = locks.find(request.name)
  if request.token > 0 then
    grants.take_back(lock, request)
  else
    queue.leave(lock, request)
  end
  requests.delete(request)
  grants.advance(lock)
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
