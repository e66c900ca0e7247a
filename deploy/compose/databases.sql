-- Run once, by psql, when PostgreSQL's volume is new. Neither user is a superuser, or can open the other's databases.
\getenv stepwell_password STEPWELL_DATABASE_PASSWORD
\getenv temporal_password TEMPORAL_DATABASE_PASSWORD

create user stepwell password :'stepwell_password';
create user temporal password :'temporal_password';
create database stepwell owner stepwell;
create database temporal owner temporal;
create database temporal_visibility owner temporal;
revoke all on database stepwell, temporal, temporal_visibility from public;
