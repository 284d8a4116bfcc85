-- For wrk. Arguments: the request body, with @N@ wherever a fresh number goes, and text that a good reply holds.
local count, body, expected, thread = 0, nil, nil, nil
failures = 0

function setup(created) thread = created end

function init(arguments)
  body, expected = arguments[1], arguments[2]
  count = os.time() % 100000 * 10000000
end

function request()
  count = count + 1
  return wrk.format("POST", nil, nil, (body:gsub("@N@", string.format("%d", count))))
end

function response(status, _, reply)
  if status ~= 200 or not reply:find(expected, 1, true) then failures = failures + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = thread:get("failures") + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("%d %d %d %d", summary.requests, summary.duration, latency:percentile(99), failed))
end
