-- Older releases can run on this.

-- Each answer of an agent that a `human` node reviews. It goes when its instance `uid` is erased.
create table cases (
  number bigint generated always as identity primary key,
  uid text not null,
  tenant text not null,
  process text not null,
  node text not null,
  visit integer not null,
  answered_at timestamptz not null default now(),
  setup text not null,
  answer json not null,
  digest text not null,
  score float8,
  precedents json not null,

  -- What it is found by. `within` is a hash of `examples.within` and its value.
  text text not null,
  words text not null,
  within text,
  embedder text,
  vector text,
  signs text,

  -- Under `autonomy`. `weight` is how much its review counts as evidence, from 0 to 1.
  review_visit integer,
  outcome text,
  assessment json,
  assessed_at timestamptz,
  started_by text,
  weight float8 not null default 1,

  -- Once a person has decided. `label` is the right answer, or JSON's null if they gave none.
  decision text,
  decided_by text,
  reviewed_at timestamptz,
  label json,
  is_right boolean,
  revision bigint
);
create index cases_by_instance on cases (uid, node, visit);
create index cases_by_node on cases (tenant, process, node, number);
create index cases_by_revision on cases (tenant, process, node, revision) where revision is not null;
create index cases_audited on cases (tenant, process, node, (coalesce(started_by, '')), number) where outcome in ('audit', 'auditOwed');

-- Whoever changes a reviewed case locks this row, so revisions rise in the order of commits.
create table reviewed_nodes (
  tenant text not null,
  process text not null,
  node text not null,
  revision bigint not null default 0,
  -- The latest time that an admin stopped or resumed autonomy.
  is_stopped boolean not null default false,
  switched_by text,
  switched_at timestamptz,
  -- The latest drift: the last case from before it, and the latest case when it was noticed.
  drift_after bigint not null default 0,
  evidence_after bigint not null default 0,
  drift_at timestamptz,
  primary key (tenant, process, node)
);

-- The row stays when a library is removed, so that an old citation never comes to mean another passage.
create table libraries (
  tenant text not null,
  name text not null,
  revision bigint not null default 0,
  passages_made integer not null default 0,
  primary key (tenant, name)
);

create table library_documents (
  tenant text not null,
  library text not null,
  name text not null,
  added_by text,
  added_at timestamptz not null default now(),
  primary key (tenant, library, name)
);

-- A passage that a newer version of its document lacks has no `words`. It is not found, but its citations still open.
create table passages (
  tenant text not null,
  library text not null,
  number integer not null,
  document text not null,
  heading text not null,
  page integer,
  text text not null,
  words text,
  embedder text,
  vector text,
  signs text,
  revision bigint not null,
  primary key (tenant, library, number),
  foreign key (tenant, library, document) references library_documents on delete cascade
);
create index passages_by_revision on passages (tenant, library, revision);
create index passages_by_document on passages (tenant, library, document);
