-- A writer locks this row, so versions are numbered without a gap. `blocks_made` gives block ids, which are never reused.
create table documents (
  tenant text not null,
  id text not null,
  number bigint generated always as identity,
  title text not null default '',
  folder text,
  owner text,
  editors text[] not null,
  latest integer not null default 0,
  blocks_made integer not null default 0,
  updated_at timestamptz not null default now(),
  primary key (tenant, id)
);
create index documents_in_order on documents (tenant, number);
create index documents_by_folder on documents (tenant, folder, number);

-- Rows are only ever added. An `undo` stands for the version that it went back to, and any other version for itself.
create table document_versions (
  tenant text not null,
  document text not null,
  version integer not null,
  hash text not null,
  kind text not null,
  restores integer,
  stands_for integer not null,
  blocks json not null,
  sources json not null,
  author text,
  comment text,
  -- A hash of the idempotency key and the request.
  request text,
  created_at timestamptz not null default now(),
  primary key (tenant, document, version),
  foreign key (tenant, document) references documents on delete cascade
);
create unique index document_versions_by_request on document_versions (tenant, document, request);

-- Apart from the versions, so that erasing an instance removes its name and leaves the chain whole.
create table document_origins (
  tenant text not null,
  document text not null,
  version integer not null,
  uid text not null,
  instance text not null,
  primary key (tenant, document, version),
  foreign key (tenant, document, version) references document_versions on delete cascade
);
create index document_origins_by_instance on document_origins (uid);

create table document_releases (
  tenant text not null,
  document text not null,
  version integer not null,
  hash text not null,
  report json not null,
  released_by text,
  released_at timestamptz not null default now(),
  primary key (tenant, document, version),
  foreign key (tenant, document, version) references document_versions on delete cascade
);
