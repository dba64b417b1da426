-- Transactions of one row each, until the file in STOP_FILE exists.
-- Odd threads log in again after each. Even ones keep their first connection.
function thread_init()
  con = sysbench.sql.driver():connect()
end

function event()
  con:query("BEGIN")
  con:query("INSERT INTO t VALUES (NULL)")
  con:query("DO SLEEP(0.02)")
  con:query("COMMIT")
  if sysbench.tid % 2 == 1 then
    con:disconnect()
    thread_init()
  end
  local stop = io.open(os.getenv("STOP_FILE"))
  return stop ~= nil
end
