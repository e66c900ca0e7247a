-- Older releases can run on this.

-- Workers may be storing records meanwhile. This waits for them, so that no instance is left without a row of words.
lock table instances, tasks in access exclusive mode;

-- The values of the definition's `key`, `title` and `index`.
alter table instances add column key text, add column title text, add column index json;
create index instances_by_key on instances (key, tenant, number desc) where key is not null;
create index instances_by_start on instances (tenant, started_at);

-- The keys of open instances. One is taken before the instance's first `sync`, so there is no foreign key.
-- `uid` is null while the HTTP server has reserved the key for a workflow that it is starting.
create table held_keys (
  tenant text not null,
  process text not null,
  key text not null,
  id text not null,
  uid text,
  claimed_at timestamptz not null default now(),
  primary key (tenant, process, key)
);
create index held_keys_by_id on held_keys (id);
create index held_keys_by_uid on held_keys (uid);

-- An operator's reset can bring an ended instance back. It then has its key again, unless another has taken it.
create function note_closing() returns trigger language plpgsql as $$
begin
  if new.closed_at is not null then
    delete from held_keys where id = new.id and tenant = new.tenant and coalesce(uid, new.uid) = new.uid;
  elsif new.key is not null then
    insert into held_keys (tenant, process, key, id, uid) values (new.tenant, new.process, new.key, new.id, new.uid)
    on conflict do nothing;
  end if;
  return null;
end
$$;
create trigger note_closing after update of closed_at on instances for each row
  when ((old.closed_at is null) <> (new.closed_at is null)) execute function note_closing();

-- What a search compares. It has a table of its own because every batch of records rewrites the row of `instances`.
-- Storage workers add the input's words wherever `has_input` is false.
create table instance_words (
  uid text primary key references instances on delete cascade,
  tenant text not null,
  words tsvector not null default '',
  has_input boolean not null default false
);
insert into instance_words (uid, tenant) select uid, tenant from instances;
-- Every search reads the whole list of pending entries, so that is kept short.
create index instance_words_search on instance_words using gin (words) with (gin_pending_list_limit = 256);
create index instance_words_due on instance_words (uid) where not has_input;

create function note_instance() returns trigger language plpgsql as $$
begin
  insert into instance_words (uid, tenant) values (new.uid, new.tenant);
  return null;
end
$$;
create trigger note_instance after insert on instances for each row execute function note_instance();

-- One row for each field of `index` that is not null. `amount` is set if the value is a number.
create table index_values (
  uid text not null references instances on delete cascade,
  tenant text not null,
  name text not null,
  text text collate "C" not null,
  amount numeric,
  primary key (uid, name)
);
create index index_values_by_text on index_values (name, text);
create index index_values_by_amount on index_values (name, amount) where amount is not null;

-- Storage workers fill `words` in wherever it is null.
alter table tasks add column words tsvector;
create index tasks_search on tasks using gin (words) with (gin_pending_list_limit = 256);
create index tasks_words_due on tasks (number) where words is null;
create index tasks_closed on tasks (tenant, number) where state <> 'open';
create index tasks_incidents on tasks (uid) where state = 'open' and kind = 'incident';

-- An older worker stores an answer without its words.
create function forget_task_words() returns trigger language plpgsql as $$
begin
  new.words := null;
  return new;
end
$$;
create trigger forget_task_words before update of reply on tasks for each row
  when (old.reply is null and new.reply is not null and old.words = new.words) execute function forget_task_words();

-- PostgreSQL cannot look into JSON that holds NUL or a lone surrogate, so those escapes are replaced first.
create function readable(value json) returns jsonb language sql immutable as $$
  select regexp_replace(value::text, '\\u(0000|d[89a-f][0-9a-f]{2})', '\\u003f', 'g')::jsonb
$$;
