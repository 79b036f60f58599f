-- Remote agents. A silent one keeps its row for a while, so that its next heartbeat is enough to bring it back.
create table baton.nodes (
  uid text primary key,
  passport json not null,
  status json not null,
  seen_at timestamptz not null
);

-- What is to be published on MindBus. An event stays until the broker confirms it, a command until it is answered.
create table baton.outbox (
  id text primary key,
  position bigint generated always as identity,
  parcel json not null,
  -- Of a command: the node that takes it, and the run that waits for it.
  node text,
  session text,
  run text,
  -- When a replica should publish it. Null once the broker has it.
  due_at timestamptz default now(),
  expires_at timestamptz not null
);

create index outbox_due on baton.outbox (position) where due_at is not null;
create index outbox_by_node on baton.outbox (node) where node is not null;
