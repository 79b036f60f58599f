-- Plans that worked, saved for all later sessions of the same key.
create table baton.templates (
  owner text not null,
  name text not null,
  description text not null,
  card text not null,
  created_at timestamptz not null default now(),
  primary key (owner, name)
);
