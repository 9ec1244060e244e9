-- What a batch tells its streams: four values for each event, in one flat list. src/redis/codec names them.

local list, length = {}, 0
local events = { list = list }

function events.emit(type, handle, id, value)
  local n = length
  list[n + 1], list[n + 2], list[n + 3], list[n + 4] = type, handle, tonumber(id), value
  length = n + 4
end

-- Grants to `ids`, with tokens that rise by one. Clients number their requests in order, so most come as one event.
function events.emit_grants(handle, ids, first_token)
  local first, last_id = 1, nil
  for i = 1, #ids + 1 do
    local id = tonumber(ids[i])
    if last_id and id ~= last_id + 1 then
      events.emit('granted', handle, ids[first], first_token + first - 1)
      if i - first > 1 then events.emit('granted_next', handle, 0, i - first - 1) end
      first = i
    end
    last_id = id
  end
end

return events
