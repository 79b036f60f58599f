-- What agents with global memory have saved, for all later sessions of the same key.
create table baton.memories (
  id text primary key,
  owner text not null,
  agent text not null,
  text text not null,
  words tsvector not null,
  created_at timestamptz not null default now()
);

create index memories_by_owner on baton.memories (owner, created_at);
create index memories_by_words on baton.memories using gin (words);
