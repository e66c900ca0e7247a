-- Older releases can run on this.

-- Workers may be storing events meanwhile. This waits for them, so that none is inside the old `note_delivery`.
lock table instances, events in exclusive mode;

-- Notifications wait in `deliveries` as webhooks do. One event may be mailed to many people, and `told` has those who
-- are done with, so that another attempt leaves them out.
alter table deliveries add told text[] not null default '{}';

create or replace function note_delivery() returns trigger language plpgsql as $$
begin
  insert into deliveries (uid, tenant, seq, webhook, type)
  select new.uid, new.tenant, new.seq, webhook, type from subscriptions
  where type = new.type and coalesce(only_tenant, new.tenant) = new.tenant
    and (starts_with(new.type, 'task.') or root_of(new.uid) = new.uid)
  for key share;
  return null;
end
$$;
create or replace trigger note_delivery after insert on events for each row
  when (new.type in (
    'task.opened', 'task.assigned', 'task.reminded',
    'instance.completed', 'instance.failed', 'instance.cancelled', 'instance.terminated'
  ))
  execute function note_delivery();
