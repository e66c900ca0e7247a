-- Older releases can run on this.

-- A person's review, correction or addition keeps, in `undo`, the entries that it touched as they were before.
-- A change that has been taken back stays in the history, and no longer vouches for its entry.
alter table knowledge_changes add undo json, add undone boolean not null default false;
