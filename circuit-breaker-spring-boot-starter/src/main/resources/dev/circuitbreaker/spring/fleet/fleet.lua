-- Everything that a fleet does in Redis; CONTRIBUTING.md has the format. ARGV[1] names the operation, and each answers
-- with rows of text, so that nothing read here chooses a Java type.
local commands, instances, alive, tally, seen = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local VERSION = 1
local REVISION = ';revision' -- No breaker's name has a semicolon.
local MAX_COMMANDS, MAX_LISTED, MAX_REAPED = 10000, 1000, 100
local LIFE_MS = 5000
-- An instance polls every 800 ms, so it is late once it has missed one poll, and silent once it has missed three.
local LATE_MS, SILENT_MS, REMEMBERED_MS, MAX_SILENT = 1500, 2500, 600000, 100
local COLUMN = {CLOSED = 1, OPEN = 2, HALF_OPEN = 3}
local HELD_COLUMN = {CLOSED = 4, OPEN = 5}
-- The format has no seq from 1e14 on, so this one comes after every whole number.
local SEQ_LIMIT, LAST_SEQ = 1e14, '99999999999999.75'

-- Redis does not say which command of a script its ACL has refused.
local function call(command, ...)
  local answer = redis.pcall(command, ...)
  if type(answer) == 'table' and answer.err then error(answer.err .. ' [' .. command .. ']', 0) end
  return answer
end

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function digits(number) return string.format('%.0f', number) end
local function isTime(value) return type(value) == 'number' and value > 0 and value < 1e14 end
local function isText(value) return value == nil or type(value) == 'string' end
local function given(text) return text ~= '' and text or nil end

-- A key of another type would fail every script. The instances put back what belongs there.
local deleted = ''
for i, wanted in ipairs({'hash', 'hash', 'zset', 'string', 'zset'}) do
  local found = call('TYPE', KEYS[i]).ok
  if found ~= wanted and found ~= 'none' then
    call('DEL', KEYS[i])
    deleted = deleted .. ' ' .. KEYS[i]
  end
end

local function decode(json)
  local ok, record = pcall(cjson.decode, json)
  return ok and type(record) == 'table' and record.v == VERSION and record or nil
end

local function decodeCommand(json)
  local c = decode(json)
  return c and isTime(c.seq) and isTime(c.at) and (c.state == 'OPEN' or c.state == 'CLOSED')
    and (c['until'] == nil or isTime(c['until'])) and isText(c.reason) and isText(c.by) and c or nil
end

-- A command's place in its name's order. Past the last seq, `extra` counts on. The clock is its limit because that
-- rises, so no record can use it up.
local function order(c)
  local extra = c.seq == tonumber(LAST_SEQ) and isTime(c.extra) and c.extra <= now and c.extra or 0
  return tonumber(digits(c.seq)) + math.floor(extra)
end

local function encodeCommand(c, place)
  if place < SEQ_LIMIT then
    c.seq = place
    return cjson.encode(c)
  end
  c.extra = place > SEQ_LIMIT and place - SEQ_LIMIT or nil
  return '{"seq":' .. LAST_SEQ .. ',' .. cjson.encode(c):sub(2) -- cjson keeps only 14 digits.
end

local function commandRow(name, json)
  local c = decodeCommand(json)
  if not c then return {name, json} end
  local left = c['until'] and digits(c['until'] - math.max(now, c.at)) or ''
  return {name, json, digits(order(c)), digits(math.max(0, now - c.at)), c.state, left, c.reason or '', c.by or ''}
end

local function store(name, json)
  local before = call('HGET', commands, REVISION) or ''
  local revision = cjson.encode({v = VERSION, id = redis.sha1hex(before .. name .. json)})
  call('HSET', commands, name, json, REVISION, revision)
end

-- Returns whether there is room for one more name, if need be at the cost of a record that cannot be read.
local function makeRoom()
  if call('HLEN', commands) <= MAX_COMMANDS then return true end
  local fields = call('HGETALL', commands)
  for i = 1, #fields, 2 do
    if fields[i] ~= REVISION and not decodeCommand(fields[i + 1]) then return call('HDEL', commands, fields[i]) end
  end
  return false
end

-- Calls visit(id, record) for each live instance, and returns how many records it had to skip. Most instances report
-- the same states, so each distinct record is decoded once.
local function eachInstance(visit)
  local decoded, skipped = {}, 0
  for _, id in ipairs(call('ZRANGEBYSCORE', alive, now - LIFE_MS, '+inf')) do
    local json = call('HGET', instances, id)
    if json then
      if decoded[json] == nil then
        local record = decode(json)
        decoded[json] = record and type(record.states) == 'table' and record or false
      end
      if decoded[json] then visit(id, decoded[json]) else skipped = skipped + 1 end
    end
  end
  return skipped
end

-- A record need not have `held`, `refusing`, `failing` or `keys`.
local function isMarked(record, mark, name) return type(record[mark]) == 'table' and record[mark][name] == true end

