-- The first lines of the script, which give Lua in Redis its modules. src/redis/script.ts appends `find_module`.
--
-- A module is handed the call's state as `...`, and returns a table of what it gives. It takes others by `require`, or
-- by `lazy` if most calls do not need them: a script runs from its first line on every call, so loading is not free.

-- Redis guards its globals, which makes each use of one slow.
local struct, ipairs, pairs, tonumber, unpack = struct, ipairs, pairs, tonumber, unpack -- luacheck: ignore 211

local find_module -- luacheck: ignore 221
local call
local loaded = {}

local function require(name)
  local module = loaded[name]
  if not module then
    module = find_module(name)(call)
    loaded[name] = module
  end
  return module
end

local on_first_use = { __index = function(stand_in, field) return require(stand_in[1])[field] end }

local function lazy(name) -- luacheck: ignore 211
  return loaded[name] or setmetatable({ name }, on_first_use)
end

local function start() -- luacheck: ignore 211
  call = require('context')
  return require('main').run()
end
