-- Everything that a fleet does in Redis; docs/fleet.md has the format. ARGV[1] names the operation, and each answers
-- with rows of text, so that nothing read here chooses a Java type.
local commands, instances, alive, tally = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local VERSION = 1
local REVISION = ';revision' -- No breaker's name has a semicolon.
local MAX_COMMANDS, MAX_LISTED, MAX_REAPED = 10000, 1000, 100
local LIFE_MS = 5000
local COLUMN = {CLOSED = 1, OPEN = 2, HALF_OPEN = 3}

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function digits(number) return string.format('%.0f', number) end
local function isTime(value) return type(value) == 'number' and value > 0 and value < 1e14 end
local function isText(value) return value == nil or type(value) == 'string' end
local function given(text) return text ~= '' and text or nil end

local function decode(json)
  local ok, record = pcall(cjson.decode, json)
  return ok and type(record) == 'table' and record.v == VERSION and record or nil
end

local function decodeCommand(json)
  local c = decode(json)
  return c and isTime(c.seq) and isTime(c.at) and (c.state == 'OPEN' or c.state == 'CLOSED')
    and (c['until'] == nil or isTime(c['until'])) and isText(c.reason) and isText(c.by) and c or nil
end

local function commandRow(name, json)
  local c = decodeCommand(json)
  if not c then return {name, json} end
  local left = c['until'] and digits(c['until'] - math.max(now, c.at)) or ''
  return {name, json, digits(c.seq), digits(math.max(0, now - c.at)), c.state, left, c.reason or '', c.by or ''}
end

local function store(name, json)
  local before = redis.call('HGET', commands, REVISION) or ''
  local revision = cjson.encode({v = VERSION, id = redis.sha1hex(before .. name .. json)})
  redis.call('HSET', commands, name, json, REVISION, revision)
end

-- Calls visit(id, states) for each live instance, and returns how many records it had to skip. Most instances report
-- the same states, so each distinct record is decoded once.
local function eachInstance(visit)
  local decoded, skipped = {}, 0
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', alive, now - LIFE_MS, '+inf')) do
    local json = redis.call('HGET', instances, id)
    if json then
      if decoded[json] == nil then
        local record = decode(json)
        decoded[json] = record and type(record.states) == 'table' and record.states or false
      end
      if decoded[json] then visit(id, decoded[json]) else skipped = skipped + 1 end
    end
  end
  return skipped
end

local function count(counts, name, state, times)
  if type(name) == 'string' and COLUMN[state] then
    counts[name] = counts[name] or {0, 0, 0}
    counts[name][COLUMN[state]] = counts[name][COLUMN[state]] + times
  end
end

local function forget(id)
  redis.call('ZREM', alive, id)
  redis.call('HDEL', instances, id)
end

-- ARGV[4] says whether pairs of name and state follow. Returns whether Redis has this instance's states.
local function beat(id)
  for _, dead in ipairs(redis.call('ZRANGEBYSCORE', alive, '-inf', now - LIFE_MS, 'LIMIT', 0, MAX_REAPED)) do
    forget(dead)
  end
  if ARGV[4] == 'true' then
    local states = {}
    for i = 5, #ARGV, 2 do states[ARGV[i]] = ARGV[i + 1] end
    redis.call('HSET', instances, id, cjson.encode({v = VERSION, states = states}))
  end
  redis.call('ZADD', alive, now, id)
  redis.call('PEXPIRE', alive, LIFE_MS)
  redis.call('PEXPIRE', instances, LIFE_MS)
  return redis.call('HEXISTS', instances, id) == 1
end

local operations = {}

function operations.time() return {{digits(now)}} end

function operations.sync(id, knownRevision)
  local revision = redis.call('HLEN', commands) .. (redis.call('HGET', commands, REVISION) or '')
  local rows = {{revision, tostring(id ~= '' and beat(id))}}
  if revision ~= knownRevision then
    local fields = redis.call('HGETALL', commands)
    for i = 1, #fields, 2 do
      if fields[i] ~= REVISION then rows[#rows + 1] = commandRow(fields[i], fields[i + 1]) end
    end
  end
  return rows
end

function operations.command(notAfter, name, knownSeq, state, millis, reason, by)
  -- The sender has given up, and told the operator that the command stayed local.
  if now > tonumber(notAfter) then return redis.error_reply('the command arrived too late') end
  local json = redis.call('HGET', commands, name)
  if not json and redis.call('HLEN', commands) > MAX_COMMANDS then
    return redis.error_reply('a fleet keeps commands for at most ' .. MAX_COMMANDS .. ' names')
  end
  -- Starting from the clock keeps the order when Redis comes back empty; the other two keep it when the clock steps back.
  local stored = decodeCommand(json)
  local seq = math.max(now, knownSeq + 1, stored and stored.seq + 1 or 0)
  json = cjson.encode({v = VERSION, seq = seq, at = now, state = state, ['until'] = given(millis) and now + millis,
    reason = given(reason), by = given(by)})
  store(name, json)
  return {commandRow(name, json)}
end

function operations.restore()
  for i = 2, #ARGV, 2 do
    local json = redis.call('HGET', commands, ARGV[i])
    local stored = decodeCommand(json)
    if not json or stored and stored.seq < decodeCommand(ARGV[i + 1]).seq then store(ARGV[i], ARGV[i + 1]) end
  end
  return {{''}}
end

-- Rows: the number of skipped records, then a name and its three counts. The answer is kept for a millisecond an
-- instance, so that any number of open dashboards costs a large fleet one count a second.
function operations.list()
  local kept = decode(redis.call('GET', tally))
  if kept and type(kept.rows) == 'table' then return kept.rows end
  local copies, counts, size = {}, {}, 1
  local rows = {{digits(eachInstance(function(_, states) copies[states] = (copies[states] or 0) + 1 end))}}
  for states, times in pairs(copies) do
    size = size + times
    for name, state in pairs(states) do count(counts, name, state, times) end
  end
  for name, n in pairs(counts) do rows[#rows + 1] = {name, digits(n[1]), digits(n[2]), digits(n[3])} end
  redis.call('SET', tally, cjson.encode({v = VERSION, rows = rows}), 'PX', size)
  return rows
end

-- Rows: as for list, for one name, then an instance and its state, with those in trouble first.
function operations.detail(name)
  local counts, troubled, closed = {[name] = {0, 0, 0}}, {}, {}
  local skipped = eachInstance(function(id, states)
    count(counts, name, states[name], 1)
    if COLUMN[states[name]] then table.insert(states[name] == 'CLOSED' and closed or troubled, {id, states[name]}) end
  end)
  local n = counts[name]
  local rows = {{digits(skipped)}, {name, digits(n[1]), digits(n[2]), digits(n[3])}}
  for i = 1, math.min(MAX_LISTED, #troubled + #closed) do rows[#rows + 1] = troubled[i] or closed[i - #troubled] end
  return rows
end

function operations.leave(id)
  forget(id)
  return {{''}}
end

return operations[ARGV[1]](unpack(ARGV, 2, 8))
