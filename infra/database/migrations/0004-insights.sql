-- A process's statistics cover its latest instances.
create index instances_by_process on instances (tenant, process, number desc);
