-- Calls all three breakers for so many seconds, and prints what it sent and the statuses it got.
-- Its first request, which wrk only inspects, and those of the last moments, which wrk may abandon, reach no breaker.
local threads = {}
counts = {}

function setup(thread) table.insert(threads, thread) end

function init(args) stop_at = os.time() + tonumber(args[1]) end

local function count(what) counts[what] = (counts[what] or 0) + 1 end

function request()
  if not started or os.time() >= stop_at then
    started = true
    return wrk.format("GET", "/actuator/health")
  end
  local name = ({ "payment-gateway", "stock", "reviews" })[math.random(3)]
  count(name)
  if name == "payment-gateway" then
    return wrk.format("POST", "/payments", { ["Content-Type"] = "application/json" }, '{"orderId": "o-1", "amount": 1999}')
  elseif name == "stock" then
    -- A few busy warehouses, and a long tail that keeps keys being dropped.
    return wrk.format("GET", "/stock/sku?warehouse=" .. math.random(math.random(2) == 1 and 5 or 1000000))
  end
  return wrk.format("GET", "/reviews/sku")
end

function response(status) count("status-" .. status) end

function done(summary)
  for what, times in pairs(threads[1]:get("counts")) do print("count " .. what .. " " .. times) end
  local errors = summary.errors
  print("count socket-errors " .. errors.connect + errors.read + errors.write + errors.timeout)
end
