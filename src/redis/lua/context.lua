-- The state of one call, which every other module is handed.
--
-- KEYS[1]  the namespace's `meta` key, from which the other keys derive
-- KEYS[2]  a key of the namespace that never exists (see store/access.lua)
-- ARGV[1]  the input, as JSON
-- ARGV[2]  for a batch, the part of its input that a steady one does not read
--
-- Lua rounds integers from 1e14 when it prints them, so a token never passes through `..`, tostring or cjson.encode.
--
-- luacheck: read globals redis KEYS ARGV

local prefix = string.sub(KEYS[1], 1, -#'meta' - 1)
-- The rest are made when first asked for: a name's key is the prefix and the name, except for these.
local keys = setmetatable({ meta = KEYS[1], absent = KEYS[2], token = prefix .. 'token', locks = prefix .. 'locks',
  queue = prefix .. 'queue', lease = prefix .. 'lease:', requests = prefix .. 'requests:' }, {
  __index = function(made, name)
    made[name] = prefix .. (({ job = 'job:', ttl_values = 'memos', ttl_ends = 'memo_ends' })[name] or name)
    return made[name]
  end,
})

local time = redis.call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now = math.floor(now_us / 1000)
local input = cjson.decode(ARGV[1])

return {
  input = input,
  more_input = ARGV[2],
  keys = keys,
  now_us = now_us,
  now = now,
  -- `now`, unless the coordinator's own clock says that it cannot be that late yet. Only this may end a wait.
  surely_past = math.min(now, input.clockBound or now),
  -- A copy, so that store/journal.lua can put its own functions in.
  redis = { call = redis.call, pcall = redis.pcall, sha1hex = redis.sha1hex, error_reply = redis.error_reply },
  -- Clean-up that no request asked for stops at this many steps, so that keepalives never wait long.
  budget = 1000,
  -- Functions that write what was changed in memory, at the end of the call.
  flushes = {},
  -- Set by any change but a keepalive. The counter then moves, so that a loss of the change can be noticed.
  changed = false,
  -- See store/counters.lua.
  counts = nil,
  -- What to do about the writes so far, if an error comes now.
  repair = nil,
  -- Until when any lock is watched. See recovery/meta.lua.
  watched_until = 0,
  -- Whether locks/uncontended.lua has had its turn.
  short_cut_taken = false,
  -- Set when the stored state contradicts itself.
  found_damage = false,
}
