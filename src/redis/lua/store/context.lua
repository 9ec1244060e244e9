-- What every script starts from: its input, its keys and Redis's clock.
--
-- KEYS[1]  the namespace's `meta` key, from which the other keys derive
-- KEYS[2]  a key of the namespace that never exists (see store/access.lua)
-- ARGV[1]  the input, as JSON
--
-- Lua rounds integers from 1e14 when it prints them, so a token never passes through `..`, tostring or cjson.encode.

local FORMAT = '1'

-- Redis guards its globals, which makes each use of one slow.
local redis, struct, ipairs, pairs, tonumber, unpack = redis, struct, ipairs, pairs, tonumber, unpack

local input = cjson.decode(ARGV[1])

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
  memos = prefix .. 'memos',
  memo_ends = prefix .. 'memo_ends',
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
local now = math.floor(now_us / 1000)

local function check_format(format)
  if format and format ~= FORMAT then
    error({ err = 'FORMAT the namespace is in format ' .. format .. ', and this Tenure reads format ' .. FORMAT })
  end
end
