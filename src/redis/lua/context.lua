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
  losses = prefix .. 'losses',
  commands = prefix .. 'commands',
  command_times = prefix .. 'command_times',
  ttl_values = prefix .. 'memos',
  ttl_ends = prefix .. 'memo_ends',
  changes = prefix .. 'changes',
  watched_names = prefix .. 'watched_names',
  watched_prefixes = prefix .. 'watched_prefixes',
  ledger = prefix .. 'ledger',
  ledger_entries = prefix .. 'ledger_entries',
  namespaces = prefix .. 'namespaces',
  jobs = prefix .. 'jobs',
  job_changes = prefix .. 'job_changes',
  job = prefix .. 'job:',
  lease = prefix .. 'lease:',
  requests = prefix .. 'requests:',
}

local time = redis.call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now = math.floor(now_us / 1000)
local input = cjson.decode(ARGV[1])

return {
  input = input,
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
  -- Set when the stored state contradicts itself.
  found_damage = false,
}
