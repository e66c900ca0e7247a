/** SQL for the uids of an instance and its descendants. */
export function treeOf(uid: string): string {
  return `select ${uid}::text union all select uid from instances where ancestors <> '{}' and ancestors @> array[${uid}::text]`;
}

/** SQL for: the row of `instances` is the one with this uid, or a descendant of it. */
export function isUnder(uid: string): string {
  return `(instances.uid = ${uid} or (ancestors <> '{}' and ancestors @> array[${uid}]))`;
}
