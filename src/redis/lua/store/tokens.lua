-- The namespace's one counter. It numbers grants, arrivals in queues and epochs.

local tokens = { last = 0 }

-- Returns false if the counter is gone.
function tokens.load()
  local stored = redis.call('GET', keys.token)
  tokens.last = tonumber(stored) or 0
  return stored ~= false
end

function tokens.raise(floor)
  if floor <= tokens.last then return end
  tokens.last = floor
  redis.call('SET', keys.token, string.format('%d', floor))
end

-- Keeping up with the clock lets a store that has lost the counter start above every token it gave.
function tokens.next()
  tokens.raise(now_us)
  tokens.last = redis.call('INCR', keys.token)
  return tokens.last
end
