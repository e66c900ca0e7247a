-- Who may see what. Triggers keep these tables, so that no writer can forget to.

-- Everybody who has had a part in a tree, by the uid of its root. A seat is a user id, `role:NAME` or `anyone`.
create table viewers (
  uid text not null references instances on delete cascade,
  tenant text not null,
  seat text not null,
  excluded text[] not null,
  primary key (uid, seat, excluded)
);
create index viewers_by_seat on viewers (tenant, seat);

-- One row for each seat of each open task.
create table inbox (
  uid text not null,
  tenant text not null,
  id text not null,
  root text not null,
  seat text not null,
  number bigint not null,
  kind text not null,
  excluded text[] not null,
  primary key (uid, id, seat),
  foreign key (uid, id) references tasks on delete cascade
);
create index inbox_of_tenant on inbox (tenant, seat, number);
create index inbox_of_all on inbox (seat, number);

create index instances_of_root on instances ((coalesce(ancestors[1], uid)));
create index tasks_open_of_all on tasks (number) where state = 'open';

create function root_of(of_uid text) returns text language sql stable as $$
  select coalesce(ancestors[1], uid) from instances where uid = of_uid
$$;

-- A user id that reads like a wider seat must not open the tree to that seat.
create function let_person_see(of_uid text, of_tenant text, person text) returns void language sql as $$
  insert into viewers select uid, of_tenant, person, '{}' from instances
  where uid = root_of(of_uid) and person <> 'anyone' and not starts_with(person, 'role:') on conflict do nothing
$$;

create function note_starter() returns trigger language plpgsql as $$
begin
  perform let_person_see(new.uid, new.tenant, new.started_by);
  return null;
end
$$;
create trigger note_starter after insert on instances for each row
  when (new.started_by is not null and new.ancestors = '{}') execute function note_starter();

-- Whoever has answered a task goes on seeing it, also as a substitute or in a role that they have since left.
create function note_actor() returns trigger language plpgsql as $$
begin
  perform let_person_see(new.uid, new.tenant, new.actor);
  return null;
end
$$;
create trigger note_actor after insert on events for each row
  when (new.actor is not null and new.type in ('task.closed', 'task.voted', 'task.advised')) execute function note_actor();

create function note_task() returns trigger language plpgsql as $$
declare
  tree text := root_of(new.uid);
  copied json;
begin
  if tg_op = 'UPDATE' then delete from inbox where uid = new.uid and id = new.id; end if;
  if new.state = 'open' then
    insert into inbox select distinct new.uid, new.tenant, new.id, tree, seat, new.number, new.kind, new.excluded
    from unnest(new.assignees) as seat;
  end if;
  if tg_op = 'INSERT' and new.kind = 'human' and strpos(new.details::text, '"cc":') > 0 then
    -- PostgreSQL cannot look into JSON that holds NUL or a lone surrogate.
    copied := regexp_replace(new.details::text, '\\u(0000|d[89a-f][0-9a-f]{2})', '\\u003f', 'g')::json -> 'cc';
  end if;
  insert into viewers
  select tree, new.tenant, seat, excluded from (
    select unnest(new.assignees), new.excluded
    union select json_array_elements_text(case json_typeof(copied) when 'array' then copied end), '{}'
  ) as seats (seat, excluded)
  where exists (select from instances where uid = tree) order by seat on conflict do nothing;
  return null;
end
$$;
create trigger note_task after insert or update of state, assignees on tasks for each row execute function note_task();

-- The uploads that an instance refers to, by their folder. They open through it, and are erased with the last to do so.
create table attachments (
  uid text not null,
  tenant text not null,
  folder text collate "C" not null,
  primary key (uid, folder)
);
create index attachments_by_folder on attachments (tenant, folder);

-- When each was last handed in.
create table uploads (
  tenant text not null,
  folder text collate "C" not null,
  uploaded_at timestamptz not null default now(),
  primary key (tenant, folder)
);

create function note_attachments() returns trigger language plpgsql as $$
begin
  insert into attachments
  select new.uid, new.tenant, hit[1] from regexp_matches(new.data::text, '/uploads/[0-9a-f]{64}/', 'g') as hit
  on conflict do nothing;
  return null;
end
$$;
create trigger note_attachments after insert on events for each row
  when (strpos(new.data::text, '/uploads/') > 0) execute function note_attachments();

-- The configured webhooks, as the storage workers last started with them. A null `only_tenant` is every tenant.
create table webhooks (
  id text primary key,
  only_tenant text,
  types text[] not null
);

-- What is still to be sent. A row is committed with its event, and stays until the receiver has taken it.
create table deliveries (
  uid text not null references instances on delete cascade,
  tenant text not null,
  seq bigint not null,
  webhook text not null references webhooks on delete cascade,
  attempts integer not null default 0,
  due_at timestamptz not null default now(),
  primary key (uid, seq, webhook)
);
create index deliveries_due on deliveries (webhook, due_at);

create function note_delivery() returns trigger language plpgsql as $$
begin
  insert into deliveries (uid, tenant, seq, webhook)
  select new.uid, new.tenant, new.seq, id from webhooks
  where new.type = any(types) and coalesce(only_tenant, new.tenant) = new.tenant
    and (new.type = 'task.opened' or root_of(new.uid) = new.uid);
  return null;
end
$$;
create trigger note_delivery after insert on events for each row
  when (new.type in ('task.opened', 'instance.completed', 'instance.failed', 'instance.cancelled', 'instance.terminated'))
  execute function note_delivery();

-- One for each erased instance. Its tree is swept when `due_at` has passed. After the last sweep only the uids are left.
create table tombstones (
  erased text primary key,
  root text not null,
  tenant text,
  id text,
  sweeps integer not null default 0,
  due_at timestamptz
);
create index tombstones_by_root on tombstones (root);
create index tombstones_due on tombstones (due_at) where due_at is not null;
create index instances_ended on instances (closed_at) where closed_at is not null and ancestors = '{}';

-- Every table that holds rows of an instance.
create view instance_tables as
select attrelid::regclass::text as name,
  exists (select from pg_constraint where conrelid = attrelid and contype = 'f' and attnum = any(conkey)) as has_parent
from pg_attribute join pg_class on pg_class.oid = attrelid
where attname = 'uid' and relkind = 'r' and relnamespace = (select relnamespace from pg_class where oid = 'instances'::regclass);

create function refuse_erased() returns trigger language plpgsql as $$
declare
  uids text[] := array[new.uid];
begin
  if tg_table_name = 'instances' then uids := uids || new.ancestors; end if;
  if exists (select from tombstones where erased = any(uids)) then
    raise exception 'The instance has been erased.' using errcode = 'SW001';
  end if;
  return new;
end
$$;

-- Runs after every migration, so that later tables are guarded too. A foreign key is guard enough.
create function guard_tables() returns void language plpgsql as $$
declare
  guarded text;
begin
  for guarded in select name from instance_tables where not has_parent loop
    execute format('create or replace trigger refuse_erased before insert on %s for each row execute function refuse_erased()', guarded);
  end loop;
end
$$;
