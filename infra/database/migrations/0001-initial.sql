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
  head text,
  -- The uids of the instances that called it, the root first.
  ancestors text[] not null default '{}',
  progress json not null default '{}',
  -- A tool that it or a descendant has called, and that cannot be undone.
  irreversible text
);
create index instances_by_ancestor on instances using gin (ancestors) where ancestors <> '{}';
create index instances_by_id on instances (id, number desc);
create index instances_by_tenant on instances (tenant, number desc);
-- A process's statistics cover its latest instances.
create index instances_by_process on instances (tenant, process, number desc);
create index instances_open on instances (checked_at) where closed_at is null;

-- Each call of a child, stored before the child starts. The child takes its start from here, so that none can be forged.
create table children (
  uid text not null references instances on delete cascade,
  tenant text not null,
  id text primary key,
  child_uid text,
  node text not null,
  visit integer not null,
  branch text not null,
  label text,
  start json not null
);
create index children_by_parent on children (uid);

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
  primary key (uid, visit)
);

-- The visits on the live path. A send-back may take any number off it, and deleting narrow rows is far quicker than updating.
create table live_visits (
  uid text not null references instances on delete cascade,
  tenant text not null,
  visit integer not null,
  branch text not null,
  entered_at bigint not null,
  primary key (uid, visit)
);

-- Finished calls of tools that have a `compensate`.
create table calls (
  uid text not null references instances on delete cascade,
  tenant text not null,
  key text not null,
  visit integer not null,
  branch text not null,
  body json not null,
  compensated boolean not null default false,
  -- The order across a tree. A parent stores its records before it starts a child, and a child before it reports.
  number bigint generated always as identity,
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

-- What has been spent. A scope is an instance's uid, which stands for its descendants too, or a tenant's day as `2030-01-31`.
create table spending (
  tenant text not null,
  scope text not null,
  calls bigint not null default 0,
  input_tokens bigint not null default 0,
  output_tokens bigint not null default 0,
  cost numeric not null default 0,
  -- What an admin has raised the caps to, for the rest of the tree to find.
  raised json,
  primary key (tenant, scope)
);

-- Every request to a model. While it is `reserved` the amounts are the most that it can come to. One that is never
-- settled becomes `estimated`, and is charged in full.
create table model_calls (
  id text primary key,
  tenant text not null,
  uid text not null,
  day text not null,
  effect text not null,
  attempt integer not null,
  node text not null,
  visit integer not null,
  model text not null,
  state text not null,
  input_tokens bigint not null,
  output_tokens bigint not null,
  cost numeric not null,
  started_at timestamptz not null default clock_timestamp(),
  expires_at timestamptz not null,
  record json,
  -- Whom it is charged to.
  scopes text[] not null
);
create index model_calls_by_visit on model_calls (uid, visit);
create index model_calls_reserved on model_calls (tenant, expires_at) where state = 'reserved';

-- These are PL/pgSQL, which keeps its plans. A function in SQL is planned at each call.
create function charge(call model_calls) returns void language plpgsql as $$
begin
  insert into spending as s (tenant, scope, calls, input_tokens, output_tokens, cost)
  select call.tenant, scope, 1, call.input_tokens, call.output_tokens, call.cost from unnest(call.scopes) as scope
  on conflict (tenant, scope) do update set calls = s.calls + 1, input_tokens = s.input_tokens + excluded.input_tokens,
    output_tokens = s.output_tokens + excluded.output_tokens, cost = s.cost + excluded.cost;
end
$$;

-- A tenant's ledger changes under one lock, so that no sum is read between a reservation's end and its charge.
create function lock_ledger(tenant text) returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock(hashtext('stepwell ledger'), hashtext(tenant));
end
$$;

-- Charges the reservations whose workers are gone: those that have expired, and earlier attempts at `of_effect`.
create function expire_reservations(of_tenant text, of_effect text, before_attempt integer) returns void language plpgsql as $$
declare
  lost model_calls;
begin
  perform lock_ledger(of_tenant);
  for lost in
    update model_calls set state = 'estimated' where tenant = of_tenant and state = 'reserved'
      and (expires_at < clock_timestamp() or (effect = of_effect and attempt < before_attempt)) returning *
  loop
    perform charge(lost);
  end loop;
end
$$;

-- Gives null once `call` is reserved; `wait` if it would fit but for other reservations; or the cap that it would pass.
-- `caps` has four for each of its scopes, in the order of `names`. A null is no cap.
create function reserve_call(call model_calls, caps numeric[]) returns text language plpgsql as $$
declare
  names text[] := array['calls', 'inputTokens', 'outputTokens', 'cost'];
  wanted numeric[] := array[1, call.input_tokens, call.output_tokens, call.cost];
  spent numeric[];
  held numeric[];
  verdict text;
begin
  perform expire_reservations(call.tenant, call.effect, call.attempt);
  if exists (select from model_calls where id = call.id) then return null; end if;
  for part in 0..cardinality(call.scopes) - 1 loop
    continue when caps[part * 4 + 1 : part * 4 + 4] = array[null, null, null, null]::numeric[];
    select array[calls, input_tokens, output_tokens, cost] into spent from spending
      where tenant = call.tenant and scope = call.scopes[part + 1];
    select array[count(*), sum(input_tokens), sum(output_tokens), sum(cost)] into held from model_calls
      where tenant = call.tenant and state = 'reserved' and call.scopes[part + 1] = any(scopes);
    for i in 1..4 loop
      if coalesce(spent[i], 0) + wanted[i] > caps[part * 4 + i] then
        return part || ' ' || names[i];
      elsif coalesce(spent[i], 0) + coalesce(held[i], 0) + wanted[i] > caps[part * 4 + i] then
        verdict := 'wait';
      end if;
    end loop;
  end loop;
  if verdict is null then insert into model_calls select call.*; end if;
  return verdict;
end
$$;

-- Ends a call as `settled`, `estimated` or `released`. One that has already been charged is not charged again.
create function settle_call(call model_calls) returns void language plpgsql as $$
begin
  perform lock_ledger(call.tenant);
  if exists (select from model_calls where id = call.id and state <> 'reserved') then
    update model_calls set record = call.record where id = call.id;
    return;
  end if;
  -- The next commit that waits for the disk covers this one. A crash before then leaves a reservation to be charged in full.
  perform set_config('synchronous_commit', 'off', true);
  insert into model_calls select call.* on conflict (id) do update set state = excluded.state,
    input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, cost = excluded.cost, record = excluded.record;
  if call.state <> 'released' then perform charge(call); end if;
end
$$;

-- The instances that run or wait under a limit on how many may run. A row counts until its instance has closed.
create table slots (
  uid text primary key,
  tenant text not null,
  number bigint generated always as identity,
  started_by text,
  granted boolean not null default false
);
create index slots_in_order on slots (tenant, number);
