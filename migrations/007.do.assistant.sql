-- The assistant's tasks. `user_id` is the name of the API key, and then the request's `user`.
create table baton.tasks (
  id bigint generated always as identity primary key,
  user_id text not null,
  -- The turn that created it, so that replaying the turn creates no second one.
  turn text not null,
  title text not null,
  status text not null default 'active' check (status in ('active', 'completed', 'cancelled')),
  due_date date,
  -- The title's words, in lower case.
  words text not null,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  unique (user_id, turn)
);

create index tasks_by_user on baton.tasks (user_id, id);

-- What the assistant remembers of a user between sessions. A cached copy is current only if it has this `revision`.
create table baton.user_states (
  user_id text primary key,
  revision text not null,
  state json not null
);
