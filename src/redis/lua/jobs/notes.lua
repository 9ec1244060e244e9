-- What coordinators reported of a job in a recovery, kept for when a worker defines the job again. A note is found by
-- its kind, the job's name, and the epoch of that recovery.

local ttl_hash = require('store.ttl_hash')

local notes = {}

-- A worker may be busy or away for long before it defines the job again.
local KEPT_MS = 25 * 3600 * 1000

local function field(kind, name, epoch)
  return string.format('%s:%d:', kind, epoch) .. name
end

function notes.load(kind, name, epoch)
  local packed = ttl_hash.get(field(kind, name, epoch))
  return packed and cmsgpack.unpack(packed) or nil
end

function notes.save(kind, name, epoch, note)
  ttl_hash.set(field(kind, name, epoch), cmsgpack.pack(note), KEPT_MS)
end

-- Returns the note, if there was one.
function notes.take(kind, name, epoch)
  local note = notes.load(kind, name, epoch)
  if note then ttl_hash.keep(field(kind, name, epoch), 0) end
  return note
end

return notes
