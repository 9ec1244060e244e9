-- Ends one request, granted or waiting, and hands the lock on. An unknown id is no error.

local function release(lease_id, id)
  local request = requests.find(lease_id, id)
  if not request then return end
  local lock = locks.find(request.name)
  if request.token > 0 then
    grants.take_back(lock, request)
  else
    queue.leave(lock, request)
  end
  requests.delete(request)
  grants.advance(lock)
end
