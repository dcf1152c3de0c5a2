-- For wrk: posts one report again and again, each time as a new visit by a new device.
-- Arguments: the report's file, with @ID@ for its id and device id; a number for this run.
local parts, run, sent = {}, 0, 0

function init(args)
  local body = assert(io.open(args[1], "rb")):read("*a")
  run = tonumber(args[2])
  math.randomseed(run)
  for part in (body .. "@ID@"):gmatch("(.-)@ID@") do
    parts[#parts + 1] = part
  end
  local length = #table.concat(parts, string.rep("0", 36))
  local head = wrk.format("POST", nil, { ["Content-Type"] = "text/plain", ["Host"] = wrk.host }, "")
    :gsub("Content%-Length: 0", "Content-Length: " .. length)
  parts[1] = head .. parts[1]
end

function request()
  sent = sent + 1
  -- The first digits are random, as a real id's are: an index finds ordered ones easier.
  local id = string.format("%08x-%04x-4000-8000-%012x", math.random(0, 0x7fffffff), run, sent)
  return table.concat(parts, id)
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  local p99_us = latency:percentile(99)
  print(string.format("%d %d %d %d", summary.requests, summary.duration, failed, p99_us))
end