local function keyNotClosed(record, name)
  local key = type(record.keys) == 'table' and record.keys[name]
  return type(key) == 'string' and key or nil
end

-- An id is an instance's name, a slash, and a suffix that is new at each start.
local function nameOf(id) return id:match('^(.+)/%x+$') or id end

local function noCounts() return {0, 0, 0, 0, 0, 0, 0, 0, rank = -1} end

local function count(counts, id, record, name, times)
  local state, key = record.states[name], keyNotClosed(record, name)
  if type(name) == 'string' and COLUMN[state] then
    local n = counts[name] or noCounts()
    counts[name] = n
    local rank = state == 'OPEN' and 6 or state == 'HALF_OPEN' and 5 or 0
    local function add(applies, column, itsRank)
      if applies then n[column], rank = n[column] + times, math.max(rank, itsRank) end
    end
    add(true, COLUMN[state], 0)
    add(key, 6, 4)
    add(isMarked(record, 'failing', name), 8, 3)
    add(HELD_COLUMN[state] and isMarked(record, 'held', name), HELD_COLUMN[state], 2)
    add(isMarked(record, 'refusing', name), 7, 1)
    if rank > n.rank or rank == n.rank and id < n.id then n.rank, n.id, n.key = rank, id, key or n.key end
    n.key = n.key or key
  end
end

local function countRow(name, n)
  local row = {name}
  for i = 1, 8 do row[i + 1] = digits(n[i]) end
  row[10], row[11] = n.key or '', nameOf(n.id or '')
  return row
end

