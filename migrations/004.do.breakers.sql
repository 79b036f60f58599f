-- A row for each agent whose latest card step failed. Success removes it.
create table baton.breakers (
  agent text primary key,
  failures integer not null,
  -- Null while the breaker is closed. Once past, one step may try the agent again.
  open_until timestamptz
);
