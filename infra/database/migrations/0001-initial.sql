-- Values are `json`, never `jsonb`: it keeps the order of keys, NUL and lone surrogates. Do not look inside them in SQL.

create table definitions (
  tenant text not null,
  name text not null,
  version integer not null,
  hash text not null,
  body json not null,
  deployed_at timestamptz not null default now(),
  primary key (tenant, name, version)
);
create index definitions_by_hash on definitions (hash);

-- `uid` is the first run's id. `id` is the workflow id, which may be used again by a later instance.
create table instances (
  uid text primary key,
  tenant text not null,
  id text not null,
  number bigint generated always as identity,
  process text not null,
  version integer,
  status text not null,
  nodes json not null default '[]',
  usage json,
  warnings json not null default '[]',
  outcome json,
  started_by text,
  started_at timestamptz not null,
  closed_at timestamptz,
  checked_at timestamptz not null default now(),
  events bigint not null default 0,
  epoch integer not null default 0,
  head text
);
create index instances_by_id on instances (id, number desc);
create index instances_by_tenant on instances (tenant, number desc);
create index instances_open on instances (checked_at) where closed_at is null;

-- Every batch that `sync` has applied, so that a repeat of any of them is known for one.
create table batches (
  uid text not null references instances on delete cascade,
  tenant text not null,
  hash text not null,
  diverged boolean not null,
  primary key (uid, hash)
);

-- `seq` is what users see. `core_seq` is the workflow's own number, which repeats in a new epoch after a reset.
create table events (
  uid text not null references instances on delete cascade,
  tenant text not null,
  seq bigint not null,
  epoch integer not null,
  core_seq bigint,
  type text not null,
  time timestamptz not null,
  node text,
  visit integer,
  actor text,
  command_id text,
  data json not null,
  link json,
  primary key (uid, seq)
);
create index events_by_command on events (uid, command_id) where command_id is not null;

create table visits (
  uid text not null references instances on delete cascade,
  tenant text not null,
  visit integer not null,
  node text not null,
  branch text not null,
  mark json not null,
  entered_at bigint not null,
  left_at bigint,
  live boolean not null default false,
  primary key (uid, visit)
);

-- Finished calls of tools that have a `compensate`.
create table calls (
  uid text not null references instances on delete cascade,
  tenant text not null,
  key text not null,
  seq bigint not null,
  visit integer not null,
  branch text not null,
  body json not null,
  compensated boolean not null default false,
  primary key (uid, key)
);

-- `reply` holds the decision with its form data.
create table tasks (
  uid text not null references instances on delete cascade,
  tenant text not null,
  id text not null,
  number bigint generated always as identity,
  kind text not null,
  node text,
  visit integer,
  state text not null,
  assignees text[] not null,
  excluded text[] not null,
  decisions json not null,
  details json not null,
  reply json,
  opened_at timestamptz not null,
  closed_at timestamptz,
  primary key (uid, id)
);
create index tasks_open on tasks (tenant, number) where state = 'open';

-- A path names `size` bytes of an object, from `packed_at` in its unzipped form, or else all of it.
-- A file can be written before its instance's first `sync`, so there is no foreign key.
create table files (
  uid text not null,
  tenant text not null,
  path text collate "C" not null,
  object text not null,
  packed_at integer,
  size bigint not null,
  sha256 text not null,
  media_type text not null,
  primary key (uid, path)
);

-- What each model call's prompt was built from, as a change to an earlier call's.
create table model_contexts (
  uid text not null,
  tenant text not null,
  hash text not null,
  parent text,
  delta json not null,
  primary key (uid, hash)
);