-- The first row of a view: the number of skipped records, that of silent instances, and the name and seconds of each.
local function headRow(skipped)
  local late, row = {}, {skipped}
  -- Instances of 1.2 are only in `alive`.
  for _, set in ipairs({seen, alive}) do
    local found = call('ZRANGEBYSCORE', set, now - REMEMBERED_MS, now - SILENT_MS, 'WITHSCORES')
    for i = 1, #found, 2 do late[found[i]] = found[i + 1] end
  end
  if next(late) then
    for _, id in ipairs(call('ZRANGEBYSCORE', alive, '(' .. digits(now - SILENT_MS), '+inf')) do
      if late[id] then pcall(call, 'ZREM', seen, id) end
      late[id] = nil
    end
  end
  local ids = {}
  for id in pairs(late) do ids[#ids + 1] = id end
  table.sort(ids)
  row[2] = digits(#ids)
  for i = 1, math.min(#ids, MAX_SILENT) do
    row[2 * i + 1], row[2 * i + 2] = nameOf(ids[i]), digits((now - late[ids[i]]) / 1000)
  end
  return row
end

-- Whether the row has `size` texts, with a count in each from `first` to `last`.
local function isRow(row, size, first, last)
  if type(row) ~= 'table' or #row ~= size then return false end
  for i = 1, size do
    if type(row[i]) ~= 'string' or i >= first and i <= last and (#row[i] > 9 or not row[i]:find('^%d+$')) then return false end
  end
  return true
end

-- Returns the rows of the last list, if they are fresh and whole.
local function keptList()
  local life = call('PTTL', tally)
  local kept = life >= 0 and life <= LIFE_MS and decode(call('GET', tally))
  if not kept or type(kept.rows) ~= 'table' or not isRow(kept.rows[1], 1, 1, 1) then return nil end
  local rows = {kept.rows[1]}
  for i = 2, #kept.rows do
    if not isRow(kept.rows[i], 11, 2, 9) then return nil end
    rows[i] = kept.rows[i]
  end
  return rows
end

local function forget(id)
  call('ZREM', alive, id)
  call('HDEL', instances, id)
  call('ZREM', seen, id)
end

-- An instance that joins stands for any late one with its name, which has restarted, or with its suffix, which is itself.
local function replaceEarlier(id)
  for _, other in ipairs(call('ZRANGEBYSCORE', seen, '-inf', now - LATE_MS)) do
    if other ~= id and (nameOf(other) == nameOf(id) or other:match('/%x+$') == id:match('/%x+$')) then forget(other) end
  end
end

local function reap()
  local dead = call('ZRANGEBYSCORE', alive, '-inf', now - LIFE_MS, 'WITHSCORES', 'LIMIT', 0, MAX_REAPED)
  for i = 1, #dead, 2 do
    forget(dead[i])
    call('ZADD', seen, dead[i + 1], dead[i])
  end
  for _, id in ipairs(call('ZRANGEBYSCORE', seen, '-inf', now - REMEMBERED_MS, 'LIMIT', 0, MAX_REAPED)) do
    call('ZREM', seen, id)
  end
end

-- ARGV[4] says whether pairs of name and state follow. Returns whether Redis has this instance's states.
local function beat(id)
  reap()
  if ARGV[4] == 'true' then
    local record = {v = VERSION, states = {}, held = {}, refusing = {}, failing = {}, keys = {}}
    for i = 5, #ARGV, 2 do
      local mark, state, key = ARGV[i + 1]:match('^([a-z]*) ?([A-Z_]+)(.*)$')
      record.states[ARGV[i]] = state
      if mark ~= '' then record[mark][ARGV[i]] = true end
      if key ~= '' then record.keys[ARGV[i]] = key:sub(2) end
    end
    if call('HSET', instances, id, cjson.encode(record)) == 1 then replaceEarlier(id) end
  end
  call('ZADD', alive, now, id)
  call('ZADD', seen, now, id)
  call('PEXPIRE', seen, REMEMBERED_MS)
  call('PEXPIRE', alive, LIFE_MS)
  call('PEXPIRE', instances, LIFE_MS)
  return call('HEXISTS', instances, id) == 1
end

local operations = {}

function operations.time() return {{digits(now)}} end

-- The first row has the revision, whether Redis has this instance's states, whether it has any command, the keys that
-- were deleted, and why nothing could be written. A Redis that is full or read-only still hands out the commands.
function operations.sync(id, knownRevision)
  local size = call('HLEN', commands)
  local revision = redis.sha1hex(size .. (call('HGET', commands, REVISION) or ''))
  local written, result = pcall(function() return id ~= '' and beat(id) end)
  local refusal = written and '' or tostring(type(result) == 'table' and result.err or result)
  local rows = {{revision, tostring(written and result), tostring(size > 0), deleted, refusal}}
  if revision ~= knownRevision then
    local fields = call('HGETALL', commands)
    for i = 1, #fields, 2 do
      if fields[i] ~= REVISION then rows[#rows + 1] = commandRow(fields[i], fields[i + 1]) end
    end
  end
  return rows
end

-- The one row is the command as stored.
function operations.command(notAfter, name, knownSeq, state, millis, reason, by)
  -- The sender has given up, and told the operator that the command stayed local.
  if now > tonumber(notAfter) then return redis.error_reply('the command arrived too late') end
  local json = call('HGET', commands, name)
  if not json and not makeRoom() then
    return redis.error_reply('a fleet keeps commands for at most ' .. MAX_COMMANDS .. ' names')
  end
  -- Starting from the clock keeps the order when Redis comes back empty; the other two keep it when the clock steps back.
  local stored = decodeCommand(json)
  local place = math.max(now, knownSeq + 1, stored and order(stored) + 1 or 0)
  json = encodeCommand({v = VERSION, at = now, state = state, ['until'] = given(millis) and now + millis,
    reason = given(reason), by = given(by)}, place)
  store(name, json)
  return {commandRow(name, json)}
end

function operations.restore()
  for i = 2, #ARGV, 2 do
    local json = call('HGET', commands, ARGV[i])
    local stored, known = decodeCommand(json), decodeCommand(ARGV[i + 1])
    if known and (not json or stored and order(stored) < order(known)) then store(ARGV[i], ARGV[i + 1]) end
  end
  return {{''}}
end

local function countAll()
  local copies, first, counts, size = {}, {}, {}, 1
  local skipped = eachInstance(function(id, record)
    copies[record] = (copies[record] or 0) + 1
    if not first[record] or id < first[record] then first[record] = id end
  end)
  local rows = {{digits(skipped)}}
  for record, times in pairs(copies) do
    size = size + times
    for name in pairs(record.states) do count(counts, first[record], record, name, times) end
  end
  for name, n in pairs(counts) do rows[#rows + 1] = countRow(name, n) end
  call('SET', tally, cjson.encode({v = VERSION, rows = rows}), 'PX', math.min(size, LIFE_MS))
  return rows
end

-- Rows: the head, then a name, its instances in three states, those held in two, those with keys that are not closed,
-- those that are refusing, those that are failing, one such key, and the instance that is worst off. The counts are kept
-- for a millisecond an instance, so that any number of open dashboards costs a large fleet one count a second.
function operations.list()
  local rows = keptList() or countAll()
  rows[1] = headRow(rows[1][1])
  return rows
end

-- Rows: as for list, for one name, then an instance's name, state, held, refusing, failing and key, with trouble first.
function operations.detail(name)
  local counts, troubled, closed = {[name] = noCounts()}, {}, {}
  local skipped = eachInstance(function(id, record)
    local state, held = record.states[name], isMarked(record, 'held', name)
    count(counts, id, record, name, 1)
    if COLUMN[state] then
      local row = {nameOf(id), state, tostring(held)}
      row[4] = isMarked(record, 'refusing', name) and 'true' or ''
      row[5] = isMarked(record, 'failing', name) and 'true' or ''
      row[6] = keyNotClosed(record, name) or ''
      table.insert(state == 'CLOSED' and not held and table.concat(row, '', 4) == '' and closed or troubled, row)
    end
  end)
  local rows = {headRow(digits(skipped)), countRow(name, counts[name])}
  for i = 1, math.min(MAX_LISTED, #troubled + #closed) do rows[#rows + 1] = troubled[i] or closed[i - #troubled] end
  return rows
end

function operations.leave(id)
  forget(id)
  return {{''}}
end

return operations[ARGV[1]](unpack(ARGV, 2, 8))
