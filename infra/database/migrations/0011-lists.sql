-- Older releases can run on this.

-- Workers may be storing records meanwhile. This waits for them, and takes its locks in the order that they do.
lock table instances, tasks in access exclusive mode;

-- Temporal's cancellation names nobody, so the HTTP server notes here who asked for it.
alter table instances add column cancelled_by text;

-- The first few things that the input says. It names an instance that has no title.
alter table instance_words add column summary text;

create index tasks_by_closing on tasks (tenant, closed_at, number) where state <> 'open';
create index model_calls_estimated on model_calls using gin (scopes) where state = 'estimated';
