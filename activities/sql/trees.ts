/** SQL for the uids of an instance and its descendants. */
export function treeOf(uid: string): string {
  return `select ${uid}::text union all select uid from instances where ancestors <> '{}' and ancestors @> array[${uid}::text]`;
}
