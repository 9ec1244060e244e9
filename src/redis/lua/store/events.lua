-- What a batch tells its streams: four values for each event, in one flat list. src/redis/codec.ts names them.

local list, length = {}, 0
local events = { list = list }

function events.emit(type, handle, id, value)
  local n = length
  list[n + 1], list[n + 2], list[n + 3], list[n + 4] = type, handle, tonumber(id), value
  length = n + 4
end

return events
