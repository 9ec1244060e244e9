-- A lease's requests, by the id that its client chose. A request waits while its token is 0, and is a grant after.
--
-- The field `header` holds the epoch and the highest stream number. It is here, and not only in the lease's key,
-- because this key cannot be evicted: a late resume that passed for current would release what it does not list.

local requests = {}

function requests.find(lease_id, id)
  local packed = redis.call('HGET', keys.requests .. lease_id, id)
  if not packed then return nil end
  local name, token, arrival, since, notice = cmsgpack.unpack(packed)
  return { lease_id = lease_id, id = id, name = name, token = token, arrival = arrival, since = since, notice = notice }
end

function requests.save(request)
  local packed = cmsgpack.pack(request.name, request.token, request.arrival, request.since, request.notice)
  redis.call('HSET', keys.requests .. request.lease_id, request.id, packed)
end

function requests.delete(request)
  redis.call('HDEL', keys.requests .. request.lease_id, request.id)
end

function requests.ids(lease_id)
  local ids = {}
  for _, id in ipairs(redis.call('HKEYS', keys.requests .. lease_id)) do
    if id ~= 'header' then ids[#ids + 1] = id end
  end
  return ids
end

-- Returns the epoch and the stream number, or nil for a lease that is not stored.
function requests.header(lease_id)
  local packed = redis.call('HGET', keys.requests .. lease_id, 'header')
  if not packed then return nil end
  return cmsgpack.unpack(packed)
end

function requests.set_header(lease_id, epoch, stream)
  redis.call('HSET', keys.requests .. lease_id, 'header', cmsgpack.pack(epoch, stream))
end

function requests.discard(lease_id)
  redis.call('UNLINK', keys.requests .. lease_id)
end

-- How other keys point at a request.
function requests.reference(request)
  return request.lease_id .. ':' .. request.id
end

function requests.follow(text)
  return requests.find(string.match(text, '(%x+):(%d+)$'))
end
