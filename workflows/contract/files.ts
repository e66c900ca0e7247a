import { z } from "zod";
import { isObject, type Json } from "./json.ts";

export const fileRefSchema = z.object({
  $file: z.string(),
  mediaType: z.string(),
  size: z.number(),
  sha256: z.string(),
});
export type FileRef = z.infer<typeof fileRefSchema>;

/** Marks a file that stands for a JSON value too large to travel inline. Expressions see through it. */
export const VALUE_MEDIA_TYPE = "application/vnd.stepwell.value+json";

export function isValueRef(value: Json | undefined): value is FileRef {
  return isObject(value) && value.mediaType === VALUE_MEDIA_TYPE && typeof value.$file === "string";
}

export function hasValueRef(value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null) return false;
  return isValueRef(value) || Object.values(value).some(hasValueRef);
}

/** An instance's folder. Whatever in its id could act as path syntax is percent-encoded. */
export function instanceFolder(instanceId: string): string {
  const segment = instanceId.toWellFormed().replace(/[%/\p{Cc}]/gu, encodeURIComponent);
  return `/process-inst/${/^\.+$/.test(segment) ? segment.replaceAll(".", "%2E") : segment}/`;
}

/** Where an instance keeps what. "activities" holds one folder for each visit. */
export const paths = {
  working: (id: string, visit: number): string => `${instanceFolder(id)}activities/${visit}/working`,
  leftWorking: (id: string, visit: number): string => `${instanceFolder(id)}activities/${visit}/snapshot`,
  workingFiles: (id: string, visit: number): string => `${instanceFolder(id)}activities/${visit}/files/`,
  snapshot: (id: string, snapshot: number): string => `${instanceFolder(id)}snapshots/${snapshot}/context`,
  original: (id: string, visit: number): string => `${instanceFolder(id)}compressed/${visit}`,
  lessons: (id: string, scope: string, visit: number): string => `${instanceFolder(id)}knowledge/${scope}/${visit}`,
  value: (id: string, sha256: string): string => `${instanceFolder(id)}values/${sha256}`,
};
