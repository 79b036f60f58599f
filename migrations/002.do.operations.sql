alter table baton.sessions
  -- It has work that no client is driving: a background run, a timer, a deadline or a half-done approval.
  add column unattended boolean not null default false,
  -- It counts against its owner's limit of concurrent sessions.
  add column working boolean not null default false,
  -- Retention has removed its checkout's directories since it last changed.
  add column swept boolean not null default false;

create index sessions_unattended on baton.sessions (key) where unattended;
create index sessions_working on baton.sessions (owner) where working;

-- One row while the switch is engaged, and none otherwise.
create table baton.kill_switch (
  single boolean primary key default true check (single),
  mode text not null,
  engaged_by text not null,
  engaged_at timestamptz not null default now()
);
