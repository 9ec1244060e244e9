-- Clean-up that no request asked for stops at this many steps a call, so that keepalives never wait long.
local chores = { left = 1000 }

function chores.spend(steps)
  chores.left = chores.left - steps
end
