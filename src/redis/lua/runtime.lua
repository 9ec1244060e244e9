-- The first lines of the script, which give Lua in Redis a `require`. src/redis/script.ts appends `find_module`.
--
-- A script runs from its first line on every call, so a module is loaded only when one of its fields is first read.
-- It is handed the call's state as `...`, and returns a table of what it gives.

-- Redis guards its globals, which makes each use of one slow.
local struct, ipairs, pairs, tonumber, unpack = struct, ipairs, pairs, tonumber, unpack -- luacheck: ignore 211

local find_module -- luacheck: ignore 221
local call
local modules, loaded = {}, {}

local function load(name)
  local module = find_module(name)(call)
  modules[name], loaded[name] = module, module
  return module
end

local unloaded = {
  __index = function(stand_in, field)
    local name = stand_in[1]
    local value = (loaded[name] or load(name))[field]
    if type(value) == 'function' then stand_in[field] = value end
    return value
  end,
}

local function require(name) -- luacheck: ignore 211
  modules[name] = modules[name] or setmetatable({ name }, unloaded)
  return modules[name]
end

local function start() -- luacheck: ignore 211
  call = load('context')
  return load('main').run()
end
