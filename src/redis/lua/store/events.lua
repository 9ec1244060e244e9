-- What the batch tells the calling coordinator: four values for each event, in one flat list.

local events, event_values = {}, 0 -- luacheck: ignore 241 (an operation serves no stream, and returns none)

local function emit(kind, handle, id, value)
  local n = event_values
  events[n + 1], events[n + 2], events[n + 3], events[n + 4] = kind, handle, tonumber(id), value
  event_values = n + 4
end
