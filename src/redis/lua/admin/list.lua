-- One page of locks. Input: { prefix, cursor }. Reply: the next cursor, and { name, waiters, holders } for each lock.

check_format(redis.call('HGET', keys.meta, 'format'))

local function describe_holder(reference)
  local request = requests.follow(reference)
  local lease = leases.find(request.lease_id)
  local time_left = math.max(0, leases.expiry(request.lease_id) - now)
  return { request.token, request.lease_id, lease and lease.owner or '', now - request.since, time_left }
end

local cursor, fields = unpack(redis.call('HSCAN', keys.locks, input.cursor, 'COUNT', '250'))
local page = {}
for i = 1, #fields, 2 do
  if string.sub(fields[i], 1, #input.prefix) == input.prefix then
    local lock = locks.decode(fields[i], fields[i + 1])
    page[#page + 1] = { lock.name, lock.waiters, { lock.holder ~= '' and describe_holder(lock.holder) or nil } }
  end
end
return { cursor, page }
