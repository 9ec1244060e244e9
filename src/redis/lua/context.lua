-- The state of one call, which every other module is handed.
--
-- KEYS[1]  the namespace's `meta` key, from which the other keys derive
-- KEYS[2]  a key of the namespace that never exists (see store/access.lua)
-- ARGV[1]  the input, as JSON
--
-- Lua rounds integers from 1e14 when it prints them, so a token never passes through `..`, tostring or cjson.encode.
--
-- luacheck: read globals redis KEYS ARGV

local prefix = string.sub(KEYS[1], 1, -#'meta' - 1)
local keys = {
  meta = KEYS[1],
  absent = KEYS[2],
  token = prefix .. 'token',
  expiries = prefix .. 'expiries',
  locks = prefix .. 'locks',
  queue = prefix .. 'queue',
  holders = prefix .. 'holders',
  deadlines = prefix .. 'deadlines',
  stalled = prefix .. 'stalled',
  inbox = prefix .. 'inbox',
  handoffs = prefix .. 'handoffs',
  ttl_values = prefix .. 'memos',
  ttl_ends = prefix .. 'memo_ends',
  changes = prefix .. 'changes',
  watched_names = prefix .. 'watched_names',
  watched_prefixes = prefix .. 'watched_prefixes',
  jobs = prefix .. 'jobs',
  job = prefix .. 'job:',
  lease = prefix .. 'lease:',
  requests = prefix .. 'requests:',
}

local time = redis.call('TIME')
local now_us = time[1] * 1000000 + time[2]

return {
  input = cjson.decode(ARGV[1]),
  keys = keys,
  now_us = now_us,
  now = math.floor(now_us / 1000),
  -- A copy, so that store/journal.lua can put its own functions in.
  redis = { call = redis.call, pcall = redis.pcall, sha1hex = redis.sha1hex, error_reply = redis.error_reply },
  -- Clean-up that no request asked for stops at this many steps, so that keepalives never wait long.
  budget = 1000,
  -- Functions that write what was changed in memory, at the end of the call.
  flushes = {},
  -- See store/counters.lua.
  counts = nil,
  -- Set when the stored state contradicts itself.
  found_damage = false,
}
