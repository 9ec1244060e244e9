-- Asks another coordinator to sweep this namespace now. A hint that is lost only costs time.

local call = ...
local redis, input = call.redis, call.input
local constants = require('constants')

local hints = {}
local hinted = {}

-- `name` is a coordinator's id, or a route or a member's id, which start with one.
function hints.publish(name, message)
  redis.pcall('PUBLISH', constants.HINT_CHANNEL .. string.match(name, '^%x+'), message)
end

function hints.wake(name)
  if hinted[name] or name == input.member then return end
  hinted[name] = true
  hints.publish(name, input.namespace)
end

return hints
