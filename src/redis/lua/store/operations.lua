-- The requests that stand apart from a lease's stream, such as a sequence's next value. Each subject adds its own
-- here, and call.lua runs one. An operation returns a table for cjson, or a refusal.

local operations = {}

-- Counts for the metrics, by metric and label.
local counts = {}

local function note(metric, label) -- luacheck: ignore 211 (not every subject counts)
  counts[metric] = counts[metric] or {}
  counts[metric][label] = (counts[metric][label] or 0) + 1
end

local function refuse(reason, message)
  return { refused = reason, message = message }
end

-- `limit` is a key of `Limits` in src/coordinator/limits.ts.
local function over_limit(limit)
  return { refused = 'LIMIT_EXCEEDED', limit = limit }
end
