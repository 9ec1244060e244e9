-- Runs one call: a batch or an operation. src/redis/codec writes its input and reads its reply.
--
-- Redis does not roll a script back. So after an unexpected error, an operation's writes are undone from its journal.
-- A batch is too frequent to keep one: it marks the namespace as damaged, and the next call starts a recovery.

local call = ...
local redis, input = call.redis, call.input
local access = require('store.access')
local tokens = require('store.tokens')

local DEEPEST_FRAME = 12

local function mark_damaged()
  require('recovery.state').mark_damaged()
end

local function answer()
  -- It shows what is stored, true or not, and leaves no trace. `state` is not loaded.
  if input.peek then
    require('recovery.state').paused = true
    return { cjson.encode(require(input.module)[input.action]()) }
  end
  access.check()
  if input.marker then return { cjson.encode(require('store.marker').beat()) } end
  -- Most batches end here, having loaded little.
  if input.steady and not access.full and require('recovery.steady').holds(unpack(input.steady)) then
    call.repair = mark_damaged
    local done = require('locks.uncontended').apply()
    tokens.flush()
    if done then return { tokens.last, call.now, require('store.events').list } end
    call.short_cut_taken = true
  end
  for field, value in pairs(cjson.decode(call.more_input or '{}')) do input[field] = value end
  return require('checked').run()
end

-- Redis has no debug library, but `error` can name the line of each frame while the stack is still there.
local function trace(problem)
  if type(problem) == 'table' and problem.unavailable then return problem end
  local lines = {}
  for level = 3, DEEPEST_FRAME do
    lines[#lines + 1] = tonumber(string.match(select(2, pcall(error, '', level)), ':(%d+):'))
  end
  return { message = type(problem) == 'table' and problem.err or tostring(problem), lines = lines }
end

local function run()
  local ok, outcome = xpcall(answer, trace)
  if ok then return outcome end
  if outcome.unavailable then return redis.error_reply(outcome.unavailable) end
  if call.repair and not pcall(call.repair) or call.found_damage then mark_damaged() end
  -- The epoch of a recovery that has begun came from the counter. Until then, a low counter is the sign of a loss.
  call.changed = false
  if call.repair then pcall(tokens.flush) end
  return cjson.encode(outcome)
end

return { run = run }
