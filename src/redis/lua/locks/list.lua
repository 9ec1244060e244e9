-- One page of the locks whose names start with `start`.

local call = ...
local redis, keys = call.redis, call.keys
local describe = require('locks.describe')
local locks = require('locks.record')

local list = {}

function list.page(start, cursor, most_holders)
  local next_cursor, fields = unpack(redis.call('HSCAN', keys.locks, cursor, 'COUNT', '250'))
  local page, room = {}, 2500
  for i = 1, #fields, 2 do
    if string.sub(fields[i], 1, #start) == start then
      -- A page of crowded locks lists fewer holders of each, so that it never takes long.
      page[#page + 1] = describe.lock(locks.decode(fields[i], fields[i + 1]), math.max(1, math.min(most_holders, room)))
      room = room - #page[#page].holders
    end
  end
  return { cursor = next_cursor, locks = page }
end

return list
