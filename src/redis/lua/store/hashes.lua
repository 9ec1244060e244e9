-- Hashes that are read and written through memory. A call into Redis costs far more than a field, so a batch reads the
-- fields it will need in one call, and writes what changed in one or two.

local call = ...
local redis = call.redis

local hashes = {}
local open_hashes = {}

-- Lua's stack takes about 8000 values.
local CHUNK = 2000

function hashes.call_in_chunks(command, key, values)
  for first = 1, #values, CHUNK do
    redis.call(command, key, unpack(values, first, math.min(first + CHUNK - 1, #values)))
  end
end

-- `decode(field, packed)` gets false for a missing field. `encode(record)` returns nil to delete one.
function hashes.open(key, decode, encode)
  local hash = { key = key, decode = decode, encode = encode, records = {}, changed = {} }
  open_hashes[#open_hashes + 1] = hash
  return hash
end

function hashes.prefetch(hash, fields)
  local records, decode = hash.records, hash.decode
  for first = 1, #fields, CHUNK do
    local values = redis.call('HMGET', hash.key, unpack(fields, first, math.min(first + CHUNK - 1, #fields)))
    for i = 1, #values do
      local field = fields[first + i - 1]
      if records[field] == nil then records[field] = decode(field, values[i]) end
    end
  end
end

function hashes.get(hash, field)
  local record = hash.records[field]
  if record == nil then
    record = hash.decode(field, redis.call('HGET', hash.key, field))
    hash.records[field] = record
  end
  return record
end

function hashes.put(hash, field, record)
  hash.records[field], hash.changed[field] = record, true
end

function hashes.flush(hash)
  local written, deleted, w, d = {}, {}, 0, 0
  for field in pairs(hash.changed) do
    local record = hash.records[field]
    local packed = record and hash.encode(record)
    if packed then
      written[w + 1], written[w + 2], w = field, packed, w + 2
    else
      deleted[d + 1], d = field, d + 1
    end
  end
  hash.changed = {}
  hashes.call_in_chunks('HDEL', hash.key, deleted)
  hashes.call_in_chunks('HSET', hash.key, written)
end

function hashes.discard(hash)
  hash.records, hash.changed = {}, {}
  redis.call('UNLINK', hash.key)
end

table.insert(call.flushes, function()
  for _, hash in ipairs(open_hashes) do hashes.flush(hash) end
end)

return hashes
