-- An empty `process` or `node` stands for any. `hundredths` is the confidence. A tenant's rows in these tables change
-- under one lock, so `number` rises in the order of commits.
create table knowledge (
  id text primary key,
  tenant text not null,
  number bigint generated always as identity,
  scope text not null,
  process text not null,
  node text not null,
  key text collate "C" not null,
  value json not null,
  hundredths smallint not null check (hundredths between 0 and 100),
  visibility text not null,
  uses integer not null,
  mark text,
  retired boolean not null,
  replaces text,
  -- Split by the engine, since PostgreSQL finds no words in Chinese.
  words tsvector not null,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now()
);
create unique index knowledge_by_key on knowledge (tenant, key, process, node) where not retired;
create index knowledge_by_trust on knowledge (tenant, process, node, visibility, hundredths desc, key) where not retired;
-- Every search would have to read through a list of pending updates.
create index knowledge_by_word on knowledge using gin (words) with (fastupdate = off);
create index knowledge_in_order on knowledge (tenant, number);
create index knowledge_marked on knowledge (tenant, number) where mark is not null and not retired;
create index knowledge_successors on knowledge (replaces) where replaces is not null;

-- A change comes from a visit or from a person. Erasing the visit's instance leaves only the step in confidence.
create table knowledge_changes (
  entry text not null references knowledge on delete cascade,
  tenant text not null,
  number bigint generated always as identity,
  time timestamptz not null default clock_timestamp(),
  change text not null,
  hundredths smallint not null,
  value json,
  uid text,
  instance text,
  node text,
  visit integer,
  by_person boolean not null,
  actor text,
  comment text,
  primary key (entry, number)
);
create index knowledge_changes_by_instance on knowledge_changes (uid) where uid is not null;

-- How many entries of a process have each word, the retired aside. Every entry has the empty word.
create table knowledge_words (
  tenant text not null,
  process text not null,
  word text collate "C" not null,
  entries integer not null,
  primary key (tenant, process, word)
);

-- The instances whose lessons have been counted.
create table knowledge_archives (
  uid text primary key,
  tenant text not null,
  archived json not null
);

-- `embedding` has length 1, or is null if the model refused the text. `signs` has a bit for each of its dimensions.
create table knowledge_vectors (
  entry text not null references knowledge on delete cascade,
  tenant text not null,
  model text not null,
  number bigint not null,
  signs bit varying,
  embedding real[],
  primary key (entry, model)
);
create index knowledge_vectors_in_order on knowledge_vectors (tenant, model, number);
