/** "purchase@3" names a version of the process "purchase". */
export function withoutVersion(process: string): string {
  return process.replace(/@.*/, "");
}
