import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Every program of this name on PATH, in PATH's order. */
export function onPath(program: string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, program)).filter(isProgram);
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
