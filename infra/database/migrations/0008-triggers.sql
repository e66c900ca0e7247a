-- Older releases can run on this.

-- The deliveries that triggers have got. `digest` is a hash of the tenant, the trigger's name and the delivery's id.
-- `state` is `pending`, `done`, or `duplicate` for a start whose key was in use. While it is pending, all copies use
-- `token` as the new instance's id or as the message's commandId, and a message goes to the instance `reached`.
-- An erasure leaves the digest, so that a repeat does not bring the instance back.
create table receipts (
  digest text primary key,
  state text not null default 'pending',
  token text,
  reached text references instances on delete set null
);
create index receipts_by_instance on receipts (reached) where reached is not null;
