-- A lease's requests, by the id that its client chose. A request waits while its token is 0, and is a grant after.
--
-- The field `header` holds the generation, the highest stream number, whether that stream dropped, and the owner. It
-- is here, and not only in the lease's key, because this key neither expires nor can be evicted: a late resume that
-- passed for current would release what it does not list.

local call = ...
local redis, keys, now = call.redis, call.keys, call.now
local hashes = require('store.hashes')
local layouts = require('store.layouts')

local requests = {}
local request_hashes = {}

local LAYOUT = layouts.REQUEST

-- A request's `options` are a `Kind` of src/coordinator/kind.ts as JSON, or empty for a plain exclusive lock.
local kinds = { [''] = { also = {}, weight = 0, limit = 0, maxHoldMs = 0 } }

local function parse_kind(options)
  kinds[options] = cjson.decode(options)
  return kinds[options]
end

local function encode_request(request)
  return struct.pack(LAYOUT, request.token, request.arrival, request.since, request.cutoff, request.notice,
    request.options, #request.name, request.name) .. (request.by_max_hold and 'm' or '')
end

function requests.hash_of(lease_id)
  local hash = request_hashes[lease_id]
  if hash then return hash end
  hash = hashes.open(keys.requests .. lease_id, function(id, packed)
    if not packed then return false end
    local token, arrival, since, cutoff, notice, options, name, rest = struct.unpack(LAYOUT, packed)
    return { lease_id = lease_id, id = id, name = name, token = token, arrival = arrival, since = since,
      cutoff = cutoff, notice = notice, options = options, kind = kinds[options] or parse_kind(options),
      by_max_hold = rest <= #packed }
  end, encode_request)
  request_hashes[lease_id] = hash
  return hash
end

function requests.new(lease_id, id, name, options)
  return { lease_id = lease_id, id = id, name = name, token = 0, arrival = 0, since = now,
    cutoff = 0, notice = '', options = options, kind = kinds[options] or parse_kind(options) }
end

-- Returns a live view of the lease's requests by id, which has at least those in `ids`.
function requests.load(lease_id, ids)
  local hash = requests.hash_of(lease_id)
  hashes.prefetch(hash, ids)
  return hash.records
end

function requests.find(lease_id, id)
  return hashes.get(requests.hash_of(lease_id), id)
end

function requests.save(request)
  hashes.put(requests.hash_of(request.lease_id), request.id, request)
end

function requests.delete(request)
  hashes.put(requests.hash_of(request.lease_id), request.id, false)
end

function requests.ids(lease_id)
  local hash, ids = requests.hash_of(lease_id), {}
  hashes.flush(hash)
  for _, id in ipairs(redis.call('HKEYS', hash.key)) do
    if id ~= 'header' then ids[#ids + 1] = id end
  end
  return ids
end

-- Returns the header's values, or nil for a lease that is not stored.
function requests.header(lease_id)
  local packed = redis.call('HGET', keys.requests .. lease_id, 'header')
  if not packed then return nil end
  return cmsgpack.unpack(packed)
end

function requests.set_header(lease, generation, dropped)
  local header = cmsgpack.pack(generation, lease.stream, dropped, layouts.PADDING, lease.owner)
  redis.call('HSET', keys.requests .. lease.id, 'header', header)
end

function requests.owner(lease_id)
  local _, _, _, _, owner = requests.header(lease_id)
  return owner
end

function requests.discard(lease_id)
  hashes.discard(requests.hash_of(lease_id))
end

-- How other keys point at a request.
function requests.reference(request)
  return request.lease_id .. ':' .. request.id
end

function requests.follow(reference)
  local request = requests.find(string.match(reference, '^(%x+):(%d+)'))
  if request then return request end
  call.found_damage = true
  error('a lock refers to the request ' .. reference .. ', which is not stored')
end

return requests
