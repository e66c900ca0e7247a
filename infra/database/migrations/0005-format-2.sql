-- Older releases can run on this.

-- Workers may be storing events meanwhile. This waits for them, so that none is inside the old `note_delivery`.
lock table instances, events in exclusive mode;

-- One row for each event type that some storage worker's configuration sends to a webhook. A null `only_tenant` is
-- every tenant. `unclaimed_for` is how long storage workers have run without any of them having it configured.
create table subscriptions (
  webhook text not null,
  type text not null,
  only_tenant text,
  unclaimed_for interval not null default '0',
  counted_at timestamptz not null default now(),
  primary key (webhook, type)
);

-- Makes writers of `subscriptions` take turns, since each changes several rows in no fixed order.
create function lock_subscriptions() returns void language sql as $$
  select pg_advisory_xact_lock(hashtext('stepwell subscriptions'))
$$;

create function subscribe(to_webhook text, of_tenant text, types text[]) returns void language sql as $$
  select lock_subscriptions();
  insert into subscriptions (webhook, type, only_tenant) select distinct to_webhook, unnest(types), of_tenant
  on conflict (webhook, type) do update set unclaimed_for = '0', counted_at = now();
$$;

-- A storage worker of release 0.1.0 replaces all of `webhooks` when it starts. What it adds there is subscribed to,
-- and what it deletes no longer takes anything with it.
alter table deliveries drop constraint deliveries_webhook_fkey, add type text;
create function note_webhook() returns trigger language plpgsql as $$
begin
  perform subscribe(new.id, new.only_tenant, new.types);
  return null;
end
$$;
create trigger note_webhook after insert or update on webhooks for each row execute function note_webhook();

update deliveries set type = events.type from events where events.uid = deliveries.uid and events.seq = deliveries.seq;
delete from deliveries where type is null;
insert into subscriptions (webhook, type, only_tenant)
select id, unnest(types), only_tenant from webhooks
union select id, type, only_tenant from deliveries join webhooks on id = webhook;
alter table deliveries alter type set not null, add foreign key (webhook, type) references subscriptions on delete cascade;
create index deliveries_due_by_type on deliveries (webhook, type, due_at);

-- The lock skips a subscription that is being deleted, where the foreign key would fail the event's transaction.
create or replace function note_delivery() returns trigger language plpgsql as $$
begin
  insert into deliveries (uid, tenant, seq, webhook, type)
  select new.uid, new.tenant, new.seq, webhook, type from subscriptions
  where type = new.type and coalesce(only_tenant, new.tenant) = new.tenant
    and (new.type = 'task.opened' or root_of(new.uid) = new.uid)
  for key share;
  return null;
end
$$;

-- `calls` now holds every write but the harmless ones. `left_as` labels one that stands although its work was dropped,
-- and `stranded` marks those of a child that did not complete. `digest` is of the arguments.
alter table calls add irreversible boolean not null default false, add left_as text,
  add stranded boolean not null default false, add tool text, add node text, add digest text;
create index calls_left on calls (left_as) where left_as is not null;

-- The visit or the item that made the call. `visit` is its place on the live path.
alter table children add caller integer;

-- A tool worker notes each write here before it makes it, and takes the note back if the write certainly failed.
-- `run` is the Temporal run that asked for it, and `tries` how often the workflow had asked.
create table begun_calls (
  uid text not null,
  tenant text not null,
  key text not null,
  run text not null,
  tries integer not null,
  attempts integer not null default 1,
  primary key (uid, key)
);

-- Everybody who has signed in, so that a task can be handed to somebody whom no directory lists. The rest is from
-- their latest token, which was issued at `issued_at`, in epoch seconds.
create table sign_ins (
  tenant text not null,
  actor text not null,
  name text,
  email text,
  roles text[] not null default '{}',
  issued_at bigint,
  primary key (tenant, actor)
);
create index sign_ins_by_role on sign_ins using gin (roles);

-- Whoever has had their say in a conversation goes on seeing it.
create trigger note_speaker after insert on events for each row
  when (new.actor is not null and new.type = 'message.received') execute function note_actor();

-- See `Entry`. A stated lesson begins at 0.70, and its key was a template if no version of a process spells it out.
alter table knowledge add keyed boolean not null default false, add vouched boolean not null default false;
update knowledge set vouched = true
where id in (select entry from knowledge_changes where by_person and change in ('created', 'edited', 'kept'));
update knowledge set keyed = true
where not starts_with(key, 'room:')
  and id in (select entry from knowledge_changes where change = 'created' and not by_person and hundredths = 70)
  and not exists (select from definitions where strpos(body::text, '"key":' || to_json(knowledge.key)::text) > 0);
with recursive heirs (id) as (
  select id from knowledge where keyed union select knowledge.id from knowledge join heirs on replaces = heirs.id
)
update knowledge set keyed = true where not keyed and id in (select id from heirs);
create index knowledge_unasked on knowledge (tenant, process, node, visibility, hundredths desc, key)
  where not retired and not keyed;

-- The instance `uid` has been shown an entry that the instance `source` made.
create table knowledge_shown (
  uid text not null,
  tenant text not null,
  source text not null,
  primary key (uid, source)
);
create index knowledge_shown_by_source on knowledge_shown (source);
insert into knowledge_shown
select distinct events.uid, events.tenant, made.uid
from events, regexp_matches(data::text, '"id":"([0-9a-f]{16})"', 'g') as hit, knowledge_changes made
where type = 'knowledge.injected' and made.entry = hit[1] and made.change = 'created' and made.uid is not null;

-- The run that sent the batch, and the hash of the batch before.
alter table batches add column turn text;
