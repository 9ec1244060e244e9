-- Tells a run's equal items apart, so that each gets a key of its own. The second and later copies of a text are stored
-- behind a mark with their number. The mark starts with a byte that UTF-8 text never has.

local copies = {}

local MARK = '\255'

-- Returns the texts as they are to be stored. The hash at `key` counts the copies of each so far, by its digest.
function copies.number(key, texts)
  local seen = hashes.open(key, function(_, count) return tonumber(count) or 0 end, tostring)
  local digests, stored = {}, {}
  for i, text in ipairs(texts) do digests[i] = string.sub(redis.sha1hex(text), 1, 14) end
  hashes.prefetch(seen, digests)
  for i, text in ipairs(texts) do
    local copy = hashes.get(seen, digests[i]) + 1
    hashes.put(seen, digests[i], copy)
    stored[i] = copy == 1 and text or MARK .. copy .. ':' .. text
  end
  hashes.flush(seen)
  return stored
end

-- Returns the text and which copy it is.
function copies.read(stored)
  if string.sub(stored, 1, 1) ~= MARK then return stored, 1 end
  local copy, text = string.match(stored, '^.(%d+):(.*)$')
  return text, tonumber(copy)
end
